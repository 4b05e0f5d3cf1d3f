"""Nothing of a deleted dataset is left in the bytes of the data folder or the cache."""

from tests.harness import tiny
from tests.harness.planted import Planted, cached, found
from tests.harness.processes import wait_until

DEEP_JOB = tiny.JOB | {"trainable_blocks": 1}


def folders(service):
    return [service.settings["data_dir"], service.settings["cache_dir"]]


def test_a_search_after_a_delete_finds_nothing_and_other_features_stay(service):
    api, cache = service.api, service.settings["cache_dir"]
    api.adapt(service.source, service.target, **DEEP_JOB)
    before, planted = cached(cache), Planted(api)
    api.adapt(planted.dataset, service.target, **DEEP_JOB)
    traces = planted.traces(cache)
    assert all(found(traces, [folder]) for folder in folders(service))
    planted.delete_with_its_jobs_and_models()
    wait_until(lambda: not found(traces, folders(service)), "the last trace to go", seconds=60)
    assert cached(cache) == before
    service.succeeded(service.submit())
