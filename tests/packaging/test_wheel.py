"""The wheel, installed in an environment of its own and run far from the checkout."""

import ast
import csv
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.client.conftest import as_options, write_files
from tests.harness import samples
from tests.harness.stack import Server

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["setuptools"]["package-dir"]


def call(*command, cwd):
    environment = {
        k: v for k, v in os.environ.items() if not k.startswith(("ADAPTD_", "PYTHONPATH"))
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy: in the checkout, files left by an earlier build would go in too."""
    copy = tmp_path_factory.mktemp("source")
    for folder in PACKAGES.values():
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for path in [ROOT / "pyproject.toml", *ROOT.glob("README.md")]:
        shutil.copy(path, copy)
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", ".", cwd=copy)
    [wheel] = copy.glob("adaptd-*.whl")
    return wheel


@pytest.fixture(scope="module")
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


def test_the_wheel_holds_every_file_of_every_package(wheel):
    expected = {
        f"{package}/{path.relative_to(ROOT / folder)}"
        for package, folder in PACKAGES.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_every_imported_library_is_declared():
    """Borrowed dependencies would hide a missing one from the other tests."""
    requirements = PYPROJECT["project"]["dependencies"]
    declared = {canonicalize_name(Requirement(line).name) for line in requirements}
    declared.add("pydantic-core")  # a part of pydantic, which pins it
    imported = set()
    for folder in PACKAGES.values():
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - PACKAGES.keys()
    assert "torch" in libraries
    assert not {
        module
        for module in libraries
        if declared.isdisjoint(map(canonicalize_name, providers.get(module, [module])))
    }


def test_the_installed_command_runs_a_job_and_serves_the_page(scripts, tmp_path):
    write_files(tmp_path, {"a.csv": samples.SOURCE_TEXT[1], "b.csv": samples.TARGET_TEXT[1]})
    data = f"--data-dir={tmp_path / 'data'}"
    options = [*as_options(samples.TEXT_JOB), data, "--out=out.csv"]

    printed = call(scripts / "adaptd", "run", "a.csv", "b.csv", *options, cwd=tmp_path)

    assert "Verdict: source_only" in printed
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [row["label"] for row in rows] == [label for _, label in samples.TARGET_ROWS]
    with Server([scripts / "adaptd", "api", data], tmp_path / "api.log", {}) as server:
        [model] = server.api.read("/models")["items"]
        assert model["id"] in printed
        assets = re.findall(r'"/?(static/[^"]+)"', server.api.get("/").text)
        assert {Path(asset).suffix for asset in assets} >= {".js", ".css"}
        assert {server.api.get(f"/{asset}").status_code for asset in assets} == {200}
