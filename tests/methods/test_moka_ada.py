import math
from itertools import product
from statistics import mean

import pytest
import torch

from adaptd_worker.methods import moka_ada
from adaptd_worker.methods.registry import STAGES
from tests.methods import naive, synthetic
from tests.methods.naive import close, random_rows, shapes
from tests.methods.synthetic import same_weights, weights_of


@shapes
def test_mmd_matches_its_definition_and_ignores_order(items, width):
    first, second = random_rows(items, width), random_rows(items, width) + 1
    a, b = first.tolist(), second.tolist()
    typical = mean(math.dist(u, v) ** 2 for u, v in product(a + b, a + b))

    def kernel(us, vs):
        return mean(
            sum(math.exp(-(math.dist(u, v) ** 2) / (2**m * typical)) for m in range(-2, 3))
            for u, v in product(us, vs)
        )

    expected = kernel(a, a) + kernel(b, b) - 2 * kernel(a, b)
    assert expected > 0
    assert close(moka_ada.mmd(first, second), expected)
    assert close(moka_ada.mmd(second, first.flip(0)), expected)


def test_mmd_of_identical_points_is_zero():
    assert close(moka_ada.mmd(torch.ones(4, 3), torch.ones(4, 3)), 0)


@shapes
def test_distillation_matches_its_definition_and_its_limit(items, width):
    teacher, student = random_rows(items, width), random_rows(items, width)
    rows = zip(naive.probabilities(teacher, 20), naive.probabilities(student, 20), strict=True)
    divergence = mean(sum(p * math.log(p / q) for p, q in zip(*row, strict=True)) for row in rows)
    assert close(moka_ada.distillation_loss(teacher, student, 20), 400 * divergence)
    limit = (teacher - student).var(1, correction=0).mean().item() / 2
    assert moka_ada.distillation_loss(teacher, student, 1e4).item() == pytest.approx(limit, 1e-2)


def test_adversarial_losses_match_their_definitions():
    source, target = random_rows(2, 6)
    real, fake = ([1 / (1 + math.exp(-s)) for s in each.tolist()] for each in (source, target))
    judged = -(mean(map(math.log, real)) + mean(math.log(1 - d) for d in fake)) / 2
    assert close(moka_ada.discriminator_loss(source, target), judged)
    assert close(moka_ada.generator_loss(target), -mean(map(math.log, fake)))


def second_step(shift, **params):
    stage = STAGES["moka_ada"](synthetic.make("moka_ada", shift, params, blocks=1))[1]
    stage.begin()
    stage.before_epoch(0)
    return stage


necks = pytest.mark.parametrize("neck", ["adapter", "batch_norm", "bottleneck"])


@necks
@pytest.mark.parametrize("reads", ["target_encoder", "source_encoder"])
def test_the_second_step_trains_only_the_target_encoder(reads, neck):
    stage = second_step(synthetic.shifted_clusters(), discriminator_reads=reads, neck=neck)
    network = stage.task.network
    fixed = torch.nn.ModuleList([stage.source_network, network.head.classifier])
    before, encoder = weights_of(fixed), weights_of(network)

    stage._train_discriminator(*torch.randn(2, 8, network.head.classifier.in_features))
    assert same_weights(encoder, weights_of(network))
    first = stage.step(0)
    assert abs(first["mmd"]) < 1e-5 and abs(first["distillation"]) < 1e-3
    assert same_weights(before, weights_of(fixed))
    assert not same_weights(encoder, weights_of(network))
    bound = stage.options.discriminator_clamp
    assert all(weights.abs().max() <= bound for weights in stage.discriminator.parameters())


@necks
def test_the_constraints_never_see_the_target(neck):
    shift, found = synthetic.shifted_clusters(), []
    for target in (shift.target, -shift.target):
        stage = second_step(synthetic.Shift(shift.source, target, shift.labels), neck=neck)
        for weights in stage.task.network.tail.parameters():
            weights.data += 0.1 * torch.randn_like(weights)
        found.append(stage.step(0))
    for name in ("mmd", "distillation"):
        assert found[0][name] > 0 and close(found[0][name], found[1][name].item())
    assert found[0]["adversarial"] != found[1]["adversarial"]
