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
    (our_beliefs, our_labels), (their_beliefs, their_labels) = (
        _over(names, each) for each in (ours, theirs)
    )
    beliefs = our_beliefs if has_new_labels else (our_beliefs + their_beliefs) / 2

    def lead(first: Tensor, second: Tensor) -> float:
        right = beliefs.gather(1, torch.stack([first, second], 1))
        return float(repeats @ (right[:, 0] - right[:, 1]))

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


def _over(names: list[str], answers: Answers) -> tuple[Tensor, Tensor]:
    """The chance that each of `names`, and last no class, is right; and the labels among them."""
    decided, position = answers.decided, {name: index for index, name in enumerate(names)}
    columns = torch.tensor([position[name] for name in answers.classes])
    sureness = decided.confidence / decided.probabilities.amax(1)
    beliefs = torch.zeros(len(sureness), len(names) + 1)
    beliefs[:, columns] = sureness[:, None] * decided.probabilities
    beliefs[:, -1] = decided.unknown_probability
    return beliefs, columns[decided.label]
