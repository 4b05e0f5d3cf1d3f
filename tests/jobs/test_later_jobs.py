"""Jobs that start from a stored model: bulk predictions, refinements and refreshes."""

import random

import pytest

from adaptd.config.runtime import RuntimeSettings
from adaptd.errors import InvalidInput
from adaptd.models.classifier import Classifier
from adaptd.schemas.measured import NO_CLASS
from tests.harness.jobs import MINILM, run_bulk, run_job, store_rows, topical

INSTRUMENTS = ["violin", "trumpet", "piano", "guitar", "flute", "drums"]


def music(seed, count):
    choose = random.Random(seed).choices
    return [(f"{' and '.join(choose(INSTRUMENTS, k=3))} {n}", "music") for n in range(count)]


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    source = store_rows(folder / "source", topical(0, (40, 40)))
    target = store_rows(folder / "target", topical(1, (60, 60)))
    return run_job(folder, source, target, backbone=MINILM), source, target, folder / "cache"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (topical(1, (110, 110))[60:110] + topical(1, (110, 110))[170:], "none"),
        (topical(1, (160, 10))[60:], "class_mix"),
        (topical(1, (100, 100))[60:100] + topical(1, (100, 100))[160:] + music(0, 30), "content"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bulk_report_tells_a_changed_mix_from_new_content(tmp_path, first, rows, cause):
    job, _, _, cache = first
    drift = run_bulk(
        tmp_path / "bulk", job, store_rows(tmp_path / "data", rows), cache
    ).report.drift
    assert (drift.cause if drift.level in ("moderate", "large") else "none") == cause


def test_an_item_that_trained_a_model_never_scores_it(tmp_path, first):
    job, source, _, cache = first
    mixed = store_rows(tmp_path / "data", topical(0, (40, 40)) + topical(5, (4, 4)))
    assert run_bulk(tmp_path / "bulk", job, mixed, cache).report.measured.count == 8
    assert run_job(tmp_path, source, mixed, cache=cache, backbone=MINILM).report.measured.count == 8


def test_a_refinement_keeps_a_given_label_and_is_scored_without_it(tmp_path, first):
    job, source, target, cache = first
    taught = {0: "sport", 1: "food", 2: NO_CLASS, 100: "sport"}
    refined = run_job(
        tmp_path,
        source,
        target,
        cache=cache,
        backbone=MINILM,
        taught=taught,
        parent=job.as_parent(),
    )
    table = refined.predictions
    assert (table["label"][0], table["held_out_label"][0]) == ("sport", "food")
    assert (table["unknown"][2], table["held_out_unknown"][2]) == (True, False)
    assert [table["teach_rank"][index] for index in taught] == [None] * 4
    assert refined.report.taught == 4


def test_a_new_topic_stays_unknown_through_a_refresh_until_it_is_named(tmp_path, first):
    job, _, _, cache = first
    rows = music(0, 40) + topical(2, (50, 50))
    target = store_rows(tmp_path / "data", rows)
    fields = {"cache": cache, "backbone": MINILM}
    refreshed = run_job(tmp_path / "refreshed", None, target, parent=job.as_parent(), **fields)
    assert sum(refreshed.predictions["unknown"][:40]) >= 36
    assert sum(refreshed.predictions["unknown"][40:]) <= 3
    assert refreshed.report.estimated_accuracy.value == pytest.approx(100 / 140, abs=0.06)

    taught = dict.fromkeys(range(8), "music") | {40: "food", 139: "sport"}
    named = run_job(
        tmp_path / "named", None, target, parent=refreshed.as_parent(), taught=taught, **fields
    )
    assert named.report.comparison.switch
    model = Classifier.load(named.bundle, RuntimeSettings())
    answers = model.predict([text for text, _ in music(9, 10)])
    assert {(answer.label, answer.unknown) for answer in answers} == {("music", False)}


@pytest.mark.parametrize("labels_left", [{}, {0: "sport"}])
def test_what_a_model_was_taught_survives_the_loss_of_its_labels(tmp_path, first, labels_left):
    job, source, target, cache = first
    fields = {"cache": cache, "backbone": MINILM}
    swapped = {row: "sport" if row < 60 else "food" for row in range(0, 120, 4)}
    taught = run_job(
        tmp_path / "a", source, target, parent=job.as_parent(), taught=swapped, **fields
    )
    again = run_job(
        tmp_path / "b", source, target, parent=taught.as_parent(), taught=labels_left, **fields
    )
    assert again.predictions["label"][:60].count("sport") > 55


def test_a_refresh_that_names_another_method_gets_it_or_is_refused(tmp_path, first):
    job, source, target, cache = first
    fields = {"cache": cache, "backbone": MINILM, "parent": job.as_parent(), "method": "coral"}
    fields["params"] = {"epochs": 1, "steps_per_epoch": 2}
    assert run_job(tmp_path, source, target, **fields).request.method == "coral"
    with pytest.raises(InvalidInput, match="source is gone"):
        run_job(tmp_path, None, target, **fields)


def test_source_items_of_no_class_are_no_class(tmp_path, first):
    _, source, target, cache = first
    sheet = store_rows(tmp_path / "sheet", [("a violin", NO_CLASS), ("a stew", "food")])
    job = run_job(tmp_path, [source, sheet], target, cache=cache, backbone=MINILM)
    assert list(job.report.class_mix) == ["food", "sport"]
