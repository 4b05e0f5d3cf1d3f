"""An exported linear model behind LitServe with batching on: the baseline for `/predict`."""

import sys
from pathlib import Path
from typing import Any

import litserve
import torch
from fastapi import Request
from safetensors.torch import load_file

from adaptd.models.decision import Decision
from adaptd.models.head import Head
from adaptd.models.manifest import TRAINED_WEIGHTS, read_manifest
from benchmarks.speed.plain import PlainEncoder


class Api(litserve.LitAPI):
    def __init__(self, bundle: Path, precision: str) -> None:
        super().__init__(max_batch_size=8, batch_timeout=0.002)
        self._bundle, self._precision = bundle, precision

    def setup(self, device: str) -> None:
        self._manifest = manifest = read_manifest(self._bundle)
        dtype = torch.bfloat16 if self._precision == "bf16" else torch.float32
        self._encoder = PlainEncoder(manifest.backbone.name, manifest.modality, dtype)
        self._head = Head(manifest.head, len(manifest.labels))
        weights = load_file(self._bundle / TRAINED_WEIGHTS)
        self._head.load_state_dict(
            {name: weights[f"head.{name}"] for name in self._head.state_dict()}
        )

    def decode_request(self, request: Request) -> bytes | str:
        return request["texts"][0] if "texts" in request else request["file"].file.read()

    def batch(self, inputs: list[bytes | str]) -> list[bytes | str]:
        return inputs

    @torch.inference_mode()
    def predict(self, contents: list[bytes | str]) -> list[list[float]]:
        pooled = self._encoder.encode(self._encoder.prepare(contents))
        return Decision(self._head)(pooled).probabilities.tolist()

    def encode_response(self, row: list[float]) -> dict[str, Any]:
        probabilities = dict(zip(self._manifest.labels, row, strict=True))
        label = max(probabilities, key=probabilities.__getitem__)
        return {"predictions": [{"label": label, "probabilities": probabilities}]}


if __name__ == "__main__":
    bundle, precision, port = sys.argv[1:]
    server = litserve.LitServer(Api(Path(bundle), precision), accelerator="cpu", timeout=300)
    server.run("127.0.0.1", port, log_level="warning", generate_client_file=False)
