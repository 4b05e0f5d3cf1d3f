"""A candidate of `auto`: the blend on some features, or the plain fit where evidence is weak."""

from dataclasses import dataclass, replace

from adaptd_worker.assessment.baseline import CONTROL, Baseline
from adaptd_worker.assessment.selection import Alternative, Selection, convene
from adaptd_worker.linear.blend import Blender
from adaptd_worker.linear.model import LinearModel
from adaptd_worker.training.fitted import Fitted


@dataclass(frozen=True)
class Adapted:
    selection: Selection
    model: LinearModel
    weak_evidence: bool  # so nothing was learned from the target's pseudo-labels

    def in_place_of(self, earlier: Selection, fitted: Fitted, finding: str) -> Selection:
        """`fitted` is this candidate under its own name."""
        passed_over = {name: replace(each, weight=0) for name, each in earlier.alternatives.items()}
        return Selection(
            fitted,
            self.selection.judges,
            passed_over | {fitted.name: Alternative(fitted.target_labels, 1)},
            [finding, *self.selection.findings],
        )


def adapt_with(
    blender: Blender, baseline: Baseline, start: Fitted | None, *, moved: bool = False
) -> Adapted:
    """A mean is `moved` only for a model that is lost, which has nothing to lose by learning."""
    features, plain, names = blender.features, blender.control.model, blender.names
    first_logits = start.target_logits[blender.rows] if start else None
    blend = blender.self_train(first_logits, is_lost=moved) if start or moved else blender.usual
    weakness = None if moved else blender.weakness or blender.snapping(blend)
    model = (plain if weakness else blend.model) + names
    findings = [weakness] if weakness else []
    if not (weakness or moved):
        findings.append(
            "Target items that look alike mostly share a label, so the model learned from them."
        )
    if start and not weakness:
        findings.append("Those labels began as self-training's, which keeps close classes apart.")
    if blender.has_names:
        findings.append("The class names predict the source well, and were used as evidence.")

    chosen = CONTROL if weakness and not blender.has_names else "blend"
    shares = (
        (CONTROL, plain, 1.0 if weakness else 0.0),
        ("class_names", names if blender.has_names else None, 1.0),
        ("class_mix", blend.reweighted, 0.0 if weakness else 1 - blend.trust),
        ("target_clusters", blend.clustered, 0.0 if weakness else blend.trust),
        ("blend", model if chosen == "blend" else None, 1.0),
    )
    alternatives = {
        name: Alternative(each.logits(features.target).argmax(1), weight)
        for name, each, weight in shares
        if each is not None
    }
    judges = convene(baseline, blender.opinions(None if weakness else blend), moved=moved)
    if start:
        # It may have mended some of what the two controls lost.
        judges = replace(judges, reach=judges.reach**0.5)
        alternatives[start.name] = Alternative(start.target_labels, 0)
    selection = Selection(Fitted.linear(chosen, model, features), judges, alternatives, findings)
    return Adapted(selection, model, bool(weakness))
