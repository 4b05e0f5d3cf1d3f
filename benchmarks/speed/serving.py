"""`/predict` against LitServe on the same model, one item a request, from 1, 16 and 64 clients."""

import argparse
import http.client
import random
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np

from adaptd.models.manifest import read_manifest
from benchmarks.results import print_table
from benchmarks.speed.plain import default_backbone
from benchmarks.speed.service import free_port, new_service, running
from benchmarks.tasks import Item, read_domain, write_upload

CLIENTS = (1, 16, 64)

Figures = tuple[float, float, float]  # requests a second, median and p99 in milliseconds


def request_for(model: str, item: Item) -> tuple[bytes, dict[str, str]]:
    if isinstance(item.content, str):
        body = {"json": {"model": model, "texts": [item.content]}}
    else:
        body = {"data": {"model": model}, "files": {"file": ("item.jpg", item.content)}}
    request = httpx2.Request("POST", "/predict", **body)
    return request.read(), {"Content-Type": request.headers["content-type"]}


def load(url: str, model: str, items: list[Item], clients: int) -> Figures:
    """Bodies are built beforehand and sent plainly, since client and server share the cores."""
    requests, mine = [request_for(model, item) for item in items], threading.local()

    def send(request: tuple[bytes, dict[str, str]]) -> float:
        if not hasattr(mine, "connection"):
            mine.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        started = time.perf_counter()
        mine.connection.request("POST", "/predict", *request)
        response = mine.connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise RuntimeError(f"{url} answered {response.status}: {answer!r}")
        return 1000 * (time.perf_counter() - started)

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        latencies = list(pool.map(send, requests))
    return len(items) / (time.perf_counter() - started), *np.percentile(
        latencies, [50, 99]
    ).tolist()


def measure(url: str, model: str, items: list[Item], counts: list[int]) -> dict[int, Figures]:
    load(url, model, items[-4:], 2)
    return {n: load(url, model, items[:count], n) for n, count in zip(CLIENTS, counts, strict=True)}


def ten_models_memory(file: Path, backbone: str, item: Item) -> float:
    """The API's memory with ten models loaded over its memory with one."""
    sizes = []
    with new_service() as service:
        for seed in range(10):
            job, _ = service.run_job(file, file, backbone=backbone, seed=seed)
            load(service.url, job.model_id, [item], 1)
            sizes.append(service.process.memory_info().rss)
    return sizes[-1] / sizes[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a zip of class folders, or a CSV")
    parser.add_argument("--backbone", help="the default one unless given")
    parser.add_argument("--precisions", nargs="+", default=["auto"], help="adaptd's")
    parser.add_argument("--litserve", nargs="+", default=["fp32"], choices=["fp32", "bf16"])
    parser.add_argument(
        "--requests", type=int, nargs=3, default=[48, 128, 256], help="for each number of clients"
    )
    parser.add_argument("--memory", action="store_true", help="also weigh ten models against one")
    arguments = parser.parse_args()
    backbone = arguments.backbone or default_backbone(arguments.dataset)
    items = list(read_domain(arguments.dataset))
    random.Random(0).shuffle(items)
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # The classes do not matter here, and two spare the job most of its prompts.
        few = [Item(item.content, f"c{number % 2}") for number, item in enumerate(items[-8:])]
        file = write_upload(few, folder / "items", labelled=True)
        memory = arguments.memory and ten_models_memory(file, backbone, items[0])
        for precision in arguments.precisions:
            with new_service(precision=precision) as service:
                job, _ = service.run_job(file, file, backbone=backbone)
                service.client.export(job.model_id, folder / "model.zip")
                shutil.unpack_archive(folder / "model.zip", folder / "model")
                if read_manifest(folder / "model").companion:
                    raise RuntimeError("The model has a second backbone, which LitServe's lacks.")
                figures = measure(service.url, job.model_id, items, arguments.requests)
                ours[job.hardware.precision] = figures
        for precision in arguments.litserve:
            url = f"http://127.0.0.1:{(port := free_port())}"
            server = ["benchmarks.speed.litserve_server", str(folder / "model"), precision]
            with running(["-m", *server, str(port)], f"{url}/health"):
                theirs[precision] = measure(url, "model", items, arguments.requests)
    print_table(
        ("adaptd", "LitServe", "clients", "requests/s", "× throughput", "× median", "× p99"),
        (
            (mine, other, n, ours[mine][n][0], *np.divide(ours[mine][n], theirs[other][n]).tolist())
            for mine, other, n in product(ours, theirs, CLIENTS)
        ),
    )
    if memory:
        print(f"\nTen models take {memory:.2f} times the memory of one.")


if __name__ == "__main__":
    main()
