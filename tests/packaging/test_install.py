"""The locked versions, and the choice of PyTorch's build."""

import re
import subprocess
from importlib.metadata import PackageNotFoundError, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts import install_torch
from tests.client.manual import ROOT
from tests.packaging.conftest import PYPROJECT

LOCK = [line for line in install_torch.CONSTRAINTS.read_text().splitlines() if line[0] != "#"]


def applicable(lines, extras=()):
    for requirement in map(Requirement, lines):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield requirement


def test_the_lock_holds_nothing_but_exact_versions():
    assert [line for line in LOCK if not re.fullmatch(r"[\w.-]+==[\w.]+( ; .+)?", line)] == []


def test_the_lock_covers_every_dependency_and_theirs():
    locked = {pin.name: next(iter(pin.specifier)).version for pin in applicable(LOCK)}
    pending, seen = list(applicable(PYPROJECT["project"]["dependencies"])), set()
    while pending:
        needed = pending.pop()
        name = canonicalize_name(needed.name)
        assert name in locked and locked[name] in needed.specifier, f"{needed}: run `make lock`"
        if needed not in seen:
            seen.add(needed)
            pending += applicable(requires(name) or [], needed.extras)


def test_the_image_has_the_oldest_python_that_is_supported():
    [python] = re.findall(r"^FROM python:([\d.]+)-", (ROOT / "Dockerfile").read_text(), re.M)
    assert PYPROJECT["project"]["requires-python"] == f">={python}"
    assert (ROOT / ".python-version").read_text() == f"{python}\n"


@pytest.fixture
def indexes_asked(monkeypatch):
    """Runs the script on an imagined machine, with pip left out."""

    def run(platform="linux", gpu=False, installed=None, index=None, pip_status=0):
        def version(_):
            if installed is None:
                raise PackageNotFoundError
            return installed

        def pip(command):
            asked.append(command[command.index("--index-url") + 1])
            return subprocess.CompletedProcess(command, pip_status)

        asked = []
        with monkeypatch.context() as machine:
            machine.delenv("TORCH_INDEX", raising=False)
            if index is not None:
                machine.setenv("TORCH_INDEX", index)
            machine.setattr("sys.platform", platform)
            machine.setattr("shutil.which", lambda _: gpu)
            machine.setattr("subprocess.run", pip)
            machine.setattr(install_torch, "version", version)
            install_torch.main()
        return asked

    return run


def test_only_linux_without_a_gpu_takes_the_cpu_build(indexes_asked):
    assert indexes_asked() == indexes_asked(installed="2.13.0+cpu") == [install_torch.CPU_INDEX]
    for machine in ({"gpu": True}, {"platform": "darwin"}, {"installed": "2.14.1"}, {"index": ""}):
        assert indexes_asked(**machine) == []


def test_an_index_that_fails_means_pypi_unless_it_was_chosen(indexes_asked, capsys):
    indexes_asked(pip_status=1)
    assert "Taking PyPI's PyTorch" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="file:///mirror"):
        indexes_asked(index="file:///mirror", pip_status=1)
