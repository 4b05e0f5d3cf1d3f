"""Build a job's report and calibrate its model, without target labels."""

from dataclasses import dataclass

import torch
from torch import Tensor

from adaptd import report
from adaptd_worker.assessment.control import Control
from adaptd_worker.assessment.features import Features
from adaptd_worker.assessment.outcome import Outcome, TargetItems
from adaptd_worker.assessment.projection import POINTS_PER_DOMAIN, draw, sample_rows
from adaptd_worker.methods.auto import Choice

LISTED_ITEMS = 24


@dataclass(frozen=True)
class Assessment:
    report: report.Report
    temperature: float  # served probabilities are softmax(logits / temperature)


def assess(
    features: Features,
    control: Control,
    result: Choice | Outcome,
    items: TargetItems,
    duplicates: report.Duplicates,
    seed: int,
) -> Assessment:
    classes = features.classes
    source, target = control.model.embed(features.source), control.model.embed(features.target)
    if isinstance(result, Choice):
        logits = result.model.logits(features.target)
        after = result.model.logits(features.source), logits
        verdict, reason, candidates = result.verdict, result.reason, result.candidates
    else:
        logits, after = result.target_logits, (result.source_embedding, result.target_embedding)
        verdict = "source_only" if result.method == "source_only" else "adapted"
        reason = f"The job asked for {result.method}."
        candidates = [report.Candidate(method=result.method, scores={}, chosen=True)]
    confidence, predicted = logits.softmax(1).max(1)
    counts = features.labels.bincount(minlength=len(classes))
    right = features.labels[control.held_out.argmax(1) == features.labels]
    accuracy = right.bincount(minlength=len(classes)) / counts
    mix, source_mix = predicted.bincount(minlength=len(classes)) / len(target), counts / len(source)
    gap = float((source.mean(0) - target.mean(0)).norm().clamp(max=1))
    nearness = (target @ control.model.weight.T).amax(1)
    strange = (nearness < (source @ control.model.weight.T).amax(1).min()).nonzero()[:, 0]

    def listed(rows: Tensor) -> list[report.Item]:
        return [
            report.Item(
                index=items.indexes[row],
                id=items.ids[row],
                label=classes[predicted[row]],
                confidence=float(confidence[row]),
            )
            for row in rows[:LISTED_ITEMS].tolist()
        ]

    def picture(source: Tensor, target: Tensor, labels: Tensor) -> report.Picture:
        left, right = (sample_rows(len(each), POINTS_PER_DOMAIN, seed) for each in (source, target))
        return draw(
            source[left],
            [classes[k] for k in features.labels[left]],
            target[right],
            [classes[k] for k in labels[right]],
        )

    return Assessment(
        report.Report(
            verdict=verdict,
            reason=reason,
            estimated_accuracy=report.wilson_interval(float(confidence.mean()), len(target)),
            candidates=candidates,
            class_mix=dict(zip(classes, mix.tolist(), strict=True)),
            source_class_mix=dict(zip(classes, source_mix.tolist(), strict=True)),
            shift=report.Shift(
                level="large" if gap > 0.5 else "small",
                separability=gap,
                class_mix_change=float((mix - source_mix).abs().sum() / 2),
            ),
            source_accuracy={
                name: report.ClassAccuracy(count=count, accuracy=value if count > 1 else None)
                for name, count, value in zip(
                    classes, counts.tolist(), accuracy.tolist(), strict=True
                )
            },
            duplicates=duplicates,
            unfamiliar=report.Unfamiliar(count=len(strange), items=listed(strange)),
            least_sure=listed(confidence.argsort(stable=True)),
            confidence_histogram=torch.histc(confidence, 10, 0, 1).long().tolist(),
            projection=report.Projection(
                before=picture(source, target, control.model.logits(features.target).argmax(1)),
                after=picture(*after, predicted),
            ),
        ),
        temperature=1.0,
    )
