"""`auto`: adapt on pooled features, and spend more only where the evidence calls for it."""

from collections.abc import Callable
from dataclasses import replace

from adaptd.errors import TrainingFailed
from adaptd.models.parts import Segment
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.second_opinion import SecondOpinion
from adaptd_worker.assessment.selection import Alternative, Selection
from adaptd_worker.auto.candidate import Adapted, adapt_with
from adaptd_worker.auto.self_trained import self_trained
from adaptd_worker.auto.views import View, joined
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.control import fit_control
from adaptd_worker.linear.names import name_model
from adaptd_worker.training.fitted import Fitted
from adaptd_worker.training.memory import explaining_out_of_memory

Tune = Callable[[], tuple[Segment, Features]]

_FIRST_SHARE = 0.5  # of a model on two backbones, unless the second is clearly the better
_MOVED = (
    "The shift is so large that two backbones mostly disagree, so the model was moved to the "
    "target's mean, which assumes much the same class mix."
)


def fit_auto(baseline: Baseline, tune: Tune | None) -> Selection:
    start = self_trained(baseline)
    frozen, second = adapt_with(baseline.blender, baseline, start), baseline.second
    try:
        with explaining_out_of_memory():
            if second and second.are_both_lost and not baseline.blender.is_too_small:
                return _with_moved_mean(frozen, baseline, second)
            if tune:
                return _with_tuned_blocks(frozen, baseline, tune, start)
            if second and second.view.companion and not baseline.blender.is_too_small:
                return _with_second_backbone(frozen, baseline, second, start)
    except TrainingFailed as failure:
        cause = "ran out of memory" if failure.code == "out_of_memory" else "diverged"
        return _noting(frozen.selection, f"A costlier candidate {cause}, and was dropped.")
    return frozen.selection


def _with_moved_mean(frozen: Adapted, baseline: Baseline, second: SecondOpinion) -> Selection:
    blender, companion = baseline.blender, second.view.companion
    if companion:
        both = joined(blender, second, moved=True)
        view, companion = both.view, companion.model_copy(update={"scale": both.scale})
    else:
        view = View.of(blender).moved(blender.rows)
    moved = adapt_with(view.blender_like(blender), baseline, None, moved=True)
    fitted = replace(moved.selection.fitted, name="moved_mean", companion=companion)
    return moved.in_place_of(frozen.selection, fitted, _MOVED)


def _with_second_backbone(
    frozen: Adapted, baseline: Baseline, second: SecondOpinion, start: Fitted | None
) -> Selection:
    assert second.view.companion
    both = joined(baseline.blender, second, moved=False)
    adapted = adapt_with(both.view.blender_like(baseline.blender), baseline, start)
    companion = second.view.companion.model_copy(update={"scale": both.scale})
    # Clusters can snap to what is no class, so the first backbone's own model keeps a say.
    share = min(_FIRST_SHARE, 2 * (1 - both.second_weight))
    model = both.widened(frozen.model) * share + adapted.model * (1 - share)
    fitted = replace(
        Fitted.linear("second_backbone", model, both.view.features), companion=companion
    )
    if adapted.weak_evidence and share == _FIRST_SHARE:
        return _passing_over(frozen.selection, fitted.name, Alternative(fitted.target_labels, 0))
    finding = f"The shift looks hard, so the model also reads {companion.backbone.name}."
    return adapted.in_place_of(frozen.selection, fitted, finding)


def _with_tuned_blocks(
    frozen: Adapted, baseline: Baseline, tune: Tune, start: Fitted | None
) -> Selection:
    """Keeps the model on the features of trained blocks, unless it looks harmful."""
    before, config = frozen.selection, baseline.config
    if frozen.weak_evidence:
        return _noting(before, "No blocks were trained.")
    tail, features = tune()
    # The blocks have seen every source item, so a fit to those would be too sure of itself.
    control = fit_control(features, config.control).as_sure_as(baseline.control)
    view = View(features, control, name_model(features, control.model.center, config.names))
    tuned = adapt_with(view.blender_like(baseline.blender), baseline, start)
    fitted = replace(tuned.selection.fitted, name="tuned_blocks", tail=tail)
    # A better model cannot change many more labels than were wrong.
    mistakes = 1 - before.judges.accuracy(before.fitted.target_labels).low
    changed = (before.fitted.target_labels != fitted.target_labels)[baseline.blender.rows]
    if tuned.weak_evidence or changed.float().mean() > mistakes:
        before = _passing_over(before, fitted.name, Alternative(fitted.target_labels, 0))
        return _noting(before, "Training the last blocks unsettled the labels, and was undone.")
    finding = "The backbone's last blocks were trained on the source."
    after = tuned.in_place_of(before, fitted, finding)
    # Either pair of judges alone would favour the models on its own features.
    opinions = before.judges.opinions + after.judges.opinions
    return replace(after, judges=replace(before.judges, opinions=opinions))


def _noting(selection: Selection, finding: str) -> Selection:
    return replace(selection, findings=[*selection.findings, finding])


def _passing_over(selection: Selection, name: str, other: Alternative) -> Selection:
    return replace(selection, alternatives=selection.alternatives | {name: other})
