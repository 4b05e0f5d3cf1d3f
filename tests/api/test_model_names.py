import pytest

from tests.harness import samples
from tests.harness.api import ok, refused


@pytest.fixture(scope="module")
def model(embedded):
    api = embedded.api
    datasets = api.upload(samples.SOURCE_TEXT), api.upload(samples.TARGET_TEXT)
    return api.adapt(*datasets, **samples.TEXT_JOB)["model_id"]


def test_a_model_is_renamed(embedded, model):
    api = embedded.api
    renamed = ok(api.patch(f"/models/{model}", json={"name": "Tickets"}))
    assert renamed["name"] == "Tickets"
    for body in ({}, {"name": ""}, {"name": "a\0"}, {"name": "a" * 201}):
        refused(api.patch(f"/models/{model}", json=body), 422, "invalid_input")
    refused(api.patch("/models/none", json={"name": "a"}), 404, "not_found")
    assert api.read(f"/models/{model}") == renamed


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ('../My "best"; v2', 'filename="My-best-v2-bundle.zip"'),
        ("표", "filename=\"ID-bundle.zip\"; filename*=UTF-8''%ED%91%9C-bundle.zip"),
        ("?!", 'filename="ID-bundle.zip"'),
    ],
)
def test_an_export_is_named_after_its_model(embedded, model, name, expected):
    ok(embedded.api.patch(f"/models/{model}", json={"name": name}))
    with embedded.api.stream("GET", f"/models/{model}/export") as response:
        header = response.headers["content-disposition"]
    assert header == f"attachment; {expected.replace('ID', model)}"
