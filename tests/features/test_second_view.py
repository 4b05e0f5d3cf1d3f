from adaptd.catalog.hub import PINNED
from adaptd_worker.features.second_view import _BACKBONES


def test_every_backbone_that_a_default_job_can_fetch_is_pinned():
    assert set(_BACKBONES).union(*_BACKBONES.values()) <= set(PINNED)
