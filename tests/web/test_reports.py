"""The page says what the report says. Each test changes a real report's fields."""

import pytest
from playwright.sync_api import expect

from adaptd.schemas.report import Report, measure

ITEM = {"index": 0, "id": "-abc_123", "label": "food", "confidence": 0.2, "unknown": True}
# Whatever the model made of the tiny target, this report says that all is well.
GOOD = {
    "verdict": "adapted",
    "needs_labels": False,
    "reason": "It went well.",
    "estimated_accuracy": {"value": 0.9, "low": 0.85, "high": 0.95},
    "candidates": [],
}


def around(value, half_width=0.02):
    return {"value": value, "low": value - half_width, "high": value + half_width}


def candidate(method, estimate, chosen):
    return {"method": method, "scores": {"estimated_accuracy": estimate}, "chosen": chosen}


@pytest.fixture
def show_report(visitor, composed, text_job):
    path = f"jobs/{text_job['id']}"
    real = composed.api.read(f"/{path}/report") | GOOD

    def show(*, without=(), **changes):
        fields = {name: value for name, value in (real | changes).items() if name not in without}
        visitor.pretend(f"{path}/report", Report(**fields).model_dump(mode="json"))
        visitor.page.goto("about:blank")
        visitor.open(path)
        return visitor.region("Verdict")

    return show


def test_the_badge_is_green_only_when_all_is_well(show_report):
    def measured(count, right, control_right):
        answers = (["food"] * n + ["sport"] * (count - n) for n in (count, right, control_right))
        return {"measured": measure(*answers)}

    says_harm = {"reason": "It probably did harm: try the method auto."}
    suspect = [candidate("control", 0.95, False), candidate("safn", 0.9, True)]
    for changes, tag in [
        ({}, "Adapted"),
        (measured(20, 3, 5), "Adapting did harm"),
        (measured(1, 0, 1), "Adapted"),
        (measured(19, 19, 19) | says_harm, "May have done harm"),
        (measured(20, 20, 19) | says_harm, "No harm measured"),
        ({"candidates": suspect}, "May have done harm"),
        ({"estimated_accuracy": around(0.4)}, "Often wrong"),
        ({"needs_labels": True, "reason": "Nothing can tell.\nIt was adapted."}, "Needs labels"),
    ]:
        verdict = show_report(**changes)
        expect(verdict.locator(".badge")).to_have_text([tag])
        expect(verdict.locator(".badge.good")).to_have_count(int(tag == "Adapted"))
        expect(verdict).not_to_contain_text("method auto")
    expect(verdict.get_by_role("heading")).to_have_text("Nothing can tell.")


def test_unknown_items_routing_and_changes_are_shown(visitor, show_report, text_job):
    rows = [(0, 1, 0.8), (0.7, 0.68, 0.96), (0.9, 0.4, 0.98)]
    show_report(
        unknown_share=around(0.35),
        unfamiliar={"count": 4, "items": [ITEM]},
        unknown_groups=[{"count": 3, "items": [ITEM]}],
        least_sure=[ITEM],
        automation=[{"threshold": t, "share": s, "precision": around(p)} for t, s, p in rows],
        comparison={
            "parent": text_job["model_id"],
            "changed_share": 0.3,
            "accuracy": around(0.9),
            "parent_accuracy": around(0.6),
            "measured_on": 50,
            "switch": True,
            "reason": "It mends many answers.",
        },
        drift={"level": "large", "cause": "content", "class_mix_change": 0, "content_change": 0.4},
        source_accuracy={},
        projection={moment: {"source": [], "target": []} for moment in ("before", "after")},
    )
    unknown = visitor.region("About 35% of items belong to no class")
    expect(unknown).to_contain_text("Group 1: 3 items")
    expect(unknown.get_by_role("blockquote")).to_have_text("We talked about soup")
    expect(visitor.region("Least sure items").get_by_text("Unknown")).to_be_visible()
    expect(visitor.region("Switch to this model")).to_contain_text("50 random labels")
    expect(visitor.region("This batch has drifted a lot")).to_contain_text("40%")

    routing = visitor.region("How much can run unattended").get_by_role("status")
    expect(routing).to_contain_text("0.7 or more: 68% of items pass")
    expect(routing).to_contain_text("take 0.9, which 40% pass")
    visitor.field("Precision needed").select_option("0.99")
    expect(routing).to_contain_text("No threshold reaches 99%")
    visitor.check_fits_a_phone()

    answer = ITEM | {"probabilities": {"food": 0.6, "sport": 0.4}}
    visitor.pretend("predict", {"predictions": [answer]})
    visitor.follow("Try it")
    visitor.field("Text").fill("Quantum chromodynamics")
    visitor.button("Predict").click()
    expect(visitor.page.get_by_role("status")).to_contain_text("Unknown")


def test_a_report_of_format_1_still_shows(visitor, show_report):
    later = ("needs_labels", "unknown_share", "unknown_groups", "automation", "taught")
    verdict = show_report(without=later, format_version=1, unfamiliar={"count": 1, "items": [ITEM]})
    expect(verdict).to_contain_text("likely 85% to 95%")
    expect(visitor.region("1 item unlike any source class")).to_be_visible()
    expect(visitor.region("How much can run unattended")).to_have_count(0)
