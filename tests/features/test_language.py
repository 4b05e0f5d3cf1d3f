import pytest

from adaptd.catalog.backbones import DEFAULT_ENGLISH, DEFAULT_MULTILINGUAL
from adaptd.datasets.stored import StoredDataset
from adaptd_worker.features.items import Items
from adaptd_worker.features.language import default_text_backbone
from tests.harness.jobs import store_rows

ENGLISH = ["the parcel came late", "works well", "would not buy again", "lovely colour, poor fit"]
GERMAN = ["das Paket kam zu spät", "funktioniert gut", "würde ich nicht wieder kaufen"]
CHINESE = ["包裹来晚了", "很好用", "不会再买了"]


@pytest.mark.parametrize(
    ("source", "target", "backbone"),
    [
        (ENGLISH, ENGLISH, DEFAULT_ENGLISH),
        (ENGLISH, GERMAN, DEFAULT_MULTILINGUAL),
        (CHINESE, ENGLISH, DEFAULT_MULTILINGUAL),
    ],
)
def test_the_default_backbone_reads_both_domains(tmp_path, source, target, backbone):
    domains = [
        Items.of(StoredDataset(store_rows(tmp_path / name, [(text, "x") for text in texts])))
        for name, texts in (("source", source), ("target", target))
    ]
    assert default_text_backbone(*domains) == backbone
