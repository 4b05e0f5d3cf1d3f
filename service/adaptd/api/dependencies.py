"""Arguments that many handlers take."""

from typing import Annotated

from fastapi import Depends, Query, Request

from adaptd.schemas.jobs import Job
from adaptd.store import jobs
from adaptd.store.backends import Store

MAX_SEQ = 2**31 - 1


async def _store(request: Request) -> Store:
    return request.app.state.store


TheStore = Annotated[Store, Depends(_store)]


def _job(store: TheStore, job_id: str) -> Job:
    return jobs.get(store, job_id)


TheJob = Annotated[Job, Depends(_job)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[int | None, Query(ge=0, le=MAX_SEQ, description="The last page's `next`")]
