"""An adaptation job, from datasets to results: plan → fit → teach → assess → write."""

from dataclasses import replace
from functools import partial
from typing import Any

from adaptd.catalog.options import TrainingOptions
from adaptd.models.encoder import Encoder
from adaptd.models.hardware import Hardware, keep_few_kernels
from adaptd_worker.assessment.answers import Answers
from adaptd_worker.assessment.baseline import Baseline
from adaptd_worker.assessment.calibrated import Calibrated
from adaptd_worker.assessment.comparison import compare
from adaptd_worker.assessment.report import assess
from adaptd_worker.assessment.selection import Selection
from adaptd_worker.assessment.source import origin_of, with_control
from adaptd_worker.assessment.summary import fingerprints
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.selection import fit_auto
from adaptd_worker.auto.tuning import tune_blocks
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.domains import Domains
from adaptd_worker.features.feature_map import FeatureMap
from adaptd_worker.features.prompts import embed_prompts
from adaptd_worker.features.second_view import second_view
from adaptd_worker.jobs import results
from adaptd_worker.jobs.data import JobData
from adaptd_worker.jobs.lesson import teach
from adaptd_worker.jobs.orders import TrainOrder
from adaptd_worker.jobs.plan import Plan
from adaptd_worker.jobs.prediction_table import PredictionTable
from adaptd_worker.jobs.stored_model import StoredModel
from adaptd_worker.jobs.untaught import Untaught, can_inherit, inherit
from adaptd_worker.linear.control import fit_control
from adaptd_worker.linear.names import name_prompts
from adaptd_worker.methods.registry import fit_method
from adaptd_worker.progress.events import Emit
from adaptd_worker.progress.span import Span
from adaptd_worker.training.memory import explaining_out_of_memory
from adaptd_worker.training.setup import make_task, new_head


@explaining_out_of_memory()
def adapt(order: TrainOrder, emit: Emit) -> dict[str, Any]:
    """Runs the job and returns its request with every default resolved."""
    loading, of_parent, fitting, teaching, reporting = Span(emit, 0, 1).split(
        1, 100 if order.parent else 0, 96, 1, 2
    )
    loading.begin("load")
    if order.request.method == "auto" or order.request.trainable_blocks == 0:
        keep_few_kernels()
    data, config = JobData.read(order.sources, order.target), AutoConfig()
    cache, target = FeatureCache(order.cache, order.options.feature_cache_bytes), data.target
    parent = order.parent and StoredModel.run(
        order.parent.bundle, target, cache, order.options, of_parent
    )
    if parent and can_inherit(parent, order, data):
        untaught = _inherit(parent, order, data, config, fitting)
    else:
        untaught = _fit(order, data, cache, config, fitting)

    earlier_targets = order.parent.earlier_targets if order.parent else []
    finished = teach(untaught, target, order.taught, earlier_targets, config, teaching)

    reporting.begin("report")
    model, origin = finished.model, untaught.origin.with_labels(len(finished.digests))
    answers = Answers(target, model.classes, finished.shown)
    held_out = replace(answers, decided=finished.held_out)
    report = assess(answers, model.pooled, model.known_accuracy, origin, data.duplicates)
    table = PredictionTable(answers, finished.to_label)
    table.add("held_out_", held_out, untaught.trained_on)
    table.add_labels("control_label", origin.control_labels)
    if order.parent and parent:
        report.comparison = compare(
            answers,
            parent.answers,
            report.estimated_accuracy,
            order.parent.id,
            has_new_labels=not parent.has_learned_from(finished.digests),
        )
        table.add("parent_", parent.answers, parent.learned_from)

    manifest = results.write_model(
        order.out / "bundle", untaught, finished, report, order.request, data, config
    )
    table.write(order.out)
    report.measured = table.measure_against(order.target)
    results.write_report(order.out, report)
    results.write_hardware(order.out, untaught.features.encoder.hardware)
    return manifest.request


def _fit(
    order: TrainOrder, data: JobData, cache: FeatureCache, config: AutoConfig, span: Span
) -> Untaught:
    assert data.source
    plan, seed = Plan.settle(order.request, data, order.options, config), order.request.seed
    hardware = Hardware.set_up(order.options)
    if plan.depth == "all":  # its training would never see an int8 feature
        hardware = hardware.in_float()
    encoder = Encoder(plan.backbone, plan.preprocessing, hardware)
    for warning in data.warnings(encoder):
        span.emit(warning)

    encoding, checking, adapting = span.split(80, 10, 100 if plan.depth else 6)
    domains = Domains.encode(data.source, data.target.items, encoder, cache, plan.depth, encoding)
    checking.begin("control")
    names = embed_prompts(encoder, cache, name_prompts(data.source.classes))
    domains = replace(domains, features=replace(domains.features, names=names))
    ask_second = partial(second_view, domains, order.options, checking)
    baseline = Baseline.establish(domains.features, ask_second, config, seed)

    adapting.begin("choose")
    control, options = baseline.control.model, plan.request.options
    if isinstance(options, TrainingOptions):
        tail = plan.backbone.load_tail(plan.preprocessing, plan.depth)
        known = domains.with_target(baseline.unknown.known_rows)
        task = make_task(tail, new_head(options, control, seed), known, options, seed)
        fitted = fit_method(plan.request.method, task, domains, order.checkpoint, adapting)
        selection = Selection.requested(fitted, baseline)
    else:
        tune = partial(
            tune_blocks, domains, control, config.tuning, seed, order.checkpoint, adapting
        )
        selection = fit_auto(baseline, tune if plan.depth else None)

    fitted, bundle = selection.fitted, order.out / "bundle"
    manifest = plan.manifest_of(fitted, encoder.hardware.precision)
    return Untaught(
        Calibrated.of(selection, baseline),
        FeatureMap(bundle, manifest, encoder, fitted.tail, cache, order.options),
        fitted.features,
        fingerprints(data.source.items.digests),
        origin_of(selection, baseline, seed),
    )


def _inherit(
    parent: StoredModel, order: TrainOrder, data: JobData, config: AutoConfig, span: Span
) -> Untaught:
    """The source, if it still exists, serves only to compare the model with the control."""
    adapting, encoding = span.split(1, 1)
    adapting.begin("choose")
    untaught = inherit(parent, order, data, config)
    if data.source is None:
        return untaught
    encoder, cache = parent.features.encoder, parent.features.cache
    frozen = Domains.encode(data.source, data.target.items, encoder, cache, 0, encoding).features
    origin = with_control(untaught.origin, frozen, fit_control(frozen, config.control))
    return replace(untaught, origin=origin)
