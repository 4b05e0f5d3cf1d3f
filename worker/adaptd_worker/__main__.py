"""`python -m adaptd_worker`, which is what `adaptd worker` and `adaptd serve` run."""

import sys

from adaptd.errors import AdaptdError
from adaptd_worker.runner.child import start_fork_server

# First of all, so that torch loads while the worker does.
start_fork_server()

from adaptd.config.settings import Settings  # noqa: E402
from adaptd_worker.runner.worker import Worker  # noqa: E402

try:
    sys.exit(Worker(Settings()).run(until_input_closes="--until-input-closes" in sys.argv))
except AdaptdError as error:
    sys.exit(f"Error: {error.detail}")
