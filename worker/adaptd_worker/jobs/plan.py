"""A job's choices, settled before any training."""

from dataclasses import dataclass

from adaptd.catalog.hub import check_allowed
from adaptd.catalog.methods import Depth
from adaptd.catalog.request import JobRequest, resolve_request
from adaptd.config.runtime import Precision, RuntimeSettings
from adaptd.models.backbone import Backbone
from adaptd.models.manifest import Manifest, Preprocessing
from adaptd.models.preprocessing import read_preprocessing
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.auto.tuning import default_blocks
from adaptd_worker.features.language import default_text_backbone
from adaptd_worker.jobs.data import JobData
from adaptd_worker.training.fitted import Fitted


@dataclass(frozen=True)
class Plan:
    request: JobRequest  # with every default filled in
    backbone: Backbone
    preprocessing: Preprocessing
    depth: Depth  # the most that may be trained
    data_hashes: dict[str, str]

    @classmethod
    def settle(
        cls, request: JobRequest, data: JobData, runtime: RuntimeSettings, config: AutoConfig
    ) -> "Plan":
        assert data.source
        request, target = resolve_request(request, data.target.dataset.modality), data.target.items
        name = request.backbone or default_text_backbone(data.source.items, target)
        check_allowed(name, runtime)
        backbone = Backbone.fetch(name, runtime)
        preprocessing = read_preprocessing(name, backbone.folder, backbone.family, request.options)
        depth = request.trainable_blocks
        if depth is None:
            depth = default_blocks(data.source, target, backbone.family, config)
        if depth not in (0, "all"):
            depth = len(backbone.load_tail(preprocessing, depth)) - 1  # no more than it has
        params = request.params | preprocessing.as_params()
        request = request.model_copy(update={"backbone": name, "params": params})
        hashes = {"source": data.source.items.sha256, "target": target.sha256}
        return cls(request, backbone, preprocessing, depth, hashes)

    def manifest_of(self, fitted: Fitted, precision: Precision) -> Manifest:
        depth = self.depth if len(fitted.tail) else 0
        return Manifest(
            backbone=self.backbone.ref,
            preprocessing=self.preprocessing,
            trainable_blocks=depth,
            head=fitted.head.shape,
            labels=fitted.features.classes,
            request=self.request.model_dump(mode="json") | {"trainable_blocks": depth},
            companion=fitted.companion,
            precision=precision,
            data_hashes=self.data_hashes,
        )
