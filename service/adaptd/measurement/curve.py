"""Whether more labels still pay, along a chain of refinements."""

from collections.abc import Sequence

from adaptd.measurement.intervals import ENOUGH_LABELS
from adaptd.schemas.labels import CurvePoint, LearningCurve
from adaptd.schemas.report import Report

_ROUND = 20  # fewer new labels than this may just have been unlucky
_WORTHWHILE_GAIN = 0.01
_FEW_CHANGES = 0.02


def learning_curve(points: Sequence[CurvePoint], latest: Report | None) -> LearningCurve:
    plateau, advice = _judge(points, latest)
    return LearningCurve(points=list(points), plateau=plateau, advice=advice)


def _judge(points: Sequence[CurvePoint], latest: Report | None) -> tuple[bool, str]:
    earlier = [point for point in points if point.taught <= points[-1].taught - _ROUND]
    if not earlier or latest is None:
        return False, f"Label {_ROUND} or more items and refine, to see what labels gain."
    before, last = earlier[-1], points[-1]
    added, gain = last.taught - before.taught, last.accuracy.value - before.accuracy.value
    if last.measured_on >= ENOUGH_LABELS:
        finding = f"The last {added} labels changed accuracy by {100 * gain:+.0f} points."
        plateau = gain < _WORTHWHILE_GAIN
    elif latest.comparison and before is points[-2]:
        changed = latest.comparison.changed_share
        finding = f"The last {added} labels changed {changed:.0%} of the answers."
        plateau = changed < _FEW_CHANGES
    else:
        return False, f"Label {ENOUGH_LABELS} or more random items to measure the gain."
    if plateau:
        return True, f"{finding} More labels have stopped paying."
    return False, f"{finding} Another round is likely to help."
