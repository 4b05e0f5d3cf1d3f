"""The model that a job settled on, and the one place where its reason is put into words."""

from dataclasses import dataclass, field

from torch import Tensor

from adaptd.schemas.report import Candidate, Verdict
from adaptd_worker.assessment.judges import Judges
from adaptd_worker.training.fitted import Fitted

CONTROL = "source_only"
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
    def requested(cls, fitted: Fitted, control: Fitted, judges: Judges) -> "Selection":
        """For a job that names its method."""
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

    @property
    def verdict(self) -> Verdict:
        return "source_only" if self.fitted.name == CONTROL else "adapted"

    @property
    def reason(self) -> str:
        changed = self.judges.scores(self.fitted.target_labels)["changed_labels"]
        difference = [f"It differs from the source-only model on {changed:.1%} of items."]
        return " ".join(self.findings + difference * (self.verdict == "adapted"))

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
