"""A cold default job against a plain fp32 script, and a second job against the first.

Where the job trains blocks, the script trains the same ones, for as many epochs on whole texts.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from adaptd.schemas.jobs import Job
from adaptd_worker.auto.config import TuningConfig
from benchmarks.results import print_table
from benchmarks.speed.plain import BATCH, PlainEncoder, default_backbone
from benchmarks.speed.service import Service, new_service
from benchmarks.tasks import Item, read_domain, write_upload


def in_batches(items: list[Item], size: int = BATCH) -> list[list[Item]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def accuracy(predicted: list[str], items: list[Item]) -> float:
    return 100 * sum(p == item.label for p, item in zip(predicted, items, strict=True)) / len(items)


def prepared(encoder: PlainEncoder, batch: list[Item]) -> dict[str, torch.Tensor]:
    return encoder.prepare([item.content for item in batch])


def features(encoder: PlainEncoder, items: list[Item]) -> torch.Tensor:
    return torch.cat([encoder.encode(prepared(encoder, batch)) for batch in in_batches(items)])


def plain_frozen(encoder: PlainEncoder, source: list[Item], target: list[Item]) -> list[str]:
    head = LogisticRegression(max_iter=200)
    head.fit(features(encoder, source).numpy(), [item.label for item in source])
    return list(head.predict(features(encoder, target).numpy()))


def plain_tuned(
    encoder: PlainEncoder, source: list[Item], target: list[Item], blocks: int
) -> list[str]:
    config, classes = TuningConfig(), sorted({item.label for item in source})
    tail = encoder.requires_grad_(False).blocks[-blocks:].requires_grad_(True)
    head = torch.nn.Linear(encoder.width, len(classes))
    rate = config.learning_rate * config.backbone_rate
    optimizer = torch.optim.AdamW([*tail.parameters(), *head.parameters()], rate)
    batches = in_batches(source, config.batch_size)
    steps = min(len(batches), config.most_items_an_epoch // config.batch_size)
    for epoch in range(config.epochs):
        for batch in random.Random(epoch).sample(batches, steps):
            labels = torch.tensor([classes.index(item.label) for item in batch])
            F.cross_entropy(head(encoder(prepared(encoder, batch))), labels).backward()
            optimizer.step()
            optimizer.zero_grad()
    with torch.no_grad():
        return [classes[label] for label in head(features(encoder, target)).argmax(1)]


def stage_starts(service: Service, job: Job) -> dict[str, float]:
    return {event["stage"]: at for at, event in reversed(service.events(job, "stage"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--backbone", help="the default one unless given")
    parser.add_argument("--every", type=int, default=1, help="use every n-th item")
    parser.add_argument("--blocks", type=int, help="to train, as a larger default job would")
    parser.add_argument("--precisions", nargs="+", default=["auto"], help="adaptd's")
    arguments = parser.parse_args()
    name = arguments.backbone or default_backbone(arguments.source)
    modality = "text" if arguments.source.suffix == ".csv" else "image"
    # Sorted by length, which spares the plain script most of its padding.
    source, target = (
        sorted(read_domain(file)[:: arguments.every], key=lambda item: len(item.content))
        for file in (arguments.source, arguments.target)
    )

    jobs, request = [], {"backbone": name, "trainable_blocks": arguments.blocks}
    for precision in arguments.precisions:
        with tempfile.TemporaryDirectory() as folder, new_service(precision=precision) as service:
            files = (
                write_upload(source, Path(folder, "source"), labelled=True),
                write_upload(target, Path(folder, "target"), labelled=False),
            )
            job, first = service.run_job(*files, **request)
            _, second = service.run_job(*files, **request)
            starts = stage_starts(service, job)
            right = accuracy([row.label for row in service.client.predictions(job.id)], target)
        encoding = starts["control"] - starts["encode"]
        jobs.append((f"adaptd {job.hardware.precision}", first, encoding, second / first, right))

    blocks = (arguments.blocks or TuningConfig().blocks) if "tune" in starts else 0
    started = time.perf_counter()
    encoder = PlainEncoder(name, modality)
    if blocks:
        predicted = plain_tuned(encoder, source, target, blocks)
    else:
        predicted = plain_frozen(encoder, source, target)
    plain = time.perf_counter() - started
    print(f"{len(source)} → {len(target)} items, {blocks} blocks trained")
    print_table(
        ("", "seconds", "× plain", "seconds encoding", "second ÷ first job", "accuracy"),
        [
            ("plain fp32", plain, 1.0, "", "", accuracy(predicted, target)),
            *((who, seconds, plain / seconds, *rest) for who, seconds, *rest in jobs),
        ],
    )


if __name__ == "__main__":
    main()
