"""A bulk prediction, from a model and a dataset to results: predict → assess → write."""

from adaptd.datasets.stored import StoredDataset
from adaptd.measurement.drift import confidence_scale, drift, known_accuracy, unseen_lift
from adaptd.models.hardware import keep_few_kernels
from adaptd.schemas.report import Drift, Duplicates
from adaptd_worker.assessment.answers import Target
from adaptd_worker.assessment.report import Origin, assess
from adaptd_worker.auto.config import AutoConfig
from adaptd_worker.features.cache import FeatureCache
from adaptd_worker.jobs import results
from adaptd_worker.jobs.lesson import rank_items
from adaptd_worker.jobs.orders import PredictOrder
from adaptd_worker.jobs.prediction_table import PredictionTable
from adaptd_worker.jobs.stored_model import StoredModel
from adaptd_worker.progress.events import Emit
from adaptd_worker.progress.span import Span
from adaptd_worker.training.memory import explaining_out_of_memory


@explaining_out_of_memory()
def predict(order: PredictOrder, emit: Emit) -> None:
    predicting, reporting = Span(emit, 0, 1).split(97, 3)
    predicting.begin("predict")
    keep_few_kernels()
    target = Target.of(StoredDataset(order.dataset))
    cache = FeatureCache(order.cache, order.options.feature_cache_bytes)
    model = StoredModel.run(order.bundle, target, cache, order.options, predicting)

    reporting.begin("report")
    answers = model.answers
    table = PredictionTable(answers, rank_items(model.pooled, answers.decided, AutoConfig()))
    table.add("held_out_", answers, model.learned_from)
    table.write(order.out)
    results.write_hardware(order.out, model.features.encoder.hardware)
    if reference := model.manifest.reference:
        change = drift(answers.tally, reference)
        findings = [_describe(change)]
        if order.measured:
            findings.append("Random labels on the model's own target have corrected the estimate.")
        origin = Origin(
            reference.is_adapted,
            findings,
            reference.source_class_mix,
            reference.shift,
            taught=reference.taught,
            is_measured=order.measured is not None,
        )
        accuracy = known_accuracy(answers.tally, reference, change, order.measured)
        scale = confidence_scale(reference, order.measured)
        lift = unseen_lift(answers.tally, reference, change)
        duplicates = Duplicates(within_target=target.repeated)
        report = assess(answers, model.pooled, accuracy, origin, duplicates, scale, lift)
        report.drift, report.measured = change, table.measure_against(order.dataset)
        results.write_report(order.out, report)


def _describe(change: Drift) -> str:
    return {
        "none": "These items are like those that the model was adapted to.",
        "class_mix": f"Drift is {change.level}: the same kinds of item come in other shares.",
        "content": f"Drift is {change.level}: at least {change.content_change:.0%} of the items "
        "are of kinds that the model was not adapted to.",
    }[change.cause]
