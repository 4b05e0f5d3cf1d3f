"""`auto`: adapt on pooled features, and keep the control unless the evidence says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from adaptd.models.parts import Segment
from adaptd_worker.assessment.judges import Judges
from adaptd_worker.assessment.verdict import CONTROL, Alternative, Selection
from adaptd_worker.auto.blend import blend
from adaptd_worker.auto.config import AutoConfig, BlendConfig
from adaptd_worker.features.pooled import Features
from adaptd_worker.linear.control import Control, fit_control
from adaptd_worker.linear.names import name_model
from adaptd_worker.linear.neighbours import Graph
from adaptd_worker.training.fitted import Fitted

Tune = Callable[[], tuple[Segment, Features]]


@dataclass(frozen=True)
class _Adapted:
    selection: Selection
    weak_evidence: bool  # so nothing was learned from the target


def fit_auto(
    features: Features, control: Control, tune: Tune | None, config: AutoConfig, seed: int
) -> Selection:
    frozen = _adapt(features, control, config, seed)
    if tune is None:
        return frozen.selection
    if frozen.weak_evidence:
        findings = [*frozen.selection.findings, "No blocks were trained."]
        return replace(frozen.selection, findings=findings)
    tail, tuned_features = tune()
    # The blocks have seen every source item, so a fit to those would be too sure of itself.
    tuned_control = fit_control(tuned_features, config.control).as_sure_as(control)
    tuned = _adapt(tuned_features, tuned_control, config, seed)
    return _prefer_tuned(frozen.selection, tuned, tail)


def _adapt(features: Features, control: Control, config: AutoConfig, seed: int) -> _Adapted:
    judges = Judges.of_control(features, control, config.neighbours, config.estimate, seed)
    target, plain, by_control = features.target[judges.rows], control.model, judges.by_control
    named = name_model(features, plain.center, config.names)
    names = plain * 0 if named is None else named
    by_names = names.logits(target)

    labels = (by_control + by_names).argmax(1)
    weakness = _weakness(labels, judges.graph, control.skill, config.blend)
    adapted = blend(features, control, target, judges.graph, by_control, by_names, config)
    if weakness:
        model, opinions = plain + names, [by_control, by_control - control.prior]
        findings = [weakness]
    else:
        model = adapted.model + names
        opinions = [adapted.reweighted.logits(target), adapted.held_out]
        findings = [
            "Target items that look alike mostly share a label, so the model learned from them."
        ]
    if named is not None:
        findings.append("The class names predict the source well, and were used as evidence.")
    elif weakness:
        findings.append("The source-only model was kept.")

    chosen = CONTROL if weakness and named is None else "blend"
    shares = (
        (CONTROL, plain, 1.0 if weakness else 0.0),
        ("class_names", named, 1.0),
        ("class_mix", adapted.reweighted, 0.0 if weakness else 1 - adapted.trust),
        ("target_clusters", adapted.clustered, 0.0 if weakness else adapted.trust),
        ("blend", model if chosen == "blend" else None, 1.0),
    )
    alternatives = {
        name: Alternative(each.logits(features.target).argmax(1), weight)
        for name, each, weight in shares
        if each is not None
    }
    judges = replace(judges, opinions=[(logits + by_names).softmax(1) for logits in opinions])
    selection = Selection(Fitted.linear(chosen, model, features), judges, alternatives, findings)
    return _Adapted(selection, bool(weakness))


def _prefer_tuned(frozen: Selection, tuned: _Adapted, tail: Segment) -> Selection:
    """Keeps the model on the features of trained blocks, unless it looks harmful."""
    fitted = replace(tuned.selection.fitted, name="tuned_blocks", tail=tail)
    # A better model cannot change many more labels than were wrong.
    mistakes = 1 - frozen.judges.accuracy(frozen.fitted.target_labels).low
    changed = float((frozen.fitted.target_labels != fitted.target_labels).float().mean())
    if tuned.weak_evidence or changed > mistakes:
        undone = "Training the backbone's last blocks unsettled the labels, and was undone."
        return replace(
            frozen,
            alternatives=frozen.alternatives | {fitted.name: Alternative(fitted.target_labels, 0)},
            findings=[*frozen.findings, undone],
        )
    # Either pair of judges alone would favour the models on its own features.
    opinions = frozen.judges.opinions + tuned.selection.judges.opinions
    passed_over = {name: replace(each, weight=0) for name, each in frozen.alternatives.items()}
    return Selection(
        fitted,
        replace(frozen.judges, opinions=opinions),
        passed_over | {fitted.name: Alternative(fitted.target_labels, 1)},
        ["The backbone's last blocks were trained on the source.", *tuned.selection.findings],
    )


def _weakness(labels: Tensor, graph: Graph, skill: float, config: BlendConfig) -> str | None:
    """Why the target's pseudo-labels cannot be learned from, if they cannot."""
    most, least = config.agreement_needed
    if len(labels) < config.fewest_target_items:
        return (
            f"The target has fewer than {config.fewest_target_items} distinct items to learn from."
        )
    if graph.agreement(labels) >= most + (least - most) * skill:
        return None
    if labels.bincount().max() > config.nearly_all * len(labels):
        return "Nearly every target item gets the same label, which leaves nothing to learn from."
    return (
        "Target items that look alike often get different labels, so learning from those labels "
        "could do harm. More source items for each class, more target items or another backbone "
        "may help."
    )
