"""What must hold whatever went wrong, checked through the API and the storage folder."""

import re

_ONE_ENDING = re.compile(
    r"queued( running queued)*( running (succeeded|failed)|( running)? cancelled)"
)


def everything(api, path):
    page = api.read(path, limit=1000)
    assert page["next"] is None
    return page["items"]


def check_ending(api, job):
    """The job ended once, and has one model if it succeeded and none otherwise."""
    events = everything(api, f"/jobs/{job['id']}/events")
    statuses = [event["status"] for event in events if event["type"] == "status"]
    assert _ONE_ENDING.fullmatch(" ".join(statuses)), (job, statuses)
    assert events[-1].get("status") == job["status"], (job, events[-1])
    assert statuses.count("running") == job["attempt"], (job, statuses)
    models = [model["id"] for model in everything(api, "/models") if model["job_id"] == job["id"]]
    assert models == ([job["model_id"]] if job["status"] == "succeeded" else []), (job, models)


def misplaced_files(stack):
    """Stored folders that nothing owns, and owners without one. For when no job is live."""
    api = stack.api
    owned = {
        f"{kind}/{item['id']}"
        for kind in ("datasets", "models")
        for item in everything(api, f"/{kind}")
    }
    owned |= {
        f"jobs/{job['id']}/{job['attempt']}"
        for job in everything(api, "/jobs")
        if job["status"] == "succeeded"
    }
    stored = {
        "/".join(key.split("/")[: 3 if key.startswith("jobs/") else 2])
        for key in stack.stored_files()
    }
    return owned ^ stored
