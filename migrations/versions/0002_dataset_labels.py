"""Labels move from jobs to their target datasets, and a job has a name of its own."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

jobs = sa.table(
    "jobs", *map(sa.column, ["seq", "id", "name", "target_id"]), sa.column("request", sa.JSON)
)
checked_labels = sa.table("checked_labels", *map(sa.column, ["job_id", "position", "label"]))


def upgrade():
    _name_jobs_and_targets()
    labels = op.create_table(
        "labels",
        sa.Column("dataset_id", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("sampled", sa.Boolean, nullable=False),
        sa.Column("by_job", sa.JSON),
        sa.PrimaryKeyConstraint("dataset_id", "position", name="pk_labels"),
    )
    op.bulk_insert(labels, _labels_by_dataset())
    op.drop_table("checked_labels")


def _name_jobs_and_targets():
    op.add_column("jobs", sa.Column("name", sa.Text))
    op.add_column("jobs", sa.Column("target_id", sa.Text))
    op.create_index("ix_jobs_target_id", "jobs", ["target_id"])
    request = jobs.c.request
    target = sa.func.coalesce(request["target"].as_string(), request["dataset"].as_string())
    op.execute(jobs.update().values(name=request["name"].as_string(), target_id=target))


def _labels_by_dataset():
    """Where jobs disagree about an item, the newest job's label leads, and all are kept."""
    query = (
        sa.select(jobs.c.target_id, checked_labels)
        .join_from(checked_labels, jobs, checked_labels.c.job_id == jobs.c.id)
        .order_by(jobs.c.seq)
    )
    items = defaultdict(dict)
    for dataset_id, job_id, position, label in op.get_bind().execute(query):
        items[dataset_id, position][job_id] = label
    return [
        {
            "dataset_id": dataset_id,
            "position": position,
            "label": list(by_job.values())[-1],
            "sampled": True,
            "by_job": by_job,
        }
        for (dataset_id, position), by_job in items.items()
    ]
