"""A cold `self_training` job against a plain fp32 script, and a second job against the first."""

import argparse
import tempfile
import time
from pathlib import Path

import torch
from sklearn.linear_model import LogisticRegression

from adaptd.schemas.jobs import Job
from benchmarks.results import print_table
from benchmarks.speed.plain import PlainEncoder
from benchmarks.speed.service import Service, new_service
from benchmarks.tasks import Item, read_domain, write_upload

BATCH = 8
BARE_BATCHES = 24


def in_batches(items: list[Item]) -> list[list[bytes | str]]:
    return [[item.content for item in items[at : at + BATCH]] for at in range(0, len(items), BATCH)]


def accuracy(predicted: list[str], items: list[Item]) -> float:
    return 100 * sum(p == item.label for p, item in zip(predicted, items, strict=True)) / len(items)


def plain_script(name: str, modality: str, source: list[Item], target: list[Item]) -> list[str]:
    encoder = PlainEncoder(name, modality)
    train, test = (
        torch.cat([encoder.encode(encoder.prepare(batch)) for batch in in_batches(items)]).numpy()
        for items in (source, target)
    )
    head = LogisticRegression(max_iter=200).fit(train, [item.label for item in source])
    return list(head.predict(test))


def bare_rate(name: str, modality: str, items: list[Item], dtype: torch.dtype) -> float:
    """Items a second through the library's model alone, on an even sample of prepared batches."""
    encoder, batches = PlainEncoder(name, modality, dtype), in_batches(items)
    step = max(1, len(batches) // BARE_BATCHES)
    prepared = [encoder.prepare(batch) for batch in batches[step // 2 :: step]]
    encoder.encode(prepared[0])
    started = time.perf_counter()
    count = sum(len(encoder.encode(inputs)) for inputs in prepared)
    return count / (time.perf_counter() - started)


def encoding_seconds(service: Service, job: Job) -> float:
    starts = {event["stage"]: at for at, event in service.events(job, "stage")}
    return starts["control"] - starts["encode"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--backbone", required=True)
    parser.add_argument("--every", type=int, default=1, help="use every n-th item")
    arguments = parser.parse_args()
    name, modality = arguments.backbone, "text" if arguments.source.suffix == ".csv" else "image"
    # Sorted by length, which spares the plain script most of its padding.
    source, target = (
        sorted(read_domain(file)[:: arguments.every], key=lambda item: len(item.content))
        for file in (arguments.source, arguments.target)
    )

    started = time.perf_counter()
    predicted = plain_script(name, modality, source, target)
    plain = time.perf_counter() - started
    print(f"Plain script: {plain:.1f} s, {accuracy(predicted, target):.2f}%", flush=True)

    rows = []
    for precision, dtype in (("bf16", torch.bfloat16), ("fp32", torch.float32)):
        with tempfile.TemporaryDirectory() as folder, new_service(precision=precision) as service:
            files = (
                write_upload(source, Path(folder, "source"), labelled=True),
                write_upload(target, Path(folder, "target"), labelled=False),
            )
            job, first = service.run_job(*files, method="self_training", backbone=name)
            _, second = service.run_job(*files, method="self_training", backbone=name, seed=1)
            rate = (len(source) + len(target)) / encoding_seconds(service, job)
            right = accuracy([row.label for row in service.client.predictions(job.id)], target)
        bare = bare_rate(name, modality, source + target, dtype)
        rows.append((precision, first, plain / first, rate / bare, second / first, right))
    header = ("precision", "seconds", "× plain", "encoding ÷ bare model", "second ÷ first job")
    print_table((*header, "accuracy"), rows)


if __name__ == "__main__":
    main()
