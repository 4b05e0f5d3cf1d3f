"""A job from stored datasets to stored results: encode → control → adapt → report → bundle."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import torch

from adaptd.catalog.hub import check_allowed
from adaptd.catalog.methods import Depth
from adaptd.catalog.options import TrainingOptions
from adaptd.catalog.request import JobRequest, resolve_request
from adaptd.datasets.stored import StoredDataset
from adaptd.errors import TrainingFailed
from adaptd.models.backbone import Backbone
from adaptd.models.bundle import read_trained, write_bundle
from adaptd.models.frozen import freeze
from adaptd.models.hardware import Hardware, keep_few_kernels
from adaptd.models.manifest import Manifest, Preprocessing, read_manifest
from adaptd.models.parts import Segment
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.assessment.control import fit_control
from adaptd_worker.assessment.names import name_prompts
from adaptd_worker.assessment.report import assess
from adaptd_worker.fitting import linear_head, make_task, outcome_of, stages_of
from adaptd_worker.job_data import JobData
from adaptd_worker.methods.auto import choose, prefer_tuned
from adaptd_worker.orders import Emit, PredictOrder, TrainOrder
from adaptd_worker.predictions import Predictions
from adaptd_worker.progress import Span
from adaptd_worker.training.class_names import embed_prompts
from adaptd_worker.training.encoding import Encoded, Encoder
from adaptd_worker.training.feature_cache import FeatureCache
from adaptd_worker.training.items import Items
from adaptd_worker.training.language import default_text_backbone
from adaptd_worker.training.loop import run_stages
from adaptd_worker.tuning import Tuning, default_blocks


@contextmanager
def _explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        known = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if known or "can't allocate memory" in str(error):
            raise TrainingFailed(
                "Out of memory. Lower trainable_blocks, params.image_size or params.max_tokens "
                "or, with a named method, params.batch_size.",
                code="out_of_memory",
            ) from error
        raise


@_explaining_out_of_memory()
def train(order: TrainOrder, emit: Emit) -> JobRequest:
    """Runs the job and returns its request with every default resolved."""
    data = JobData.read(order.sources, order.target)
    request = resolve_request(order.request, data.target_dataset.modality)
    options, depth, seed = request.options, request.trainable_blocks, request.seed
    loading, working = Span(emit, 0, 1).split(1, 99)

    loading.begin("load")
    if not (depth and isinstance(options, TrainingOptions)):
        keep_few_kernels()
    request.backbone = request.backbone or default_text_backbone(data.source.items, data.target)
    check_allowed(request.backbone, order.options)
    backbone = Backbone.fetch(request.backbone, order.options)
    preprocessing = read_preprocessing(request.backbone, backbone.folder, backbone.family, options)
    encoder = _encoder(backbone, preprocessing, order)
    if depth is None:
        depth = default_blocks(data, backbone.family)
    tail, depth = _trainable_tail(encoder, depth)
    for warning in data.warnings(encoder):
        emit(warning)

    encoding, adapting, reporting = working.split(80, 100 if depth else 16, 3)
    features = data.encode(encoder, depth, encoding)
    adapting.begin("control")
    control = fit_control(features)
    adapting.begin("choose")
    features = replace(features, names=embed_prompts(encoder, name_prompts(features.classes)))
    # A job that names a method is judged by what `auto` finds.
    choice, outcome = choose(features, control, seed), None

    source, target = (Encoded(encoder, i, depth) for i in (data.source.items, data.target))
    if isinstance(options, TrainingOptions):
        task = make_task(tail, source, target, features, control.model, options, seed)
        run_stages(stages_of(request.method, task), order.checkpoint, emit, adapting.report)
        reporting.begin("report")
        outcome = outcome_of(request.method, task)
        head, logits = task.network.head, outcome.target_logits
    else:
        if depth:
            tuning = Tuning(tail, source, target, features, control.model, seed)
            tune = partial(tuning.run, order.checkpoint, emit, adapting)
            choice = prefer_tuned(choice, control, tune, seed)
        if not choice.is_tuned:
            tail, depth = Segment(), 0
        reporting.begin("report")
        head, logits = linear_head(choice.model), choice.target_logits
    request.trainable_blocks = depth
    request.params |= preprocessing.as_params()

    assessment = assess(
        features, control, choice, outcome, data.target_items, data.duplicates, seed
    )
    head.temperature.fill_(assessment.temperature)
    manifest = Manifest(
        backbone=backbone.ref,
        preprocessing=preprocessing,
        trainable_blocks=depth,
        head=head.shape,
        labels=features.classes,
        request=request.model_dump(mode="json"),
        data_hashes={"source": data.source.items.sha256, "target": data.target.sha256},
    )
    write_bundle(order.out / "bundle", manifest, tail, head)

    probabilities = (logits / assessment.temperature).softmax(1)
    control_logits = control.model.logits(features.target)
    predictions = Predictions.of(
        data.target_dataset, data.target, features.classes, probabilities, control_logits
    )
    predictions.write(order.out)
    measured = predictions.measure_against(order.target, features.classes)
    report = assessment.report.model_copy(update={"measured": measured})
    (order.out / "report.json").write_text(report.model_dump_json(), encoding="utf-8")
    return request


@_explaining_out_of_memory()
@torch.no_grad()
def predict(order: PredictOrder, emit: Emit) -> None:
    report = Span(emit, 0, 1).begin("predict")
    keep_few_kernels()
    manifest, dataset = read_manifest(order.bundle), StoredDataset(order.dataset)
    backbone = Backbone.of_bundle(manifest.backbone, order.bundle, order.options)
    encoder, items = _encoder(backbone, manifest.preprocessing, order), Items.of(dataset)
    tail, head = read_trained(order.bundle, manifest, backbone)
    at_cut = Encoded(encoder, items, manifest.trainable_blocks)
    probabilities = head.probabilities(at_cut.pooled(freeze(tail, encoder.hardware), report))
    Predictions.of(dataset, items, manifest.labels, probabilities).write(order.out)


def _encoder(
    backbone: Backbone, preprocessing: Preprocessing, order: TrainOrder | PredictOrder
) -> Encoder:
    cache = FeatureCache(order.cache, order.options.feature_cache_bytes)
    return Encoder(backbone, preprocessing, Hardware.set_up(order.options), cache)


def _trainable_tail(encoder: Encoder, depth: Depth) -> tuple[Segment, Depth]:
    """The parts to train, and the depth with no more blocks than the backbone has."""
    tail = encoder.backbone.load_tail(encoder.preprocessing, depth)
    return tail, depth if depth in (0, "all") else len(tail) - 1
