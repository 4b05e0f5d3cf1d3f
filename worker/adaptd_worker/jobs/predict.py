"""A bulk prediction, from a stored model and dataset to stored results."""

import torch

from adaptd.datasets.stored import StoredDataset
from adaptd.models.backbone import Backbone
from adaptd.models.bundle import read_trained
from adaptd.models.decision import Decision
from adaptd.models.encoder import Encoder
from adaptd.models.frozen import freeze
from adaptd.models.hardware import Hardware, keep_few_kernels
from adaptd.models.manifest import read_manifest
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.features.encoded import Encoded
from adaptd_worker.features.items import Items
from adaptd_worker.jobs.orders import PredictOrder
from adaptd_worker.jobs.prediction_table import PredictionTable
from adaptd_worker.progress.events import Emit
from adaptd_worker.progress.span import Span
from adaptd_worker.training.memory import explaining_out_of_memory


@explaining_out_of_memory()
@torch.no_grad()
def predict(order: PredictOrder, emit: Emit) -> None:
    on_fraction = Span(emit, 0, 1).begin("predict")
    keep_few_kernels()
    manifest, dataset = read_manifest(order.bundle), StoredDataset(order.dataset)
    backbone = Backbone.of_bundle(manifest.backbone, order.bundle, order.options)
    encoder = Encoder(backbone, manifest.preprocessing, Hardware.set_up(order.options))
    tail, head = read_trained(order.bundle, manifest, backbone)
    cache, items = FeatureCache(order.cache, order.options.feature_cache_bytes), Items.of(dataset)
    at_cut = Encoded(encoder, cache, items, manifest.trainable_blocks)
    decided = Decision(head)(at_cut.pooled(on_fraction, freeze(tail, encoder.hardware)))
    PredictionTable.of(dataset, items, manifest.labels, decided).write(order.out)
