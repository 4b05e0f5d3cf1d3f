import io

from adaptd.datasets.ingest import Columns, Upload
from adaptd.store import datasets, jobs, states
from adaptd_worker.runner.lanes import side_lanes
from tests.harness import tiny


def taken(store, lane):
    assert lane.next_job() is None  # an idle worker has a round in which to come first
    found = []
    while job_id := lane.next_job():
        assert states.claim(store, job_id)
        found.append(job_id)
    return found


def test_side_lanes_take_small_jobs_smallest_first_and_refinements_of_any_size(store):
    def submit(items, **request):
        name, content = tiny.texts(0, items)
        dataset = datasets.create(store, [Upload(name, io.BytesIO(content))], Columns()).id
        return jobs.submit(store, {"source": dataset, "target": dataset} | request, [dataset], None)

    store.settings.small_job_items = 20
    submit(22, refines=None)
    submit(4, trainable_blocks=1)
    submit(4, method="cdtrans")
    submit(4, method="safn", recipe="paper")
    submit(4, method="safn", params={"epochs": 1000})
    larger, smaller, refinement = submit(20), submit(4, method="safn"), submit(22, refines="job_1")
    small_lane, refinement_lane = side_lanes(store)
    assert taken(store, small_lane) == [smaller.id, larger.id]
    assert taken(store, refinement_lane) == [refinement.id]
