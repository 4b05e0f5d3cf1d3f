"""The methods that train a network, by their names in the catalog."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptd_worker.features.domains import Domains
from adaptd_worker.methods import (
    cdan,
    cdtrans,
    coral,
    cst,
    dann,
    hafn,
    mcc,
    moka_ada,
    safn,
    self_training,
    shot,
    source_only,
)
from adaptd_worker.progress.span import Span
from adaptd_worker.training.fitted import Fitted
from adaptd_worker.training.loop import diverged, run_stages
from adaptd_worker.training.setup import make_domain
from adaptd_worker.training.stage import Stage, Task

STAGES: dict[str, Callable[[Task[Any]], list[Stage[Any]]]] = {
    "source_only": source_only.stages,
    "self_training": self_training.stages,
    "cst": cst.stages,
    "safn": safn.stages,
    "hafn": hafn.stages,
    "moka_ada": moka_ada.stages,
    "cdtrans": cdtrans.stages,
    "dann": dann.stages,
    "cdan": cdan.stages,
    "mcc": mcc.stages,
    "coral": coral.stages,
    "shot": shot.stages,
}


def fit_method(
    method: str, task: Task[Any], domains: Domains, checkpoint: Path, span: Span
) -> Fitted:
    run_stages(STAGES[method](task), checkpoint, span.emit, span.report)
    network, features = task.network, domains.features
    # The task's target lacks the unknown items.
    sides = task.source, make_domain(features.target, domains.target, task.options)
    source, target = (side.as_served(network) for side in sides)
    trained = replace(features, source=source, target=target)
    fitted = Fitted(method, network.head.cpu().eval(), trained, network.tail)
    if not (source.isfinite().all() and fitted.target_logits.isfinite().all()):
        raise diverged("in its last step")
    return fitted
