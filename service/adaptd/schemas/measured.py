"""Accuracy against known labels."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from statistics import NormalDist, fmean

from pydantic import BaseModel, Field

COVERAGE = 0.9
Z_SCORE = NormalDist().inv_cdf((1 + COVERAGE) / 2)

NO_CLASS = "(none of these)"  # the label of an item that belongs to no class
MAX_MATRIX_LABELS = 500

Cells = Counter[tuple[str, str]]  # items by true and predicted label


class Interval(BaseModel):
    """A fraction with its 90% interval."""

    value: float
    low: float
    high: float


class ClassScore(BaseModel):
    count: int = Field(description="Items that truly have this label.")
    predicted: int = Field(description="Items to which the model gives it.")
    precision: float | None = Field(description="Null if the model gives it to none.")
    recall: float | None = Field(description="Null if no item has it.")


class Confusion(BaseModel):
    truth: str
    predicted: str
    count: int


class Measured(BaseModel):
    """Scores against known target labels, for the model and for the source-only control.

    A bulk prediction has no control. With over 500 labels the matrices are null, and `confusions`
    lists their cells that are not 0.
    """

    count: int
    labels: list[str] = Field(description="Rows (true) and columns (predicted) of the matrices.")
    accuracy: float = Field(description="An item of no class counts as wrong.")
    accuracy_interval: Interval
    accuracy_with_unknown: Interval | None = Field(
        None, description="With `unknown` as the answer that is right for an item of no class."
    )
    macro_f1: float
    per_class: dict[str, ClassScore] = {}
    confusion_matrix: list[list[int]] | None
    confusions: list[Confusion] | None = None
    source_only_accuracy: float | None = None
    source_only_accuracy_interval: Interval | None = None
    source_only_macro_f1: float | None = None
    source_only_confusion_matrix: list[list[int]] | None = None
    source_only_confusions: list[Confusion] | None = None


def wilson_interval(share: float, count: int) -> Interval:
    """The interval for a share observed among `count` random items (Wilson, 1927)."""
    pull = Z_SCORE**2 / count
    middle = (share + pull / 2) / (1 + pull)
    half_width = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return Interval(
        value=share,
        low=min(share, max(0.0, middle - half_width)),
        high=max(share, min(1.0, middle + half_width)),
    )


def _wilson(hits: int, count: int) -> Interval:
    return wilson_interval(hits / count, count)


def measure(
    truth: Sequence[str],
    predicted: Sequence[str],
    control: Sequence[str] | None = None,
    unknown: Sequence[bool] | None = None,
    classes: Collection[str] | None = None,
    interval: Callable[[int, int], Interval] = _wilson,
) -> Measured:
    """Scores one or more labelled items. Given `classes`, any other label means no class."""
    measured = measure_cells(
        Counter(zip(truth, predicted, strict=True)),
        Counter(zip(truth, control, strict=True)) if control else None,
        interval,
    )
    flags = [False] * len(truth) if unknown is None else unknown
    known = set(truth if classes is None else classes) - {NO_CLASS}
    right = sum(
        given not in known if flagged else given == guess
        for given, guess, flagged in zip(truth, predicted, flags, strict=True)
    )
    measured.accuracy_with_unknown = interval(right, len(truth))
    return measured


def measure_cells(
    ours: Cells, control: Cells | None, interval: Callable[[int, int], Interval] = _wilson
) -> Measured:
    labels = sorted({label for cell in [*ours, *(control or ())] for label in cell})
    is_small = len(labels) <= MAX_MATRIX_LABELS

    def scores(cells: Cells) -> dict[str, object]:
        right = sum(cells[label, label] for label in labels)
        accuracy = interval(right, cells.total())
        return {
            "accuracy": accuracy.value,
            "accuracy_interval": accuracy,
            "macro_f1": _macro_f1(cells),
            "confusion_matrix": _matrix(cells, labels) if is_small else None,
            "confusions": None if is_small else _listed(cells),
        }

    fields = {"count": ours.total(), "labels": labels, "per_class": _per_class(ours)} | scores(ours)
    if control:
        fields |= {f"source_only_{name}": value for name, value in scores(control).items()}
    return Measured.model_validate(fields)


def _matrix(cells: Cells, labels: list[str]) -> list[list[int]]:
    return [[cells.get((given, guess), 0) for guess in labels] for given in labels]


def _listed(cells: Cells) -> list[Confusion]:
    return [
        Confusion(truth=given, predicted=guess, count=count)
        for (given, guess), count in sorted(cells.items())
    ]


def _per_class(cells: Cells) -> dict[str, ClassScore]:
    true: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    for (given, guess), count in cells.items():
        true[given] += count
        predicted[guess] += count
    return {
        label: ClassScore(
            count=true[label],
            predicted=predicted[label],
            precision=cells[label, label] / predicted[label] if predicted[label] else None,
            recall=cells[label, label] / true[label] if true[label] else None,
        )
        for label in sorted({*true, *predicted})
    }


def _macro_f1(cells: Cells) -> float:
    """Averaged over the classes that truly occur, so that two models share one denominator."""
    return fmean(
        2 * cells[label, label] / (score.count + score.predicted)
        for label, score in _per_class(cells).items()
        if score.count
    )
