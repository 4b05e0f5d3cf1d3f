"""An adaptation job, from stored datasets to stored results: plan → fit → assess → write."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from adaptd.catalog.options import TrainingOptions
from adaptd.models.bundle import write_bundle
from adaptd.models.decision import Decision
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware, keep_few_kernels
from adaptd_worker.assessment.judges import Judges
from adaptd_worker.assessment.report import assess
from adaptd_worker.assessment.verdict import CONTROL, Selection
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.auto.tuning import tune_blocks
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.prompts import embed_prompts
from adaptd_worker.jobs.data import JobData
from adaptd_worker.jobs.orders import TrainOrder
from adaptd_worker.jobs.plan import Plan
from adaptd_worker.jobs.prediction_table import PredictionTable
from adaptd_worker.linear.control import Control, fit_control
from adaptd_worker.linear.names import name_prompts
from adaptd_worker.methods.registry import fit_method
from adaptd_worker.progress.events import Emit
from adaptd_worker.progress.span import Span
from adaptd_worker.training.fitted import Fitted
from adaptd_worker.training.memory import explaining_out_of_memory
from adaptd_worker.training.setup import make_task, new_head


@explaining_out_of_memory()
def adapt(order: TrainOrder, emit: Emit) -> dict[str, Any]:
    """Runs the job and returns its request with every default resolved."""
    loading, working = Span(emit, 0, 1).split(1, 99)
    loading.begin("load")
    data = JobData.read(order.sources, order.target)
    plan = Plan.settle(order.request, data, order.options)
    if not (plan.depth and isinstance(plan.request.options, TrainingOptions)):
        keep_few_kernels()
    encoder = Encoder(plan.backbone, plan.preprocessing, Hardware.set_up(order.options))
    for warning in data.warnings(encoder):
        emit(warning)

    encoding, fitting, reporting = working.split(80, 100 if plan.depth else 16, 3)
    cache = FeatureCache(order.cache, order.options.feature_cache_bytes)
    domains = Domains.encode(data.source, data.target, encoder, cache, plan.depth, encoding)
    fitting.begin("control")
    control = fit_control(domains.features, plan.config.control)
    baseline = Fitted.linear(CONTROL, control.model, domains.features)
    if plan.request.method == "auto":
        selection = _fit_auto(plan, domains, control, order.checkpoint, fitting)
    else:
        selection = _fit_requested(plan, domains, control, baseline, order.checkpoint, fitting)

    reporting.begin("report")
    fitted, items, seed = selection.fitted, data.target_items, plan.request.seed
    report = assess(selection, baseline, control, items, data.duplicates, seed)

    manifest = plan.manifest_of(fitted)
    write_bundle(order.out / "bundle", manifest, fitted.tail, fitted.head)
    with torch.no_grad():
        decided = Decision(fitted.head)(fitted.features.target)
    table = PredictionTable.of(
        data.target_dataset, data.target, manifest.labels, decided, baseline.target_labels
    )
    table.write(order.out)
    report.measured = table.measure_against(order.target, manifest.labels)
    (order.out / "report.json").write_text(report.model_dump_json(), encoding="utf-8")
    return manifest.request


def _fit_auto(
    plan: Plan, domains: Domains, control: Control, checkpoint: Path, span: Span
) -> Selection:
    span.begin("choose")
    prompts = name_prompts(domains.features.classes)
    names = embed_prompts(domains.encoder, domains.source.cache, prompts)
    domains = replace(domains, features=replace(domains.features, names=names))
    config, seed = plan.config, plan.request.seed
    tune = partial(tune_blocks, domains, control.model, config.tuning, seed, checkpoint, span)
    return fit_auto(domains.features, control, tune if plan.depth else None, config, seed)


def _fit_requested(
    plan: Plan, domains: Domains, control: Control, baseline: Fitted, checkpoint: Path, span: Span
) -> Selection:
    options, config, seed = plan.request.options, plan.config, plan.request.seed
    assert isinstance(options, TrainingOptions)
    tail = plan.backbone.load_tail(plan.preprocessing, plan.depth)
    task = make_task(tail, new_head(options, control.model, seed), domains, options, seed)
    fitted = fit_method(plan.request.method, task, domains.features, checkpoint, span)
    judges = Judges.of_control(domains.features, control, config.neighbours, config.estimate, seed)
    return Selection.requested(fitted, baseline, judges)
