"""Posting, following, cancelling and deleting jobs."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, format_sse_event

from adaptd.api import submission
from adaptd.api.bodies import describe_body, read_json
from adaptd.api.dependencies import MAX_SEQ, Cursor, Limit, TheJob, TheStore
from adaptd.api.forms import form_on_disk
from adaptd.api.guard import is_form
from adaptd.catalog.request import JobRequest
from adaptd.errors import NotFound
from adaptd.schemas.common import Line, Page
from adaptd.schemas.jobs import LIVE, Event, Job, JobChange, Status
from adaptd.schemas.labels import RefineRequest
from adaptd.schemas.predictions import BulkRequest
from adaptd.store import events, jobs, states
from adaptd.store.backends import Store

router = APIRouter(tags=["jobs"])

IdempotencyKey = Annotated[
    Line | None, Header(description="The same request with the same key gives the same job")
]
_POLL_SECONDS = 0.25
_POLLS_PER_PING = 60
_EVENTS_PER_READ = 1000


@router.post(
    "/jobs",
    status_code=202,
    openapi_extra=describe_body(
        files=submission.DOMAINS, fields=submission.FORM_FIELDS, or_json=JobRequest
    ),
)
async def post_job(
    request: Request, response: Response, store: TheStore, idempotency_key: IdempotencyKey = None
) -> Job:
    if is_form(request.headers.get("content-type", "")):
        async with form_on_disk(request, store) as form:
            job = await run_in_threadpool(submission.submit_form, store, form, idempotency_key)
    else:
        body = await read_json(request, JobRequest)
        job = await run_in_threadpool(submission.submit_request, store, body, idempotency_key)
    return _accepted(job, response)


@router.post("/models/{model}/predictions", status_code=202)
def post_bulk_prediction(
    store: TheStore,
    model: str,
    body: BulkRequest,
    response: Response,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """A worker labels the whole dataset. Read the result at `/jobs/{id}/predictions`."""
    return _accepted(submission.submit_bulk(store, model, body.dataset, idempotency_key), response)


@router.post("/jobs/{job_id}/refine", status_code=202)
def refine_job(
    store: TheStore,
    job_id: str,
    response: Response,
    body: RefineRequest | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """A new job that also learns from the labels given to this one's target."""
    name = body.name if body else None
    return _accepted(submission.submit_refinement(store, job_id, name, idempotency_key), response)


@router.get("/jobs")
def list_jobs(
    store: TheStore, limit: Limit = 100, cursor: Cursor = None, status: Status | None = None
) -> Page[Job]:
    return jobs.page(store, limit, cursor, status)


@router.get("/jobs/{job_id}")
def get_job(store: TheStore, job_id: str) -> Job:
    return jobs.get(store, job_id)


@router.patch("/jobs/{job_id}")
def rename_job(store: TheStore, job: TheJob, body: JobChange) -> Job:
    return jobs.rename(store, job, body.name)


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(store: TheStore, job_id: str) -> None:
    jobs.delete(store, job_id)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(store: TheStore, job: TheJob) -> Job:
    """A job that has already ended is returned as it is."""
    states.cancel(store, job.id)
    return jobs.get(store, job.id)


@router.get(
    "/jobs/{job_id}/events",
    response_model=Page[Event],
    responses={200: {"content": {EventSourceResponse.media_type: {}}}},
)
def list_events(
    request: Request,
    store: TheStore,
    job: TheJob,
    after: Annotated[int, Query(ge=0, le=MAX_SEQ, description="The last `seq` seen")] = 0,
    cursor: Cursor = None,
    limit: Limit = _EVENTS_PER_READ,
    last_event_id: Annotated[int, Header(ge=0, le=MAX_SEQ)] = 0,
) -> Page[Event] | Response:
    """With `Accept: text/event-stream`, a stream that closes when the job has ended."""
    seen = max(after, cursor or 0, last_event_id)
    if EventSourceResponse.media_type in request.headers.get("accept", ""):
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return EventSourceResponse(_stream(store, job.id, seen), headers=headers)
    found = events.after(store, job.id, seen, limit + 1)
    following = str(found[limit - 1].seq) if len(found) > limit else None
    return Page(items=found[:limit], next=following)


async def _stream(store: Store, job_id: str, seen: int) -> AsyncIterator[bytes]:
    polls = 0
    while True:
        try:
            # The status first: a job that had ended by then has all its events in the next read.
            job = await run_in_threadpool(jobs.get, store, job_id)
        except NotFound:
            return
        found = await run_in_threadpool(events.after, store, job_id, seen, _EVENTS_PER_READ)
        for event in found:
            yield format_sse_event(data_str=event.model_dump_json(), id=str(seen := event.seq))
        if len(found) == _EVENTS_PER_READ:
            continue
        if job.status not in LIVE:
            return
        polls += 1
        if polls % _POLLS_PER_PING == 0:
            yield format_sse_event(comment="ping")  # proxies close a silent connection
        await asyncio.sleep(_POLL_SECONDS)


def _accepted(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"/jobs/{job.id}"
    return job
