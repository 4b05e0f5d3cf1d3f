import re
from pathlib import Path

import pytest

from adaptd.catalog.methods import METHODS, describe_methods
from adaptd.catalog.request import JobRequest, check_request
from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from adaptd_worker.methods.registry import STAGES
from tests.harness.jobs import RESNET
from tests.methods.synthetic import TRAINED

DOCS = Path(__file__).parents[2] / "docs"


def test_the_worker_has_exactly_the_catalogs_methods():
    assert set(STAGES) == set(TRAINED)


@pytest.mark.parametrize("method", describe_methods(), ids=lambda method: method.name)
def test_every_option_is_described_and_bounded(method):
    for name, option in method.options["properties"].items():
        assert option.get("description"), name
        for form in option.get("anyOf", [option]):
            if form["type"] in ("integer", "number"):
                assert "maximum" in form and {"minimum", "exclusiveMinimum"} & set(form), name


def test_the_manuals_table_is_the_catalog():
    page = (DOCS / "methods.md").read_text().split("## The methods")[1].split("\n## ")[0]
    rows = re.findall(r"^\| \[?`(\w+)`\S* \| (.+?) \| (.+?) \| (.+?) \|$", page, re.MULTILINE)
    assert rows == [
        (
            method.name,
            method.summary,
            ", ".join(method.modalities),
            f"{method.min_blocks} to all",
        )
        for method in METHODS.values()
    ]


@pytest.mark.parametrize("method", TRAINED)
def test_the_manual_names_every_option(method):
    manual = "".join(page.read_text() for page in [DOCS / "methods.md", *DOCS.glob("papers/*.md")])
    assert not [name for name in METHODS[method].options.model_fields if f"`{name}`" not in manual]


@pytest.mark.parametrize(
    ("fields", "modality", "reason"),
    [
        ({"method": "cdtrans", "backbone": RESNET}, "image", "a CNN has no attention"),
        ({"method": "cdtrans", "trainable_blocks": 0}, "image", "1 or more"),
        ({"method": "cdtrans"}, "text", "does not work on text"),
        ({"method": "cst", "params": {"fixmatch_weight": 1}}, "image", "needs augmented views"),
        (
            {"method": "cst", "trainable_blocks": "all", "params": {"fixmatch_weight": 1}},
            "image",
            r"params\.fixmatch_weight.*params\.augment",
        ),
        ({"method": "cst", "params": {"augment": True}}, "image", "needs augmented views"),
        ({"method": "cst", "params": {"alpha": 3}}, "text", "params.alpha"),
        ({"method": "safn", "params": {"neck": "adapter"}}, "text", "params.neck.*'bottleneck'"),
        ({"method": "safn", "recipe": "paper"}, "text", "no paper recipe"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(fields, modality, reason):
    with pytest.raises(InvalidInput, match=reason):
        check_request(JobRequest(source="a", target="b", **fields), modality, RuntimeSettings())
