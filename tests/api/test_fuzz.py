"""Requests generated from the OpenAPI document, valid and not, never get a 500."""

import hypothesis
import hypothesis.strategies as st
import schemathesis
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.harness import samples
from tests.harness.servers import fresh_database
from tests.harness.stack import Stack

EXAMPLES = 12


def test_no_request_gets_a_server_error(tmp_path, postgres_url):
    # Postgres, because it rejects values that SQLite takes. No worker, so no job runs; and an empty
    # backbone folder, so that no made-up name is looked up on the hub.
    with (
        fresh_database(postgres_url) as url,
        Stack(tmp_path, database_url=url, broker_url="", backbone_dir=tmp_path) as stack,
    ):
        api = stack.add_api().api
        dataset = api.upload(samples.SOURCE_TEXT)
        real = {"dataset_id": dataset, "job_id": api.submit(dataset, dataset)}
        schema = schemathesis.openapi.from_dict(api.read("/openapi.json"))
        operations = [result.ok() for result in schema.get_all_operations()]
        assert len(operations) > 30
        for operation in sorted(operations, key=lambda operation: operation.method == "delete"):
            if operation.path != "/readyz":  # rightly a 503
                fuzz(operation, stack.url, real)


def fuzz(operation, url, real):
    cases = st.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode])

    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases, st.booleans())
    def check(case, use_real_ids):
        if use_real_ids:
            for name in real.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[name] = real[name]
            if isinstance(case.body, dict) and "source" in case.body:
                case.body |= dict.fromkeys(["source", "target"], real["dataset_id"])
        checks = [schemathesis.checks.not_a_server_error, response_schema_conformance]
        case.call_and_validate(base_url=url, checks=checks, timeout=120)

    check()
