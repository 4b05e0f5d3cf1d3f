import ast
import sys
import zipfile
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.client.manual import ROOT
from tests.packaging.conftest import PACKAGES, PYPROJECT


def test_the_wheel_holds_every_file_of_every_package(wheel):
    expected = {
        f"{package}/{path.relative_to(ROOT / folder)}"
        for package, folder in PACKAGES.items()
        for path in (ROOT / folder).rglob("*")
        # By folder, because another process may be writing a .pyc there under a temporary name.
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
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
