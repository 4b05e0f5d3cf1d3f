"""Installs PyTorch's CPU build on a Linux machine without an NVIDIA GPU, ahead of adaptd itself.

pip would otherwise take PyPI's build, which brings 4 GB of CUDA libraries. TORCH_INDEX names
another index to take it from, or with no value leaves it to PyPI.
"""

import os
import shutil
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CONSTRAINTS = Path(__file__).parents[1] / "constraints.txt"


def default_index() -> str:
    """No index where PyPI's build is the right one, or the one that is installed already."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return ""
    try:
        return CPU_INDEX if version("torch").endswith("+cpu") else ""
    except PackageNotFoundError:
        return CPU_INDEX


def install_from(index: str) -> bool:
    pip = [sys.executable, "-m", "pip", "install", "--constraint", CONSTRAINTS, "--retries", "1"]
    command = [*pip, "--no-deps", "--index-url", index, "torch", "torchvision"]
    return subprocess.run(command).returncode == 0


def main() -> None:
    chosen = os.environ.get("TORCH_INDEX")
    index = default_index() if chosen is None else chosen
    if not index or install_from(index):
        return
    if chosen:
        sys.exit(f"PyTorch could not be installed from TORCH_INDEX, {index}.")
    print(f"{index} is out of reach. Taking PyPI's PyTorch, with 4 GB of CUDA.", file=sys.stderr)


if __name__ == "__main__":
    main()
