import math
from statistics import mean

import pytest
import torch
import transformers
from timm.models.eva import EvaBlock
from timm.models.vision_transformer import ParallelScalingBlock
from torch.testing import assert_close

from adaptd.catalog.backbones import Family
from adaptd.errors import InvalidInput
from adaptd.models.attention import ATTENTION
from adaptd.models.batch import Batch
from adaptd.models.head import Head
from adaptd.models.manifest import HeadShape
from adaptd.models.parts import take_apart
from adaptd_worker.linear import neighbours as graph
from adaptd_worker.methods import cdtrans, neighbours
from adaptd_worker.methods.cross_attention import three_branches
from adaptd_worker.methods.registry import STAGES
from adaptd_worker.training.network import Network
from tests.methods import naive, synthetic
from tests.methods.naive import close, random_rows, shapes
from tests.methods.synthetic import CPU, PIXELS, WIDTH, tiny_vit


def hub_vit(model, family):
    config = model.config_class(
        hidden_size=WIDTH,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        image_size=16,
        patch_size=8,
        attn_implementation=ATTENTION,
    )
    return take_apart(model(config), family, PIXELS)


ARCHITECTURES = {
    "timm": lambda: tiny_vit(depth=2),
    "timm, no bias": lambda: tiny_vit(depth=2, qkv_bias=False, scale_attn_norm=True),
    "timm, normed keys": lambda: tiny_vit(depth=2, qk_norm=True),
    "timm, mean pooled": lambda: tiny_vit(depth=2, global_pool="avg"),
    "dinov2": lambda: hub_vit(transformers.Dinov2Model, Family.DINOV2),
    "vit": lambda: hub_vit(transformers.ViTModel, Family.VIT),
    "siglip": lambda: hub_vit(transformers.SiglipVisionModel, Family.SIGLIP),
}
WITH_SHORTCUT = ["timm", "timm, no bias", "dinov2", "vit"]


def network_of(architecture, cut=0):
    parts = ARCHITECTURES[architecture]()
    for weights in parts.parameters():
        weights.data += 0.2 * torch.randn_like(weights)  # fresh attention is nearly uniform
    return Network(parts[cut:], Head(HeadShape(width=WIDTH, neck="none"), 3), CPU).eval()


def images():
    return torch.randint(256, (3, 3, 16, 16), dtype=torch.uint8)


def same(actual, expected):
    assert_close(actual, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_source_and_target_branches_are_the_plain_backbone(architecture):
    network, source, target = network_of(architecture), images(), images()
    on_source, on_target, fusion = three_branches(network, source, target)
    same(on_source, network.tail(source))
    same(on_target, network.tail(target))
    assert not fusion.allclose(on_target, atol=0.01) and not fusion.allclose(on_source, atol=0.01)
    same(three_branches(network, target, target)[2], on_target)


def test_fusion_follows_the_papers_equations():
    network, source, target = network_of("timm", cut=1), *torch.randn(2, 3, 5, WIDTH)
    fusion, s, t = target, source, target
    for block in (part.inner for part in network.tail[:-1]):
        q, _, _ = block.attn.qkv(block.norm1(s)).chunk(3, -1)
        _, k, v = block.attn.qkv(block.norm1(t)).chunk(3, -1)
        heads = zip(q.chunk(4, -1), k.chunk(4, -1), v.chunk(4, -1), strict=True)
        mixed = [(q @ k.mT / math.sqrt(WIDTH / 4)).softmax(-1) @ v for q, k, v in heads]
        fusion = fusion + block.attn.proj(torch.cat(mixed, -1))
        fusion = fusion + block.mlp(block.norm2(fusion))
        s, t = block(s), block(t)
    same(three_branches(network, source, target)[2], network.tail[-1](fusion))


@pytest.mark.parametrize("architecture", WITH_SHORTCUT)
@pytest.mark.parametrize("cut", [1, 2])
def test_the_class_row_shortcut_changes_neither_values_nor_gradients(architecture, cut):
    network, source, target = network_of(architecture, cut), *torch.randn(2, 3, 5, WIDTH)
    assert network.class_row is not None
    found, probe = [], torch.randn(12, WIDTH)
    for shortcut in (network.class_row, None):
        network.class_row = shortcut
        pooled = torch.cat([*three_branches(network, source, target), network.pool(Batch(source))])
        parameters = list(network.tail.parameters())
        gradients = torch.autograd.grad((pooled * probe).sum(), parameters, materialize_grads=True)
        found.append((pooled, gradients))
    same(*found)


@pytest.mark.parametrize("architecture", WITH_SHORTCUT)
def test_fusion_ignores_the_order_of_the_targets_patches(architecture):
    network, source, target = network_of(architecture, cut=1), *torch.randn(2, 3, 5, WIDTH)
    shuffled = target[:, [0, 3, 1, 4, 2]]
    same(three_branches(network, source, shuffled)[2], three_branches(network, source, target)[2])


@pytest.mark.parametrize(
    "block",
    [ParallelScalingBlock, EvaBlock],
    ids=["no layer to hook", "a layer that is never called"],
)
def test_a_backbone_that_cannot_be_crossed_is_refused_before_training(block):
    task = synthetic.make("cdtrans", synthetic.shifted_clusters(), {}, blocks=2)
    task.network.tail[0].inner = block(WIDTH, 4)
    with pytest.raises(InvalidInput, match="queries, keys and values"):
        STAGES["cdtrans"](task)


def test_the_branches_add_no_parameters():
    task = synthetic.make("cdtrans", synthetic.shifted_clusters(), {})
    assert not list(STAGES["cdtrans"](task)[1].parameters())


def test_pairs_are_nearest_neighbours_both_ways_then_filtered(monkeypatch):
    monkeypatch.setattr(graph, "_QUERIES_AT_ONCE", 3)
    source, target = random_rows(11, 3), random_rows(7, 3)
    similarity = [[naive.cosine(s, t) for t in target.tolist()] for s in source.tolist()]
    expected = {(s, max(range(7), key=lambda t: similarity[s][t])) for s in range(11)}
    expected |= {(max(range(11), key=lambda s: similarity[s][t]), t) for t in range(7)}
    pairs = cdtrans.two_way_pairs(source, target)
    assert set(map(tuple, pairs.tolist())) == expected

    labels, guesses = torch.arange(11) % 2, torch.arange(7) % 2
    kept = cdtrans.agreeing(pairs, labels, guesses).tolist()
    assert kept == sorted([s, t] for s, t in expected if labels[s] == guesses[t])
    assert len(cdtrans.agreeing(pairs, labels, guesses + 2)) == len(expected)


@pytest.mark.parametrize("classes", [3, 40])
def test_centre_labels_match_their_definition_even_with_empty_classes(classes):
    features, logits = random_rows(30, 4), random_rows(30, classes)
    points = [[x / math.hypot(*row, 1) for x in (*row, 1)] for row in features.tolist()]
    shares, labels = naive.probabilities(logits), logits.argmax(1).tolist()
    for _ in range(2):
        centres = {
            k: [sum(shares[i][k] * points[i][j] for i in range(30)) for j in range(5)]
            for k in set(labels)
        }
        labels = [max(centres, key=lambda k: naive.cosine(point, centres[k])) for point in points]
        shares = [[label == k for k in range(classes)] for label in labels]
    assert neighbours.labels_by_centres(features, logits).tolist() == labels


@shapes
def test_distillation_is_a_cross_entropy_with_a_live_teacher(items, width):
    fusion, target = random_rows(items, width).requires_grad_(), random_rows(items, width)
    rows = list(zip(naive.probabilities(fusion), naive.probabilities(target), strict=True))
    expected = mean(-sum(p * math.log(q) for p, q in zip(*row, strict=True)) for row in rows)
    floor = mean(naive.entropy(teacher) for teacher, _ in rows)
    loss = cdtrans.distillation_loss(fusion, target)
    assert close(loss, expected) and loss > floor
    assert close(cdtrans.distillation_loss(fusion, fusion), floor)
    assert torch.autograd.grad(loss, fusion)[0].any()
