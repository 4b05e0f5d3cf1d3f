"""A model beside its parent on the same items, without labels."""

import torch
from torch import Tensor

from adaptd.schemas.measured import Interval
from adaptd.schemas.report import Comparison
from adaptd_worker.assessment.answers import Answers

_WORTH_SWITCHING = 0.005


def compare(
    ours: Answers, theirs: Answers, estimate: Interval, parent_id: str, *, has_new_labels: bool
) -> Comparison:
    """Each model favours its own answers, so each judges both, unless ours has more evidence."""
    repeats = ours.target.repeats / ours.target.repeats.sum()
    names = list(dict.fromkeys([*ours.classes, *theirs.classes]))
    our_labels, their_labels = (_columns(names, it)[it.decided.label] for it in (ours, theirs))
    judges = [ours] if has_new_labels else [ours, theirs]

    def lead(first: Tensor, second: Tensor) -> float:
        leads = [_chance(it, names, first) - _chance(it, names, second) for it in judges]
        return float(repeats @ torch.stack(leads).mean(0))

    # With unknown as an answer of its own.
    our_answers = our_labels.masked_fill(ours.decided.unknown, len(names))
    their_answers = their_labels.masked_fill(theirs.decided.unknown, len(names))
    changed = float(repeats[our_answers != their_answers].sum())
    gain, label_gain = lead(our_answers, their_answers), lead(our_labels, their_labels)
    switch = gain >= _WORTH_SWITCHING
    advice = "Switch to it." if switch else "Keep the parent."
    return Comparison(
        parent=parent_id,
        changed_share=changed,
        accuracy=estimate,
        parent_accuracy=Interval(**{end: min(1, max(0, at - label_gain)) for end, at in estimate}),
        measured_on=0,
        switch=switch,
        reason=f"It answers {changed:.1%} of items differently from its parent, for an estimated "
        f"{100 * gain:+.1f} points. {advice} Random labels would measure this.",
    )


def _columns(names: list[str], answers: Answers) -> Tensor:
    position = {name: index for index, name in enumerate(names)}
    return torch.tensor([position[name] for name in answers.classes])


def _chance(judge: Answers, names: list[str], given: Tensor) -> Tensor:
    """That each item's answer is right. It is a position in `names`, or one past for no class."""
    decided, own = judge.decided, torch.full([len(names) + 1], -1)
    own[_columns(names, judge)] = torch.arange(len(judge.classes))
    sureness = decided.confidence / decided.probabilities.amax(1)
    of_class = decided.probabilities.gather(1, own[given, None].clamp_min(0))[:, 0]
    return torch.where(
        given == len(names), decided.unknown_probability, sureness * of_class * (own[given] >= 0)
    )
