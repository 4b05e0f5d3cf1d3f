"""docs/data.md keeps up with the code."""

from pathlib import Path

import pytest

from adaptd.config.limits import DatasetLimits
from adaptd.datasets.summary import MESSAGES

PAGE = (Path(__file__).parents[2] / "docs" / "data.md").read_text(encoding="utf-8")


def test_every_warning_is_explained():
    assert [code for code in MESSAGES if f"`{code}`" not in PAGE] == []


@pytest.mark.parametrize(("setting", "default"), [*DatasetLimits()])
def test_every_limit_is_listed_with_its_default(setting, default):
    forms = [f"{default:,}", f"{default / 1024**2:g} MiB", f"{default / 1024**3:g} GiB"]
    assert any(f"| `ADAPTD_{setting.upper()}` | {form} |" in PAGE for form in forms)
