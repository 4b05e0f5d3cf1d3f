"""Python loads this into every process whose PYTHONPATH names its folder. See ../gates.py."""

import os
import re
import sys
import time
from multiprocessing.connection import Connection

GATES = os.environ["TEST_GATES"]
_STORED = re.compile(r"/objects/(datasets|models|jobs)/")
_send = Connection.send


def _stop_if_armed(name):
    reached = f"{GATES}/{name}.{os.getpid()}"
    try:
        os.rename(f"{GATES}/{name}.armed", reached)  # noqa: PTH104
    except FileNotFoundError:
        return
    while os.path.exists(reached):  # noqa: PTH110
        time.sleep(0.01)


def _send_and_stop(connection, message):
    _send(connection, message)
    kind = type(message).__name__
    if kind == "Progress":
        # A checkpoint after every epoch, since these jobs end long before the first would be due.
        sys.modules["adaptd_worker.training.loop"].CHECKPOINT_SECONDS = 0
        _stop_if_armed(message.stage)
    elif kind == "Checkpointed":
        _stop_if_armed("checkpoint")


def _stop_at_stored_file(event, arguments):
    """Folder storage opens each file that it has just written, to sync it."""
    # A sweep opens the folders that it removes, but with no mode.
    if event == "open" and arguments[1] and (stored := _STORED.search(str(arguments[0]))):
        _stop_if_armed(f"storing-{stored[1]}")


def _stop_at_export(event, arguments):
    if event == "open" and str(arguments[0]).endswith("/model.zip"):
        _stop_if_armed("exporting")


Connection.send = _send_and_stop
sys.addaudithook(_stop_at_stored_file)
sys.addaudithook(_stop_at_export)
