"""Encoding against plain fp32 PyTorch, ONNX Runtime's dynamic int8 and OpenVINO's default.

Every engine reads the same ready inputs, and the others get them sorted by length in batches.
ONNX Runtime heeds no cap on the instruction set, so compare with it only where none is set.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.export import Dim

from adaptd.catalog.options import InputOptions
from adaptd.config.runtime import RuntimeSettings
from adaptd.models.backbone import Backbone
from adaptd.models.batch import Batch
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import ImagePreprocessing, Preprocessing
from adaptd.models.preprocessing import read_preprocessing
from benchmarks.results import print_table
from benchmarks.speed.plain import BATCH, PlainEncoder, default_backbone
from benchmarks.tasks import read_domain

Engine = Callable[[Sequence[Tensor]], Tensor]
Inputs = dict[str, Tensor]


class Graph(nn.Module):
    def __init__(self, plain: PlainEncoder) -> None:
        super().__init__()
        self.plain = plain

    def forward(self, values: Tensor, mask: Tensor | None = None) -> Tensor:
        if mask is None:
            return self.plain({"pixel_values": values})
        return self.plain({"input_ids": values, "attention_mask": mask})


def as_inputs(items: Sequence[Tensor], rule: Preprocessing) -> Inputs:
    values, mask = Batch.collate(items)
    if isinstance(rule, ImagePreprocessing):
        mean, std = (torch.tensor(each).view(3, 1, 1) for each in (rule.mean, rule.std))
        return {"values": ((values / 255 - mean) / std).contiguous()}
    return {"values": values, "mask": torch.ones_like(values) if mask is None else mask.long()}


def in_batches(run: Callable[[Inputs], object], rule: Preprocessing) -> Engine:
    def engine(items: Sequence[Tensor]) -> Tensor:
        batches = (as_inputs(items[at : at + BATCH], rule) for at in range(0, len(items), BATCH))
        return torch.cat([torch.as_tensor(run(batch)).clone() for batch in batches])

    return engine


def as_arrays(inputs: Inputs) -> dict[str, object]:
    return {name: values.numpy() for name, values in inputs.items()}


def export(graph: Graph, example: Inputs, file: Path) -> None:
    axes = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC} if "mask" in example else {0: Dim.DYNAMIC}
    program = torch.onnx.export(
        graph.eval(),
        tuple(example.values()),
        input_names=list(example),
        dynamic_shapes=[axes] * len(example),
        verbose=False,
    )
    for node in program.model.graph:
        for value in (*node.inputs, *node.outputs):
            # The quantizer transposes some weights, and then trips over their recorded shapes.
            if value is not None and value.is_initializer():
                value.shape = value.type = None
    program.save(file)


def onnx_runtime(file: Path) -> Callable[[Inputs], object]:
    quantized = file.with_name("int8.onnx")
    quantize_dynamic(
        file,
        quantized,
        ["MatMul"],
        per_channel=True,
        reduce_range=not torch.cpu._is_vnni_supported(),
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(quantized, options)
    return lambda inputs: session.run(None, as_arrays(inputs))[0]


def open_vino(file: Path) -> tuple[str, Callable[[Inputs], object]]:
    """With the precision that it chose."""
    sys.modules["openvino_telemetry"] = None  # or importing it reports usage over the network
    import openvino

    config: dict[str, object] = {"INFERENCE_NUM_THREADS": torch.get_num_threads()}
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        config["INFERENCE_PRECISION_HINT"] = "f32"  # its default there, but it overlooks a cap
    model = openvino.Core().compile_model(file, "CPU", config)
    precision = model.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    return precision, lambda inputs: model(as_arrays(inputs))[0]


@torch.no_grad()
def measure(
    engine: Engine, items: list[Tensor], clock: Callable[[], float]
) -> tuple[float, Tensor]:
    engine(items[:2])
    started = clock()
    features = engine(items)
    return len(items) / (clock() - started), features.float()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a zip of class folders, or a CSV")
    parser.add_argument("--backbone", help="the default one unless given")
    parser.add_argument("--every", type=int, default=1, help="use every n-th item")
    parser.add_argument("--precisions", nargs="+", default=["auto"], help="adaptd's")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--alone", action="store_true", help="without ONNX Runtime and OpenVINO")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    name = arguments.backbone or default_backbone(arguments.dataset)
    backbone = Backbone.fetch(name, RuntimeSettings())
    rule = read_preprocessing(name, backbone.folder, backbone.family, InputOptions())
    contents = [item.content for item in read_domain(arguments.dataset)[:: arguments.every]]
    contents = [each.encode() if isinstance(each, str) else each for each in contents]
    results = {}
    for precision in arguments.precisions:
        hardware = Hardware.set_up(RuntimeSettings(device="cpu", precision=precision))
        ours = Encoder(backbone, rule, hardware)
        items = sorted(ours.read(contents), key=len)
        results[f"adaptd {ours.hardware.precision}"] = measure(
            lambda items, ours=ours: torch.stack(ours.run(items, "all", 0)), items, clock
        )
    graph = Graph(PlainEncoder(name, rule.modality))
    plain_rate, exact = measure(in_batches(lambda inputs: graph(**inputs), rule), items, clock)
    results["plain fp32"] = plain_rate, exact
    if not arguments.alone:
        with tempfile.TemporaryDirectory() as folder:
            export(graph, as_inputs([items[0], items[-1]], rule), file := Path(folder, "fp32.onnx"))
            results["ONNX Runtime int8"] = measure(
                in_batches(onnx_runtime(file), rule), items, clock
            )
            precision, run = open_vino(file)
            results[f"OpenVINO {precision}"] = measure(in_batches(run, rule), items, clock)
    rows = []
    for engine, (rate, features) in results.items():
        cosines = torch.cosine_similarity(features, exact)
        rows.append(
            (engine, rate, rate / plain_rate, f"{cosines.mean():.4f}", f"{cosines.min():.4f}")
        )
    print(f"{len(items)} items, with torch at {torch.backends.cpu.get_cpu_capability()}")
    print_table(("engine", "items/s", "× plain", "mean cosine to fp32", "least"), rows)


if __name__ == "__main__":
    main()
