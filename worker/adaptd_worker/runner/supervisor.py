"""One attempt at a job: fetch its inputs, watch its process, and record how it ended."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from adaptd.catalog.request import JobRequest
from adaptd.datasets.text import clean_text
from adaptd.errors import NotFound
from adaptd.schemas.common import Notice
from adaptd.schemas.jobs import LIVE, Job, JobHardware
from adaptd.schemas.report import Drift, Report
from adaptd.store import datasets, garbage, jobs, models, states, teaching
from adaptd.store.backends import Store
from adaptd.store.database import UNAVAILABLE
from adaptd.store.disk import is_disk_full
from adaptd.store.label_check import measured_accuracy
from adaptd.store.objects import StorageError, StorageOutage
from adaptd.store.sweeper import repeating
from adaptd_worker.jobs.orders import Parent, PredictOrder, TrainOrder
from adaptd_worker.progress.events import Checkpointed, LossPoint, Progress, Warned
from adaptd_worker.runner.child import Child, Crashed, Done, Failed, as_failure
from adaptd_worker.runner.lease import TICK_SECONDS, Lease

log = structlog.get_logger(__name__)


class Supervisor:
    def __init__(self, store: Store, attempt: states.Attempt, stopping: threading.Event) -> None:
        self._store, self._attempt, self._stopping = store, attempt, stopping
        self._lease = Lease(store, attempt)
        self._checkpoint_key = f"{states.checkpoint_prefix(attempt.job_id)}/state"

    def run(self) -> None:
        try:
            with repeating(self._lease.tick, TICK_SECONDS):
                self._conclude(self._try())
        except states.Superseded:
            log.info("attempt dropped: the job was cancelled or went to another worker")
            self._discard_late_checkpoint()

    def _try(self) -> Done | Failed | Crashed | None:
        """None if the worker is stopping. Done means that the results are published."""
        try:
            with ExitStack() as stack:
                job = self._retrying(lambda: jobs.get(self._store, self._attempt.job_id))
                order = self._prepare(job, stack)
                ending = self._watch(order)
                if isinstance(ending, Done):
                    self._retrying(self._lease.write)
                    self._publish(job, ending, order.out)
                return ending
        except states.Superseded:
            raise
        except Exception as error:
            log.exception("the attempt was cut short")
            cause = f"the worker could not read or write its data ({type(error).__name__})"
            return as_failure(error) or Crashed(cause)

    def _prepare(self, job: Job, stack: ExitStack) -> TrainOrder | PredictOrder:
        store = self._store
        scratch = stack.enter_context(store.disk.scratch())
        (out := scratch / "out").mkdir()
        cache, options = store.settings.cache / "features", store.settings.runtime

        def dataset(dataset_id: str) -> Path:
            return self._retrying(lambda: stack.enter_context(datasets.folder(store, dataset_id)))

        def bundle(model_id: str) -> Path:
            return self._retrying(lambda: stack.enter_context(models.folder(store, model_id)))

        target = dataset(job.target_id)
        if job.kind == "predict":
            model = job.request["model"]
            measured = self._retrying(lambda: measured_accuracy(store, model))
            return PredictOrder(bundle(model), target, out, cache, options, measured)
        request = JobRequest.model_validate(job.request)
        checkpoint = scratch / "checkpoint"
        if self._attempt.number > 1:
            with suppress(FileNotFoundError):
                self._retrying(lambda: store.objects.get(self._checkpoint_key, checkpoint))
                log.info("resuming from a checkpoint")
        # A job that starts from a model holds only those of its ancestors' datasets that remain.
        held = self._retrying(lambda: jobs.held_datasets(store, job.id))
        sources = [dataset(source) for source in request.source_ids if source in held]
        taught = self._retrying(lambda: teaching.taught(store, request, target))
        parent = None
        if request.model:
            others = held - {request.target, *request.source_ids}
            earlier = self._retrying(lambda: teaching.earlier_labels(store, request, others))
            targets = [(dataset(dataset_id), labels) for dataset_id, labels in earlier.items()]
            parent = Parent(request.model, bundle(request.model), targets)
        return TrainOrder(
            request, sources, target, out, checkpoint, cache, options, taught=taught, parent=parent
        )

    def _watch(self, order: TrainOrder | PredictOrder) -> Done | Failed | Crashed | None:
        limit = self._store.settings.max_job_seconds
        with Child(order, self._store.settings) as child:
            while not self._stopping.is_set():
                if self._lease.lost:
                    raise states.Superseded
                if self._lease.seconds > limit:
                    return Failed(
                        "time_limit",
                        f"The job ran past the limit of {limit:g} s (ADAPTD_MAX_JOB_SECONDS). "
                        "Train fewer steps or blocks, or raise the limit.",
                    )
                match message := child.receive(TICK_SECONDS):
                    case Progress() | LossPoint() | Warned():
                        self._lease.note(message)
                    case Checkpointed() if isinstance(order, TrainOrder):
                        self._save_checkpoint(order.checkpoint)
                    case Done() | Failed() | Crashed():
                        return message
        return None

    def _save_checkpoint(self, checkpoint: Path) -> None:
        try:
            self._store.objects.put(self._checkpoint_key, checkpoint)
            log.info("checkpoint stored")
        except (StorageError, OSError) as error:  # only a retry would miss it
            log.warning("checkpoint not stored", cause=str(error))

    def _publish(self, job: Job, done: Done, out: Path) -> None:
        store, attempt = self._store, self._attempt
        with ExitStack() as stack:
            model = None
            if job.kind == "adapt":
                bundle = (out / "bundle").rename(out.with_name("bundle"))
                model = stack.enter_context(models.staged(store, bundle, job.id, self._retrying))
            stack.enter_context(garbage.staged(store, attempt.results_prefix, out, self._retrying))
            request = done.request or job.request
            hardware, drift = _hardware(out), _drift(out) if job.kind == "predict" else None
            self._retrying(lambda: states.succeed(store, attempt, request, model, hardware, drift))

    def _conclude(self, ending: Done | Failed | Crashed | None) -> None:
        store, attempt = self._store, self._attempt
        if isinstance(ending, Done):
            return
        self._retrying(self._lease.write)
        if isinstance(ending, Failed):
            error = Notice(code=ending.code, message=clean_text(ending.message))
            self._retrying(lambda: states.fail(store, attempt, error))
        # A service manager may signal every process at once, and that is no crash.
        elif ending is None or self._stopping.is_set():
            self._retrying(lambda: states.hand_back(store, attempt))
        else:
            self._retrying(lambda: states.crash(store, attempt, ending.cause))

    def _retrying[Result](self, step: Callable[[], Result]) -> Result:
        """Waits out an outage, rather than throw work away or fail one queued job after another."""
        deadline = time.monotonic() + self._store.settings.storage_outage_seconds
        while True:
            try:
                return step()
            except (*UNAVAILABLE, StorageOutage) as error:
                # Without the database not even a failure could be recorded, so it has no deadline.
                hopeless = is_disk_full(error) or time.monotonic() > deadline
                if self._stopping.is_set() or (hopeless and isinstance(error, StorageOutage)):
                    raise
                log.warning("waiting for a server", cause=str(error).partition("\n")[0])
            if self._lease.lost:
                raise states.Superseded
            time.sleep(1)

    def _discard_late_checkpoint(self) -> None:
        """This attempt may have stored one after the job's end had removed the last."""
        with suppress(NotFound):
            if jobs.get(self._store, self._attempt.job_id).status in LIVE:
                return
        with self._store.database.write() as connection:
            garbage.discard(connection, states.checkpoint_prefix(self._attempt.job_id))


def _hardware(out: Path) -> JobHardware | None:
    file = out / "hardware.json"
    return JobHardware.model_validate_json(file.read_bytes()) if file.exists() else None


def _drift(out: Path) -> Drift | None:
    file = out / "report.json"
    return Report.model_validate_json(file.read_bytes()).drift if file.exists() else None
