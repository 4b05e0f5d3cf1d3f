import pytest
from pydantic import ValidationError

from adaptd.catalog.request import JobRequest, check_request
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from tests.harness.jobs import MINILM, RESNET


@pytest.mark.parametrize(
    ("modality", "fields", "cause"),
    [
        ("text", {"backbone": RESNET}, "reads image data"),
        ("image", {"backbone": MINILM}, "reads text data"),
        ("image", {"method": "cdtrans", "backbone": RESNET}, "CNN has no attention"),
        ("image", {"method": "cdtrans", "trainable_blocks": 0}, "1 or more"),
        ("text", {"method": "cdtrans"}, "does not work on text"),
        ("image", {"method": "source_only", "params": {"augment": True}}, "augmented views"),
        ("text", {"method": "source_only", "params": {"epochs": 0}}, "params.epochs"),
        ("text", {"method": "source_only", "params": {"epoks": 1}}, "params.epoks"),
        ("text", {"params": {"image_size": 64}}, "does not apply"),
        ("text", {"recipe": "paper"}, "no paper recipe"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(modality, fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        check_request(JobRequest(source="a", target="b", **fields), modality, RuntimeSettings())


@pytest.mark.parametrize(
    "name", ["/models/bert", "../bert", "a/../b", "https://host/bert", "a/b/c"]
)
def test_a_backbone_is_never_a_path_or_an_address(name):
    with pytest.raises(ValidationError):
        JobRequest(source="a", target="b", backbone=name)


def test_a_backbone_missing_from_the_operators_folder_is_named(tmp_path):
    request = JobRequest(source="a", target="b", backbone=MINILM)
    with pytest.raises(InvalidInput, match=MINILM):
        check_request(request, "text", RuntimeSettings(backbone_dir=tmp_path))
