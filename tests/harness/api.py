"""Plain HTTP, with shortcuts for the steps that most tests take."""

import csv
import io

import httpx2

from tests.harness.processes import PATIENCE_SECONDS, wait_until


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status, code):
    """The detail of a problem document with this status and code."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert (problem["status"], problem["code"]) == (status, code), problem
    return problem["detail"]


class Api(httpx2.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False)

    def read(self, path, **params):
        return ok(self.get(path, params=params))

    def upload(self, file, **fields):
        """`file` is (name, bytes). Returns the dataset's id."""
        return ok(self.post("/datasets", files={"file": file}, data=fields), 201)["id"]

    def submit(self, source, target, **request):
        body = {"source": source, "target": target, **request}
        return ok(self.post("/jobs", json=body), 202)["id"]

    def wait(self, job_id, *statuses):
        """The job, once it has one of `statuses` or has ended."""

        def reached():
            job = self.read(f"/jobs/{job_id}")
            return (job["status"] in statuses or job["finished_at"]) and job

        return wait_until(reached, f"{job_id} to be {statuses or 'over'}")

    def adapt(self, source, target, **request):
        job = self.wait(self.submit(source, target, **request))
        assert job["status"] == "succeeded", job
        return job

    def events(self, job_id):
        return self.read(f"/jobs/{job_id}/events")["items"]

    def predictions(self, job_id):
        response = self.get(f"/jobs/{job_id}/predictions")
        assert response.status_code == 200, response.text
        return list(csv.DictReader(io.StringIO(response.text)))
