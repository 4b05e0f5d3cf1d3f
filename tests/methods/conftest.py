import pytest
import torch

from tests.harness.jobs import small_datasets


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="package")
def datasets(tmp_path_factory):
    return {
        modality: small_datasets(tmp_path_factory.mktemp(modality), modality)
        for modality in ("image", "text")
    }


@pytest.fixture(scope="package")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")
