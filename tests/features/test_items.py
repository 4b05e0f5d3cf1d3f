from adaptd_worker.features.items import Source
from tests.datasets.making import pictures, zip_of
from tests.harness.jobs import store


def test_pooled_sources_merge_spellings_but_not_classes_that_one_keeps_apart(tmp_path):
    first = zip_of(pictures("A/1.png", "a/1.png", "Dog/1.png"))
    second = zip_of(pictures("dog/1.png", "dog/2.png", "a/1.png"))
    folders = [store(tmp_path / "1", "t.zip", first), store(tmp_path / "2", "t.zip", second)]
    source = Source.pool(folders)
    assert source.classes == ["A", "a", "dog"]
    assert source.labels.bincount().tolist() == [1, 2, 3]
