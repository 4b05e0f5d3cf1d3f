"""The Python client: upload, adapt, wait, predict and export, over HTTP."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, sleep
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx2
from pydantic import BaseModel

from adaptd.client.errors import JobFailed, ServiceError, Unreachable
from adaptd.client.uploads import (
    OnBytes,
    ReportingFile,
    StrPath,
    Table,
    as_file,
    folder_name,
    printable,
)
from adaptd.errors import AdaptdError, InvalidInput
from adaptd.schemas.datasets import Dataset
from adaptd.schemas.jobs import Job
from adaptd.schemas.labels import (
    GivenLabel,
    ItemToLabel,
    LabelCheck,
    LabelsChanged,
    LearningCurve,
    Purpose,
)
from adaptd.schemas.models import Alias, AliasMove, Model
from adaptd.schemas.predictions import Prediction, PredictionRow
from adaptd.schemas.predictions_csv import GUARDED_HEADER
from adaptd.schemas.report import Report
from adaptd.schemas.traffic import Period, Traffic

DEFAULT_URL = "http://127.0.0.1:8000"
POLL_SECONDS = 0.25
PREDICT_BATCH = 32
PAGE_SIZE = 200

Extra = Literal["text", "runner_up"]
Labels = Mapping[str, str | None]  # by item id; None takes a label back


class Client:
    """`url` and `api_key` default to ADAPTD_URL and ADAPTD_API_KEY.

    For `patience` seconds a busy service is tried again, and `wait` sits out a restart.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, patience: float = 60
    ) -> None:
        url = url or os.environ.get("ADAPTD_URL") or DEFAULT_URL
        try:
            address = httpx2.URL(url if "://" in url else f"http://{url}")
        except httpx2.InvalidURL as error:
            raise InvalidInput(f"The service's address is not a URL: {error}") from error
        self._patience = patience
        api_key = api_key or os.environ.get("ADAPTD_API_KEY")
        self._http = httpx2.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            # Reading a large upload or exporting a model takes as long as it takes.
            timeout=httpx2.Timeout(None, connect=10),
            # A proxy named in the environment cannot reach this machine's loopback.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def upload(
        self,
        data: StrPath | Table,
        *,
        name: str | None = None,
        text_column: str | None = None,
        label_column: str | None = None,
        id_column: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        exact_labels: bool = False,
        on_progress: OnBytes | None = None,
    ) -> Dataset:
        """Makes a dataset of a folder, a file, a DataFrame or a dict of columns."""
        fields = {
            "name": name or folder_name(data),
            "text_column": text_column,
            "label_column": label_column,
            "id_column": id_column,
            "encoding": encoding,
            "sheet": sheet,
            "exact_labels": "true" if exact_labels else None,
        }
        given = {field: value for field, value in fields.items() if value is not None}
        with as_file(data) as path, ReportingFile(path, on_progress) as file:
            files = {"file": (printable(path.name), file)}
            return self._call(Dataset, "POST", "/datasets", data=given, files=files)

    def datasets(self) -> Iterator[Dataset]:
        return self._list(Dataset, "/datasets", limit=PAGE_SIZE)

    def dataset(self, dataset_id: str) -> Dataset:
        return self._call(Dataset, "GET", _path("datasets", dataset_id))

    def adapt(self, source: str | Sequence[str], target: str, **options: Any) -> Job:
        """Queues a job on dataset ids. `options` are the job request's other fields."""
        request = {"source": source, "target": target, **options}
        return self._call(Job, "POST", "/jobs", json=request)

    def refresh(self, model: str, target: str, **options: Any) -> Job:
        """Queues a job that adapts a model, by id or alias, to a new target."""
        return self._call(Job, "POST", "/jobs", json={"model": model, "target": target, **options})

    def refine(self, job_id: str, name: str | None = None) -> Job:
        """Queues a job that also learns from the labels given to this one's target."""
        return self._call(Job, "POST", _path("jobs", job_id, "refine"), json={"name": name})

    def rename_job(self, job_id: str, name: str) -> Job:
        return self._call(Job, "PATCH", _path("jobs", job_id), json={"name": name})

    def jobs(self) -> Iterator[Job]:
        return self._list(Job, "/jobs", limit=PAGE_SIZE)

    def job(self, job_id: str) -> Job:
        return self._call(Job, "GET", _path("jobs", job_id))

    def wait(self, job_id: str, on_progress: Callable[[Job], None] | None = None) -> Job:
        """Returns the job once it has succeeded, and raises JobFailed if it ends otherwise."""
        job, last_answer = self.job(job_id), monotonic()
        while True:
            if on_progress:
                on_progress(job)
            if job.status == "succeeded":
                return job
            if job.status in ("failed", "cancelled"):
                raise JobFailed(job)
            sleep(POLL_SECONDS)
            try:
                job, last_answer = self.job(job_id), monotonic()
            except AdaptdError as error:
                if error.status < 500 or monotonic() - last_answer > self._patience:
                    raise

    def cancel(self, job_id: str) -> Job:
        return self._call(Job, "POST", _path("jobs", job_id, "cancel"))

    def report(self, job_id: str) -> Report:
        return self._call(Report, "GET", _path("jobs", job_id, "report"))

    def curve(self, job_id: str) -> LearningCurve:
        """Accuracy along the refinements that led to this job."""
        return self._call(LearningCurve, "GET", _path("jobs", job_id, "curve"))

    def predictions(self, job_id: str, *, include: Sequence[Extra] = ()) -> list[PredictionRow]:
        """One row per target item, in upload order."""
        path = _path("jobs", job_id, "predictions")
        return list(self._list(PredictionRow, path, format="json", include=",".join(include)))

    def save_predictions(
        self,
        job_id: str,
        destination: StrPath,
        *,
        exact: bool = False,
        include: Sequence[Extra] = (),
    ) -> int:
        """The same rows as CSV. Returns how many cells got a ' lest a spreadsheet run them."""
        path = _path("jobs", job_id, "predictions")
        return self._save_csv(path, destination, exact=exact, include=",".join(include))

    def sample(
        self, job_id: str, size: int = 50, purpose: Purpose = "measure"
    ) -> list[ItemToLabel]:
        """Target items to label for `check_labels`: random ones, or those that teach most."""
        path = _path("jobs", job_id, "sample")
        return list(self._list(ItemToLabel, path, size=size, purpose=purpose))

    def save_sample(
        self,
        job_id: str,
        destination: StrPath,
        size: int = 50,
        purpose: Purpose = "measure",
        *,
        exact: bool = False,
    ) -> int:
        """The same items as a CSV to fill in, for `import_labels`. Counts guarded cells."""
        path = _path("jobs", job_id, "sample")
        return self._save_csv(path, destination, size=size, purpose=purpose, exact=exact)

    def text(self, dataset_id: str, index: int) -> str:
        """The whole of a text that a sample has cut."""
        with self._send(
            "GET", _path("datasets", dataset_id, "items", str(index), "text")
        ) as answer:
            return answer.read().decode()

    def check_labels(
        self, job_id: str, labels: Labels | None = None, new_classes: Sequence[str] = ()
    ) -> LabelCheck:
        """Adds true labels, by item id, and measures the job on the random ones so far."""
        path = _path("jobs", job_id, "labels")
        return self._call(LabelCheck, "PUT", path, **_labels_request(labels or {}, new_classes))

    def labels(self, dataset_id: str) -> Iterator[GivenLabel]:
        return self._list(GivenLabel, _path("datasets", dataset_id, "labels"), limit=PAGE_SIZE)

    def set_labels(
        self, dataset_id: str, labels: Labels, new_classes: Sequence[str] = ()
    ) -> LabelsChanged:
        path = _path("datasets", dataset_id, "labels")
        return self._call(LabelsChanged, "PUT", path, **_labels_request(labels, new_classes))

    def save_labels(self, dataset_id: str, destination: StrPath, *, exact: bool = False) -> int:
        """Returns how many cells got a ' lest a spreadsheet run them."""
        return self._save_csv(_path("datasets", dataset_id, "labels"), destination, exact=exact)

    def import_labels(
        self,
        dataset_id: str,
        data: StrPath | Table,
        new_classes: Sequence[str] = (),
        encoding: str | None = None,
    ) -> LabelsChanged:
        """Adds those in a file or table with the columns `id` and `label`."""
        fields = {"new_classes": list(new_classes), "encoding": encoding or ""}
        with as_file(data) as path, path.open("rb") as file:
            form = {"data": fields, "files": {"file": (printable(path.name), file)}}
            return self._call(
                LabelsChanged, "POST", _path("datasets", dataset_id, "labels"), **form
            )

    def models(self) -> Iterator[Model]:
        return self._list(Model, "/models", limit=PAGE_SIZE)

    def model(self, model: str) -> Model:
        return self._call(Model, "GET", _path("models", model))

    def rename_model(self, model: str, name: str) -> Model:
        return self._call(Model, "PATCH", _path("models", model), json={"name": name})

    def predict_texts(self, model: str, texts: Iterable[str]) -> list[Prediction]:
        """`model` is an id or an alias. A prediction's id is its text's position, from 1."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        predictions = self._predict(model, texts, _text_request)
        for position, prediction in enumerate(predictions, 1):
            prediction.id = str(position)
        return predictions

    def predict_images(self, model: str, paths: Iterable[StrPath]) -> list[Prediction]:
        """`model` is an id or an alias. A prediction's id is its image's path."""
        paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return self._predict(model, paths, _image_request)

    def predict_dataset(self, model: str, dataset_id: str) -> Job:
        """Queues a job that labels a whole dataset: `wait` for it, then read `predictions`."""
        path = _path("models", model, "predictions")
        return self._call(Job, "POST", path, json={"dataset": dataset_id})

    def traffic(self, model: str, period: Period = "hour", limit: int = 100) -> Traffic:
        """What the model has answered on `/predict`: lately, and in its last `limit` periods."""
        params = {"period": period, "limit": limit}
        return self._call(Traffic, "GET", _path("models", model, "traffic"), params=params)

    def export(
        self, model: str, destination: StrPath, format: Literal["bundle", "onnx"] = "bundle"
    ) -> None:
        self._download(_path("models", model, "export"), Path(destination), format=format)

    def import_model(self, bundle: StrPath, on_progress: OnBytes | None = None) -> Model:
        with ReportingFile(Path(bundle), on_progress) as file:
            return self._call(Model, "POST", "/models", files={"file": ("bundle.zip", file)})

    def aliases(self) -> Iterator[Alias]:
        return self._list(Alias, "/aliases", limit=PAGE_SIZE)

    def set_alias(
        self, name: str, model_id: str, *, force: bool = False, expected: str | None = None
    ) -> Alias:
        """`force` allows another modality or fewer classes. `expected` is its model's id now."""
        request = {"model": model_id, "force": force, "expected": expected}
        return self._call(Alias, "PUT", _path("aliases", name), json=request)

    def rollback(self, name: str, *, force: bool = False, expected: str | None = None) -> Alias:
        """Points the alias at the model before. Each call goes one further back."""
        request = {"force": force, "expected": expected}
        return self._call(Alias, "POST", _path("aliases", name, "rollback"), json=request)

    def alias_history(self, name: str) -> Iterator[AliasMove]:
        """Newest first."""
        return self._list(AliasMove, _path("aliases", name, "history"), limit=PAGE_SIZE)

    def delete(
        self,
        kind: Literal["dataset", "job", "model", "alias"],
        name_or_id: str,
        *,
        expected: str | None = None,
    ) -> None:
        """With `expected`, an alias is deleted only if it names that model."""
        if expected is not None and kind != "alias":
            raise InvalidInput("expected: only an alias can be deleted on a condition.")
        path = _path("aliases" if kind == "alias" else f"{kind}s", name_or_id)
        with self._send("DELETE", path, params={} if expected is None else {"expected": expected}):
            pass

    def _predict(
        self, model: str, items: list[Any], encode: Callable[[str, list[Any]], dict[str, Any]]
    ) -> list[Prediction]:
        predictions: list[Prediction] = []
        for start in range(0, len(items), PREDICT_BATCH):
            request = encode(model, items[start : start + PREDICT_BATCH])
            try:
                answer = self._json("POST", "/predict", **request)
            except ServiceError as error:
                if start:
                    error.detail += f" (In the batch that starts at item {start + 1}.)"
                    error.args = (error.detail,)
                raise
            # An alias may move between two batches: stay with the model that answered first.
            model = answer["model"]
            predictions += map(Prediction.model_validate, answer["predictions"])
        return predictions

    def _save_csv(self, path: str, destination: StrPath, **params: str | int) -> int:
        headers = self._download(path, Path(destination), format="csv", **params)
        return int(headers.get(GUARDED_HEADER, 0))

    def _download(self, path: str, destination: Path, **params: str | int) -> httpx2.Headers:
        """A broken transfer leaves whatever was at `destination` as it was."""
        with (
            tempfile.TemporaryDirectory(dir=destination.parent, prefix=".adaptd-") as scratch,
            self._send("GET", path, params=params) as response,
        ):
            partial = Path(scratch, destination.name)
            with partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(destination)
            return response.headers

    def _list[Answer: BaseModel](
        self, kind: type[Answer], path: str, **params: str | int
    ) -> Iterator[Answer]:
        while True:
            page = self._json("GET", path, params=params)
            yield from map(kind.model_validate, page["items"])
            if page.get("next") is None:
                return
            params["cursor"] = page["next"]

    def _call[Answer: BaseModel](
        self, kind: type[Answer], method: str, path: str, **request: Any
    ) -> Answer:
        return kind.model_validate(self._json(method, path, **request))

    def _json(self, method: str, path: str, **request: Any) -> Any:
        with self._send(method, path, **request) as response:
            response.read()
            if "json" not in response.headers.get("content-type", ""):
                raise ServiceError(response)
            return response.json()

    @contextmanager
    def _send(self, method: str, path: str, **request: Any) -> Iterator[httpx2.Response]:
        """Repeats a request only when the service refused it and said when to come back."""
        deadline = monotonic() + self._patience
        try:
            while True:
                with self._http.stream(method, path, **request) as response:
                    if response.is_success:
                        yield response
                        return
                    response.read()
                pause = response.headers.get("retry-after", "")
                if not pause.isdigit() or monotonic() + int(pause) > deadline:
                    raise ServiceError(response)
                sleep(int(pause))
        except httpx2.TransportError as error:
            address = self._http.base_url.copy_with(userinfo=b"")
            raise Unreachable(f"No answer from adaptd at {address}: {error}") from error


def _path(*segments: str) -> str:
    return "".join(f"/{quote(segment, safe='')}" for segment in segments)


def _labels_request(labels: Labels, new_classes: Sequence[str]) -> dict[str, Any]:
    return {"json": {"labels": dict(labels), "new_classes": list(new_classes)}}


def _text_request(model: str, texts: list[str]) -> dict[str, Any]:
    return {"json": {"model": model, "texts": texts}}


def _image_request(model: str, paths: list[StrPath]) -> dict[str, Any]:
    files = [("file", (printable(path), Path(path).read_bytes())) for path in paths]
    return {"data": {"model": model}, "files": files}
