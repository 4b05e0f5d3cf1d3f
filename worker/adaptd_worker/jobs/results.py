"""The files that a job leaves, beside its predictions."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from adaptd.catalog.request import JobRequest
from adaptd.models.bundle import write_bundle
from adaptd.models.hardware import Hardware
from adaptd.models.manifest import DecisionShape, Manifest
from adaptd.schemas.reference import Reference
from adaptd.schemas.report import Report
from adaptd_worker.assessment.summary import Summary, fingerprints
from adaptd_worker.assessment.typicality import remember_target
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.jobs.data import JobData
from adaptd_worker.jobs.lesson import Finished
from adaptd_worker.jobs.untaught import Untaught

# What a job says of its own inputs. The rest of a request tells how its model was fitted.
_OWN_FIELDS = {"source", "target", "model", "refines", "name", "learn_from_target_labels"}


def write_model(
    folder: Path,
    untaught: Untaught,
    finished: Finished,
    report: Report,
    request: JobRequest,
    data: JobData,
    config: AutoConfig,
) -> Manifest:
    model, features = finished.model, untaught.features
    decision, start = model.decision, features.manifest
    assert decision.novelty is not None
    shape = DecisionShape(
        head_classes=len(untaught.model.classes),
        trust=decision.trust,
        novelty=decision.novelty.shape,
        is_taught=decision.correction is not None,
    )
    reference = Reference(
        tally=remember_target(model, config.unknown),
        known_accuracy=model.known_accuracy,
        untaught_accuracy=untaught.model.known_accuracy,
        source_class_mix=report.source_class_mix,
        shift=report.shift,
        is_adapted=report.verdict == "adapted",
        taught=report.taught,
        class_mix=report.class_mix,
    )
    manifest = start.model_copy(
        update={
            "head": decision.head.shape,
            "labels": model.classes,
            "precision": features.encoder.hardware.precision,
            "decision": shape,
            "reference": reference,
            "request": start.request | request.model_dump(mode="json", include=_OWN_FIELDS),
            "auto_config": asdict(config),
            "data_hashes": start.data_hashes | {"target": data.target.items.sha256},
        }
    )
    summary = Summary.of(
        untaught.source, model, untaught.trained_on, fingerprints(finished.digests)
    )
    write_bundle(folder, manifest, features.tail, decision, vars(summary))
    for subfolder in manifest.backbones:  # an imported model's, which the hub may not have
        if features.bundle != folder and (features.bundle / subfolder).is_dir():
            shutil.copytree(features.bundle / subfolder, folder / subfolder)
    return manifest


def write_report(folder: Path, report: Report) -> None:
    (folder / "report.json").write_text(report.model_dump_json(), encoding="utf-8")


def write_hardware(folder: Path, hardware: Hardware) -> None:
    used = {"device": hardware.device.type, "precision": hardware.precision}
    (folder / "hardware.json").write_text(json.dumps(used), encoding="utf-8")
