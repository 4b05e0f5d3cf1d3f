"""What adaptation may look at: frozen features, source labels and class names."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Features:
    """CPU float32 rows, distinct within each domain. There is no field for target labels."""

    source: Tensor  # [n, d]
    labels: Tensor  # [n], positions in `classes`; every class occurs
    target: Tensor  # [m, d]
    classes: list[str]
    names: Tensor | None = None  # [P, K, d]: unit text-tower embeddings of `name_prompts`
