"""The model that a job settled on without labels, beside those that it passed over."""

from dataclasses import dataclass, field

from torch import Tensor

from adaptd.schemas.report import Candidate
from adaptd_worker.assessment.baseline import CONTROL, Baseline
from adaptd_worker.assessment.judges import Judges
from adaptd_worker.training.fitted import Fitted

_NOTABLE_LOSS = 0.02


@dataclass(frozen=True)
class Alternative:
    labels: Tensor  # of the target
    weight: float | None = None  # in the chosen model, where that is a blend


@dataclass(frozen=True)
class Selection:
    fitted: Fitted
    judges: Judges
    alternatives: dict[str, Alternative]  # by name, the chosen one included
    findings: list[str] = field(default_factory=list)  # sentences on how it was chosen

    @classmethod
    def requested(cls, fitted: Fitted, baseline: Baseline) -> "Selection":
        """For a job that names its method. The judges refit the target's clusters just once."""
        blender, control = baseline.blender, baseline.fitted
        blend = None if blender.weakness else blender.refit(blender.by_control + blender.by_names)
        judges = convene(baseline, blender.opinions(blend))
        ours, theirs = (judges.accuracy(each.target_labels).value for each in (fitted, control))
        findings = [
            f"The job asked for {fitted.name}. Its estimated accuracy is {ours:.1%}, "
            f"against {theirs:.1%} for the source-only control."
        ]
        if len(fitted.tail):
            findings += ["The estimate sees frozen features only, so label a sample to compare."]
        elif ours < theirs - _NOTABLE_LOSS:
            findings += ["It probably did harm: try the method auto."]
        alternatives = {
            "control": Alternative(control.target_labels),
            fitted.name: Alternative(fitted.target_labels),
        }
        return cls(fitted, judges, alternatives, findings)

    @classmethod
    def of_control(cls, baseline: Baseline, finding: str) -> "Selection":
        fitted, judges = baseline.fitted, convene(baseline, baseline.blender.opinions(None))
        return cls(fitted, judges, {CONTROL: Alternative(fitted.target_labels, 1)}, [finding])

    @property
    def is_adapted(self) -> bool:
        return self.fitted.name != CONTROL

    @property
    def candidates(self) -> list[Candidate]:
        return [
            Candidate(
                method=name,
                scores=self.judges.scores(each.labels)
                | ({} if each.weight is None else {"weight": each.weight}),
                chosen=name == self.fitted.name,
            )
            for name, each in self.alternatives.items()
        ]


def convene(baseline: Baseline, opinions: list[Tensor], *, moved: bool = False) -> Judges:
    config, second = baseline.config.estimate, baseline.second
    if second is not None:
        retention = second.retention(moved=moved, unchecked=config.unchecked_retention)
    else:
        retention = config.unchecked_retention if baseline.is_hard else 1.0
    reach = 1 - retention if second and second.is_runner_up else 1.0
    return Judges(baseline.blender, opinions, retention, config, reach)
