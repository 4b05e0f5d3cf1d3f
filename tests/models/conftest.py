import pytest

from tests.harness.jobs import MINILM, VIT, run_job, small_datasets

SHORT = {"epochs": 1, "steps_per_epoch": 3, "batch_size": 4}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """(job, target) by name: a frozen and a fine-tuned text model, and an image model."""
    folder = tmp_path_factory.mktemp("trained")
    texts = small_datasets(folder / "texts", "text")
    images = small_datasets(folder / "images", "image")
    tuned = {"method": "self_training", "trainable_blocks": 1}
    return {
        "text": (run_job(folder / "text", *texts, backbone=MINILM), texts[1]),
        "tuned_text": (
            run_job(folder / "tuned", *texts, backbone=MINILM, params=SHORT, **tuned),
            texts[1],
        ),
        "image": (
            run_job(
                folder / "image", *images, backbone=VIT, params=SHORT | {"image_size": 64}, **tuned
            ),
            images[1],
        ),
    }
