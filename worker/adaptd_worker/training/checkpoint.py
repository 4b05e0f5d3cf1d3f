"""Training state between two epochs, as one safetensors file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor, nn, tensor

from adaptd_worker.training.stage import Stage


@dataclass(frozen=True)
class Checkpoint:
    stage: int
    next_epoch: int
    tensors: dict[str, Tensor]

    @classmethod
    def read(cls, path: Path) -> "Checkpoint | None":
        if not path.is_file():
            return None
        tensors = load_file(path)
        stage, next_epoch = tensors.pop("position").tolist()
        return cls(stage, next_epoch, tensors)

    def restore(self, stage: Stage[Any]) -> None:
        _modules(stage).load_state_dict(self._under("modules/"))
        for number, optimizer in enumerate(stage.optimizers):
            state: dict[int, dict[str, Tensor]] = {}
            for key, value in self._under(f"optimizer/{number}/").items():
                parameter, name = key.split("/")
                state.setdefault(int(parameter), {})[name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
            # Fused steps walk memory in order, so state must be laid out like its parameter.
            for weights, values in optimizer.state.items():
                for name, value in values.items():
                    if value.shape == weights.shape:
                        values[name] = weights.detach().clone().copy_(value)

    def _under(self, prefix: str) -> dict[str, Tensor]:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}


def write_checkpoint(path: Path, stage: Stage[Any], stage_number: int, next_epoch: int) -> None:
    tensors = {f"modules/{name}": value for name, value in _modules(stage).state_dict().items()}
    for number, optimizer in enumerate(stage.optimizers):
        for parameter, values in optimizer.state_dict()["state"].items():
            for name, value in values.items():
                tensors[f"optimizer/{number}/{parameter}/{name}"] = value
    tensors["position"] = tensor([stage_number, next_epoch])
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    save_file(
        {name: value.cpu().contiguous().clone() for name, value in tensors.items()}, unfinished
    )
    unfinished.replace(path)


def _modules(stage: Stage[Any]) -> nn.Module:
    return nn.ModuleDict({"network": stage.task.network, "stage": stage})
