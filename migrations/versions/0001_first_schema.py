"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def _required(name, kind):
    return sa.Column(name, kind, nullable=False)


def _create(table, *columns, key=("seq",), unique=(), references=None):
    if key == ("seq",):
        columns = (_required("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite")), *columns)
    op.create_table(
        table,
        *columns,
        sa.PrimaryKeyConstraint(*key, name=f"pk_{table}"),
        *(sa.UniqueConstraint(column, name=f"uq_{table}_{column}") for column in unique),
        *(
            sa.ForeignKeyConstraint(
                [column],
                [f"{parent}.id"],
                name=f"fk_{table}_{column}",
                ondelete="CASCADE" if parent == "jobs" else None,
            )
            for column, parent in (references or {}).items()
        ),
    )


def upgrade():
    _create(
        "datasets",
        _required("id", sa.Text),
        _required("name", sa.Text),
        _required("summary", sa.JSON),
        _required("created_at", TIME),
        unique=["id"],
    )
    _create(
        "models",
        _required("id", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("job_id", sa.Text),
        _required("modality", sa.Text),
        _required("labels", sa.JSON),
        _required("backbone", sa.Text),
        sa.Column("method", sa.Text),
        _required("created_at", TIME),
        unique=["id", "job_id"],
    )
    _create(
        "aliases",
        _required("name", sa.Text),
        _required("model", sa.Text),
        unique=["name"],
        references={"model": "models"},
    )
    _create(
        "jobs",
        _required("id", sa.Text),
        _required("kind", sa.Text),
        _required("status", sa.Text),
        _required("request", sa.JSON),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        _required("attempt", sa.Integer),
        _required("crashes", sa.Integer),
        sa.Column("lease_expires", sa.Double),
        _required("stage", sa.Text),
        _required("fraction", sa.Double),
        sa.Column("eta_seconds", sa.Double),
        sa.Column("model_id", sa.Text),
        sa.Column("error", sa.JSON),
        _required("warnings", sa.JSON),
        _required("created_at", TIME),
        sa.Column("started_at", TIME),
        sa.Column("finished_at", TIME),
        sa.Column("run_seconds", sa.Double),
        unique=["id", "idempotency_key"],
    )
    op.create_index("ix_jobs_status", "jobs", ["status", "seq"])
    _create(
        "holds",
        _required("job_id", sa.Text),
        _required("dataset_id", sa.Text),
        sa.Column("model_id", sa.Text),
        key=("job_id", "dataset_id"),
        references={"job_id": "jobs", "dataset_id": "datasets", "model_id": "models"},
    )
    _create(
        "events",
        _required("job_id", sa.Text),
        _required("seq", sa.Integer),
        _required("at", TIME),
        _required("data", sa.JSON),
        key=("job_id", "seq"),
        references={"job_id": "jobs"},
    )
    _create(
        "checked_labels",
        _required("job_id", sa.Text),
        _required("position", sa.Integer),
        _required("label", sa.Text),
        key=("job_id", "position"),
        references={"job_id": "jobs"},
    )
    _create("workers", _required("id", sa.Text), _required("expires", sa.Double), key=("id",))
    _create("garbage", _required("prefix", sa.Text), _required("due", sa.Double))
