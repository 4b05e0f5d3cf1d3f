"""What the client raises."""

import httpx2

from adaptd.errors import AdaptdError
from adaptd.schemas.jobs import Job


class ServiceError(AdaptdError):
    """The service answered with a problem document."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        if "problem+json" in response.headers.get("content-type", ""):
            problem = response.json()
            super().__init__(problem["detail"], code=problem["code"])
        else:  # a proxy, or another program on that port
            address = response.url.copy_with(userinfo=b"")
            detail = f"{address} answered {self.status} {response.reason_phrase}."
            super().__init__(detail, code="unexpected_answer")


class Unreachable(AdaptdError):
    status = 503
    code = "unreachable"


class JobFailed(AdaptdError):
    """A job that was waited for failed or was cancelled."""

    def __init__(self, job: Job) -> None:
        reason = job.error.message if job.error else f"Job {job.id} was cancelled."
        super().__init__(reason, code=job.error.code if job.error else "cancelled")
        self.job = job
