"""The wheel, installed in an environment of its own and run far from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest

from tests.client.manual import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["setuptools"]["package-dir"]


def call(*command, cwd, **variables):
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("ADAPTD_", "PYTHONPATH"))
    }
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="package")
def wheel(tmp_path_factory):
    """Built from a copy: in the checkout, files left by an earlier build would go in too."""
    copy = tmp_path_factory.mktemp("source")
    for folder in PACKAGES.values():
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", ".", cwd=copy)
    [wheel] = copy.glob("adaptd-*.whl")
    return wheel


@pytest.fixture(scope="package")
def scripts(wheel, tmp_path_factory):
    """The new environment's bin folder. It borrows this one's dependencies, but not its adaptd."""
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel, cwd=home)
    [site] = home.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for package in PACKAGES:
        found = call(python, "-c", f"import {package}; print({package}.__file__)", cwd=home)
        assert found.startswith(str(site))
    return home / "bin"
