"""`auto`: adapt on frozen features, and keep the control unless the evidence says otherwise."""

from dataclasses import dataclass

from torch import Tensor

from adaptd.report import Candidate, Verdict
from adaptd_worker.assessment.blend import blend
from adaptd_worker.assessment.control import Control
from adaptd_worker.assessment.features import Features, sample_rows
from adaptd_worker.assessment.graph import Graph
from adaptd_worker.assessment.jury import Jury
from adaptd_worker.assessment.linear import LinearModel
from adaptd_worker.assessment.names import name_model

# The neighbour agreement that adapting needs with a source of no skill, and of perfect skill.
_AGREEMENT_NEEDED = (0.6, 0.35)
_FEWEST_TARGET_ITEMS = 30
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Choice:
    model: LinearModel
    candidates: list[Candidate]
    verdict: Verdict
    reason: str
    jury: Jury


def choose(features: Features, control: Control, seed: int) -> Choice:
    rows = sample_rows(len(features.target), seed=seed)
    target, plain = features.target[rows], control.model
    graph, by_control = Graph(plain.embed(target)), plain.logits(target)
    named = name_model(features, plain.center)
    names = named or plain * 0
    by_names = names.logits(target)

    doubt = _reason_to_doubt((by_control + by_names).argmax(1), graph, control.skill)
    adapted = blend(features, control, target, graph, by_names)
    model = plain + names
    # The second juror does not assume the source's class mix.
    opinions = [by_control + by_names, by_control + by_names - control.prior]
    shares = {"source_only": (plain, 1.0 if doubt else 0.0)}
    if named:
        shares["class_names"] = (named, 1.0)
    shares["class_mix"] = (adapted.reweighted, 0.0 if doubt else 1 - adapted.trust)
    shares["target_clusters"] = (adapted.clustered, 0.0 if doubt else adapted.trust)
    if not doubt:
        model = adapted.model + names
        opinions = [adapted.reweighted.logits(target) + by_names, adapted.held_out + by_names]
    beliefs = [logits.softmax(1) for logits in opinions]
    jury = Jury(rows, beliefs, graph, by_control.argmax(1), control.untested)

    tried = [(name, each, weight, False) for name, (each, weight) in shares.items()]
    if named or not doubt:
        tried.append(("blend", model, 1.0, True))
    candidates = [
        Candidate(
            method=name,
            scores=jury.scores(each.logits(target).argmax(1)) | {"weight": weight},
            chosen=chosen or (name == "source_only" and bool(doubt) and not named),
        )
        for name, each, weight, chosen in tried
    ]
    reason = _explain(doubt, bool(named), model.logits(target).argmax(1) != jury.by_control)
    verdict: Verdict = "adapted" if named or not doubt else "source_only"
    return Choice(model, candidates, verdict, reason, jury)


def _reason_to_doubt(labels: Tensor, graph: Graph, skill: float) -> str | None:
    most, least = _AGREEMENT_NEEDED
    if len(labels) < _FEWEST_TARGET_ITEMS:
        return f"The target has fewer than {_FEWEST_TARGET_ITEMS} distinct items to learn from."
    if graph.agreement(labels) >= most + (least - most) * skill:
        return None
    if labels.bincount().max() > _NEARLY_ALL * len(labels):
        return "Nearly every target item gets the same label, which leaves nothing to learn from."
    return (
        "Target items that look alike often get different labels, so learning from those labels "
        "could do harm. More source items for each class, more target items or another backbone "
        "may help."
    )


def _explain(doubt: str | None, named: bool, changed: Tensor) -> str:
    if doubt and not named:
        return f"{doubt} The source-only model was kept."
    sentences = [
        doubt
        or "Target items that look alike mostly share a label, so the model learned from them."
    ]
    if named:
        sentences.append("The class names predict the source well, and were used as evidence.")
    share = float(changed.float().mean())
    return " ".join([*sentences, f"It differs from the source-only model on {share:.1%} of items."])
