"""A shipped model's estimated accuracy on a new batch, beside NannyML's CBPE.

On the hard grid a model is adapted to half of the target, and the batch is the other half. On the
traffic it is adapted to the first month. CBPE is given the same model's probabilities, and a
labelled reference: a quarter of the source, which the model was not trained on.
"""

import argparse
import os
import random
from pathlib import Path

import pandas as pd

from benchmarks.results import Result, by_group, percent, print_table, run_missing
from benchmarks.session import Session, session
from benchmarks.tasks import Item, Task, add_runs_argument, hard_grid, months

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"


def run_task(service: Session, task: Task, adapted_to: list[Item] | None) -> Result:
    source, target = (
        random.Random(0).sample(each, len(each)) for each in (task.source, task.target)
    )
    reference, training = source[::4], [item for row, item in enumerate(source) if row % 4]
    seen, batch = (adapted_to, target) if adapted_to else (target[::2], target[1::2])
    model = service.adapt(training, seen).model_id
    bulk = service.wait(service.client.predict_dataset(model, service.upload(batch)))
    accuracy = service.right(bulk, batch).mean()
    estimate = service.client.report(bulk.id).estimated_accuracy
    known = frame(service, model, service.upload(reference))
    known["truth"] = [item.label for item in reference]
    result = {
        "accuracy": accuracy,
        "error": abs(estimate.value - accuracy),
        "holds": bool(estimate.low <= accuracy <= estimate.high),
        "cbpe_error": abs(cbpe(known, frame(service, model, bulk.target_id)) - accuracy),
    }
    service.clear()
    return result


def frame(service: Session, model: str, dataset: str) -> pd.DataFrame:
    answers = service.stored_model(model, dataset).answers
    probabilities = answers.decided.probabilities[answers.target.rows].double().numpy()
    table = pd.DataFrame(probabilities, columns=answers.classes)
    return table.assign(predicted=table.idxmax(axis=1))


def cbpe(reference: pd.DataFrame, batch: pd.DataFrame) -> float:
    import nannyml

    classes = list(batch.columns.drop("predicted"))
    scores, kind = {name: name for name in classes}, "classification_multiclass"
    if len(classes) == 2:
        scores, kind = classes[1], "classification_binary"
        reference, batch = (
            table.assign(
                **{
                    name: (table[name] == classes[1]).astype(int)
                    for name in table.columns.intersection(["predicted", "truth"])
                }
            )
            for table in (reference, batch)
        )
    estimator = nannyml.CBPE(
        metrics=["accuracy"],
        y_pred="predicted",
        y_pred_proba=scores,
        y_true="truth",
        problem_type=kind,
        chunk_number=1,
    )
    estimates = estimator.fit(reference).estimate(batch).filter(period="analysis").to_df()
    return float(estimates["accuracy", "value"].iloc[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("field", type=Path)
    parser.add_argument("traffic", type=Path)
    add_runs_argument(parser)
    arguments = parser.parse_args()
    first, *later = months(arguments.field, arguments.traffic)
    with session(arguments.runs) as service:
        results = run_missing(
            arguments.runs,
            {"method": "shipped"},
            hard_grid(arguments.field) + later,
            lambda task: run_task(service, task, first.target if task in later else None),
        )
    print_table(
        ("batches", "count", "adaptd is off by", "its interval holds", "CBPE is off by"),
        [
            (name, len(group), *(percent(group, key) for key in ("error", "holds", "cbpe_error")))
            for name, group in by_group(results).items()
        ],
    )


if __name__ == "__main__":
    main()
