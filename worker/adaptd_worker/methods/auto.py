"""`auto`: adapt on pooled features, and keep the control unless the evidence says otherwise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from torch import Tensor

from adaptd.report import Candidate, Verdict
from adaptd_worker.assessment.blend import blend
from adaptd_worker.assessment.control import Control, fit_control
from adaptd_worker.assessment.features import Features, sample_rows
from adaptd_worker.assessment.graph import Graph
from adaptd_worker.assessment.jury import Jury
from adaptd_worker.assessment.linear import LinearModel
from adaptd_worker.assessment.names import name_model

# The neighbour agreement that adapting needs with a source of no skill, and of perfect skill.
_AGREEMENT_NEEDED = (0.6, 0.35)
FEWEST_TARGET_ITEMS = 30
_NEARLY_ALL = 0.95
_TUNED = "tuned_blocks"


class Tried(NamedTuple):
    labels: Tensor  # of the jury's sample
    weight: float


@dataclass(frozen=True)
class Choice:
    model: LinearModel
    features: Features  # those that the model reads
    tried: dict[str, Tried]
    chosen: str
    doubted: bool  # nothing was learned from the target
    reason: str
    jury: Jury

    @cached_property
    def target_logits(self) -> Tensor:
        return self.model.logits(self.features.target)

    @property
    def verdict(self) -> Verdict:
        return "source_only" if self.chosen == "source_only" else "adapted"

    @property
    def is_tuned(self) -> bool:
        return self.chosen == _TUNED

    @property
    def candidates(self) -> list[Candidate]:
        return [
            Candidate(
                method=name,
                scores=self.jury.scores(labels) | {"weight": weight},
                chosen=name == self.chosen,
            )
            for name, (labels, weight) in self.tried.items()
        ]


def choose(features: Features, control: Control, seed: int) -> Choice:
    rows = sample_rows(len(features.target), seed=seed)
    target, plain = features.target[rows], control.model
    graph, by_control = Graph(plain.embed(target)), plain.logits(target)
    named = name_model(features, plain.center)
    names = named or plain * 0
    by_names = names.logits(target)

    doubt = _reason_to_doubt((by_control + by_names).argmax(1), graph, control.skill)
    adapted = blend(features, control, target, graph, by_control, by_names)
    if doubt:
        model = plain + names
        # The second juror does not assume the source's class mix.
        opinions = [by_control, by_control - control.prior]
    else:
        model = adapted.model + names
        opinions = [adapted.reweighted.logits(target), adapted.held_out]
    beliefs = [(logits + by_names).softmax(1) for logits in opinions]
    jury = Jury(rows, beliefs, graph, by_control.argmax(1), control.untested)

    chosen = "blend" if named or not doubt else "source_only"
    shares = (
        ("source_only", plain, 1.0 if doubt else 0.0),
        ("class_names", named, 1.0),
        ("class_mix", adapted.reweighted, 0.0 if doubt else 1 - adapted.trust),
        ("target_clusters", adapted.clustered, 0.0 if doubt else adapted.trust),
        ("blend", model if chosen == "blend" else None, 1.0),
    )
    tried = {
        name: Tried(each.logits(target).argmax(1), weight) for name, each, weight in shares if each
    }
    reason = _explain(doubt, bool(named))
    return Choice(model, features, tried, chosen, bool(doubt), reason, jury)


def prefer_tuned(
    frozen: Choice, control: Control, tune: Callable[[], Features], seed: int
) -> Choice:
    """Adapts again on the features of trained blocks, and keeps that unless it looks harmful."""
    if frozen.doubted:
        return replace(frozen, reason=f"{frozen.reason} No blocks were trained.")
    features = tune()
    # The blocks have seen every source item, so a fit to those would be too sure of itself.
    tuned = choose(features, fit_control(features).as_sure_as(control), seed)
    before, after = (each.tried[each.chosen].labels for each in (frozen, tuned))
    # A better model cannot change many more labels than were wrong.
    mistakes = 1 - frozen.jury.accuracy(before).low
    if tuned.doubted or float((before != after).float().mean()) > mistakes:
        reason = "Training the backbone's last blocks unsettled the labels, and was undone."
        tried = frozen.tried | {_TUNED: Tried(after, 0.0)}
        return replace(frozen, tried=tried, reason=f"{frozen.reason} {reason}")
    passed_over = {name: Tried(labels, 0.0) for name, (labels, _) in frozen.tried.items()}
    return replace(
        tuned,
        tried=passed_over | {_TUNED: Tried(after, 1.0)},
        chosen=_TUNED,
        reason=f"The backbone's last blocks were trained on the source. {tuned.reason}",
        # Either pair of jurors alone would favour the models on its own features.
        jury=replace(frozen.jury, opinions=frozen.jury.opinions + tuned.jury.opinions),
    )


def _reason_to_doubt(labels: Tensor, graph: Graph, skill: float) -> str | None:
    most, least = _AGREEMENT_NEEDED
    if len(labels) < FEWEST_TARGET_ITEMS:
        return f"The target has fewer than {FEWEST_TARGET_ITEMS} distinct items to learn from."
    if graph.agreement(labels) >= most + (least - most) * skill:
        return None
    if labels.bincount().max() > _NEARLY_ALL * len(labels):
        return "Nearly every target item gets the same label, which leaves nothing to learn from."
    return (
        "Target items that look alike often get different labels, so learning from those labels "
        "could do harm. More source items for each class, more target items or another backbone "
        "may help."
    )


def _explain(doubt: str | None, named: bool) -> str:
    reason = (
        doubt
        or "Target items that look alike mostly share a label, so the model learned from them."
    )
    if named:
        return f"{reason} The class names predict the source well, and were used as evidence."
    return f"{reason} The source-only model was kept." if doubt else reason
