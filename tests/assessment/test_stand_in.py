import pytest
import torch

from adaptd_worker.assessment.summary import with_mistakes
from adaptd_worker.linear.control import fit_control
from tests.assessment.shifts import CONFIG, World


@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_mistakes_keep_the_class_mix_and_spare_small_classes(share):
    source, _ = World(0, classes=5).task([100, 100, 100, 4, 1], [1])
    doubtful = with_mistakes(source, share)
    changed = doubtful.labels != source.labels
    assert torch.equal(doubtful.counts, source.counts)
    assert min(share, 0.2) / 3 <= changed.float().mean() <= min(share, 0.2)
    assert not changed[source.labels > 2].any()


def test_two_classes_get_no_mistakes():
    source, _ = World(0, classes=2).task([100, 100], [1])
    assert torch.equal(with_mistakes(source, 0.2).labels, source.labels)


def test_a_model_of_a_source_with_mistakes_is_less_sure_and_as_right():
    source, truth = World(0, apart=7, drift=0).task([100] * 6, [50] * 6)
    sure, doubtful = (
        fit_control(each, CONFIG.control).model.logits(source.target).softmax(1).max(1)
        for each in (source, with_mistakes(source, 0.15))
    )
    assert doubtful.values.mean() < sure.values.mean() - 0.05
    assert (doubtful.indices == truth).float().mean() > 0.98
