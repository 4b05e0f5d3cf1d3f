import pytest

from tests.harness import samples
from tests.harness.stack import Stack

KEY = "a-key-for-the-tests"
LIMITS = {
    "max_upload_bytes": 200_000,
    "max_json_bytes": 50_000,
    "max_predict_bytes": 20_000,
    "max_predict_items": 3,
    "predict_queue_bytes": 10_000,
    "max_text_chars": 1_000,
    "max_archive_members": 50,
    "max_queued_jobs": 2,
}


@pytest.fixture(scope="session")
def texts(api):
    """The ids of a source and of an unlabelled target."""
    return api.upload(samples.SOURCE_TEXT), api.upload(samples.TARGET_TEXT)


@pytest.fixture(scope="session")
def text_job(api, texts):
    return api.adapt(*texts, name="topics", **samples.TEXT_JOB | {"method": "self_training"})


@pytest.fixture(scope="session")
def images(api):
    target = samples.TARGET_IMAGES | {"down/broken.png": samples.TARGET_IMAGES["down/0.png"][:200]}
    return api.upload(samples.zipped(samples.SOURCE_IMAGES)), api.upload(samples.zipped(target))


@pytest.fixture(scope="session")
def image_job(api, images):
    return api.adapt(*images, **samples.IMAGE_JOB)


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """An API with a key and low limits. It has no worker, so its jobs stay queued."""
    with Stack(tmp_path_factory.mktemp("guarded"), api_key=KEY, **LIMITS) as stack:
        stack.add_api()
        yield stack
