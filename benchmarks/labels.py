"""Two rounds of 25 labels through the service, beside margin sampling on the same features.

Each is scored on the items that it did not label, with no class as one more answer.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from adaptd.schemas.jobs import Job
from adaptd.schemas.measured import NO_CLASS
from benchmarks.results import Result, percent, print_table, run_missing
from benchmarks.session import Session, session
from benchmarks.speed.plain import text_prefix
from benchmarks.tasks import Task, add_runs_argument, find_tasks, months

ROUND, SEEDS = 25, 3
PEER_LABELS, PEER_ROUND = 100, 10


def run_task(service: Session, task: Task, setfit_backbone: str | None) -> Result:
    first = job = service.adapt(task.source, task.target)
    classes = {item.label for item in task.source}
    truth = np.array([item.label if item.label in classes else NO_CLASS for item in task.target])
    taught: set[int] = set()
    for _ in range(2):
        taught |= service.teach(job, task.target, ROUND)
        job = service.wait(service.client.refine(job.id))

    def accuracy(job: Job) -> float:
        rows = service.client.predictions(job.id)
        answers = [NO_CLASS if row.unknown else row.label for row in rows]
        return np.delete(truth == answers, list(taught)).mean()

    estimate = service.client.report(job.id).estimated_accuracy
    source, target = (features(service, job, job.request[side]) for side in ("source", "target"))
    labels = np.array([item.label for item in task.source])
    result = {
        "before": accuracy(first),
        "accuracy": accuracy(job),
        "holds": bool(estimate.low <= service.right(job, task.target).mean() <= estimate.high),
        "margin_50": margin_sampling(source[:0], labels[:0], target, truth, 2 * ROUND),
        "margin": margin_sampling(source[:0], labels[:0], target, truth, PEER_LABELS),
        "margin_pooled": margin_sampling(source, labels, target, truth, PEER_LABELS),
    }
    if setfit_backbone and isinstance(task.target[0].content, str):
        result["setfit"] = setfit(task, truth, sorted(taught), setfit_backbone)
    service.clear()
    return result


def features(service: Session, job: Job, dataset: str) -> np.ndarray:
    """Those that the job's model reads, centred on their domain's mean."""
    model = service.stored_model(job.model_id, dataset)
    pooled = model.pooled[model.answers.target.rows].numpy()
    return normalize(pooled - pooled.mean(0))


def margin_sampling(
    source: np.ndarray, labels: np.ndarray, target: np.ndarray, truth: np.ndarray, count: int
) -> float:
    names, codes = np.unique(np.concatenate([labels, truth]), return_inverse=True)
    rows, scores = np.concatenate([source, target]), []
    for seed in range(SEEDS):
        known = np.where(np.arange(len(rows)) < len(source), codes, np.nan)
        regression = LogisticRegression(C=100, max_iter=500)
        model = SklearnClassifier(regression, classes=np.arange(len(names)), random_state=seed)
        strategy = UncertaintySampling("margin_sampling", random_state=seed)
        for _ in range(count // PEER_ROUND):
            asked = strategy.query(rows, known, model, batch_size=PEER_ROUND)
            known[asked] = codes[asked]
        rest = np.isnan(known)
        scores.append((model.fit(rows, known).predict(rows[rest]) == codes[rest]).mean())
    return float(np.mean(scores))


def setfit(task: Task, truth: np.ndarray, taught: list[int], backbone: str) -> float:
    """On the labels that adaptd asked for, and eight source items of each class."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    prefix = text_prefix(backbone)
    texts = [f"{prefix}{item.content}" for item in task.target]
    examples = [(texts[row], str(truth[row])) for row in taught]
    for name in sorted({item.label for item in task.source}):
        examples += [(f"{prefix}{i.content}", name) for i in task.source if i.label == name][:8]
    data = Dataset.from_dict(dict(zip(("text", "label"), zip(*examples, strict=True), strict=True)))
    model = SetFitModel.from_pretrained(backbone)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(folder, num_iterations=5, save_strategy="no", report_to="none")
        Trainer(model, settings, data).train()
    return float(np.delete(np.array(model.predict(texts)) == truth, taught).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("field", type=Path)
    parser.add_argument("traffic", type=Path)
    parser.add_argument("--setfit", metavar="BACKBONE", help="also train SetFit on the texts")
    add_runs_argument(parser)
    arguments = parser.parse_args()
    tasks = find_tasks(arguments.field, ["*/full"]) + months(arguments.field, arguments.traffic)[2:]
    settings = {"method": "labels", "setfit": arguments.setfit}
    with session(arguments.runs) as service:
        results = run_missing(
            arguments.runs, settings, tasks, lambda task: run_task(service, task, arguments.setfit)
        )
    images = [r for r in results if not r["group"].startswith(("intents", "traffic"))]
    columns = ("before", "accuracy", "margin_50", "margin", "margin_pooled", "setfit", "holds")
    groups = {result["task"]: [result] for result in results} | {"images": images}
    print_table(
        (
            "task",
            "no labels",
            "50",
            "margin, 50",
            "100",
            "with the source",
            "SetFit",
            "interval holds",
        ),
        [
            (name, *(percent(group, key) if key in group[0] else "" for key in columns))
            for name, group in groups.items()
        ],
    )


if __name__ == "__main__":
    main()
