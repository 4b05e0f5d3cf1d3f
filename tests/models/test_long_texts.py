import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.jobs import store_rows
from tests.models.capped import long_texts


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's")
def test_texts_of_a_million_characters_pass_under_a_cap_on_memory(tmp_path):
    store_rows(tmp_path / "texts", [(text, "food") for text in long_texts(64)])
    command = [sys.executable, "-m", "tests.models.capped", tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split()[-2:] == ["64", "32"]
