"""`/predict` against LitServe on the same model, one item a request, from 1, 16 and 64 clients."""

import argparse
import http.client
import random
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np

from benchmarks.results import print_table
from benchmarks.speed.service import free_port, new_service, running
from benchmarks.tasks import Item, read_domain, write_upload

REQUESTS_BY_CLIENTS = {1: 48, 16: 128, 64: 256}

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


def measure(url: str, model: str, items: list[Item]) -> dict[int, Figures]:
    load(url, model, items[-16:], 4)
    return {n: load(url, model, items[:count], n) for n, count in REQUESTS_BY_CLIENTS.items()}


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
    parser.add_argument("--backbone", required=True)
    arguments = parser.parse_args()
    items = list(read_domain(arguments.dataset))
    random.Random(0).shuffle(items)
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        file = write_upload(items[-32:], folder / "items", labelled=True)
        memory = ten_models_memory(file, arguments.backbone, items[0])
        for precision in ("bf16", "fp32"):
            with new_service(precision=precision) as service:
                job, _ = service.run_job(file, file, backbone=arguments.backbone)
                ours[precision] = measure(service.url, job.model_id, items)
                service.client.export(job.model_id, folder / "model.zip")
            shutil.unpack_archive(folder / "model.zip", folder / "model")
            url = f"http://127.0.0.1:{(port := free_port())}"
            server = [
                "benchmarks.speed.litserve_server",
                str(folder / "model"),
                precision,
                str(port),
            ]
            with running(["-m", *server], f"{url}/health"):
                theirs[precision] = measure(url, "model", items)
    print_table(
        ("adaptd", "LitServe", "clients", "requests/s", "× throughput", "× median", "× p99"),
        (
            (mine, other, n, ours[mine][n][0], *np.divide(ours[mine][n], theirs[other][n]).tolist())
            for mine, other in (("bf16", "fp32"), ("bf16", "bf16"), ("fp32", "fp32"))
            for n in REQUESTS_BY_CLIENTS
        ),
    )
    print(f"\nTen models take {memory:.2f} times the memory of one.")


if __name__ == "__main__":
    main()
