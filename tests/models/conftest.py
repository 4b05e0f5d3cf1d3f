import pytest

from adaptd.models.manifest import read_manifest
from adaptd.schemas.measured import NO_CLASS
from tests.harness.jobs import MINILM, VIT, run_job, small_datasets, store_stripes

SHORT = {"epochs": 1, "steps_per_epoch": 3, "batch_size": 4}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """(job, target) by name: a frozen and a fine-tuned text model, and two image models."""
    folder = tmp_path_factory.mktemp("trained")
    texts = small_datasets(folder / "texts", "text")
    images = small_datasets(folder / "images", "image")
    tuned = {"method": "self_training", "trainable_blocks": 1}
    # Stripes this faint make a hard shift, for which a model reads a second backbone.
    bright, faint = (store_stripes(folder / f"stripes{b}", b, b, 16) for b in (200, 4))
    hard = run_job(folder / "hard", bright, faint, backbone=VIT, params={"image_size": 64})
    taught = {0: "across", 1: "across", 4: "faint", 6: NO_CLASS, 20: "down"}
    refined = run_job(folder / "refined", None, faint, parent=hard.as_parent(), taught=taught)
    assert read_manifest(refined.bundle).companion
    return {
        "hard_images": (hard, faint),
        "refined_images": (refined, faint),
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
