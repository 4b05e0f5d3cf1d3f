"""The schema. Any change here needs a revision in migrations/versions."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class UtcTime(TypeDecorator[datetime]):
    """SQLite returns naive times, and Postgres those of the session's zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


def _seq() -> Column[int]:
    """Creation order, and the cursor of lists."""
    return Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _job_id() -> Column[str]:
    return Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


# SQLite can only alter a constraint that has a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)

datasets = Table(
    "datasets",
    metadata,
    _seq(),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("created_at", UtcTime, nullable=False),
)

models = Table(
    "models",
    metadata,
    _seq(),
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("job_id", Text, unique=True),  # no foreign key: a model outlives its job
    Column("modality", Text, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("backbone", Text, nullable=False),
    Column("method", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("drifted_at", Double),  # when its traffic last showed drift; null once that is over
)

aliases = Table(
    "aliases",
    metadata,
    _seq(),
    Column("name", Text, nullable=False, unique=True),
    Column("model", ForeignKey("models.id"), nullable=False),
)

alias_moves = Table(
    "alias_moves",
    metadata,
    _seq(),
    Column("name", ForeignKey("aliases.name", ondelete="CASCADE"), nullable=False),
    Column("action", Text, nullable=False),
    Column("model", Text, nullable=False),  # no foreign key: the history outlives a model
    Column("previous", Text),
    Column("at", UtcTime, nullable=False),
    Index("ix_alias_moves_name", "name", "seq"),
)

traffic = Table(
    "traffic",
    metadata,
    Column("model_id", ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    Column("hour", Integer, primary_key=True),  # since 1970
    Column("tally", JSON, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    _seq(),
    Column("id", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("idempotency_key", Text, unique=True),
    Column("fingerprint", Text),
    Column("attempt", Integer, nullable=False, default=0),
    Column("crashes", Integer, nullable=False, default=0),
    Column("lease_expires", Double),  # by the database's clock
    Column("stage", Text, nullable=False, default="queued"),
    Column("fraction", Double, nullable=False, default=0),
    Column("eta_seconds", Double),
    Column("model_id", Text),
    Column("error", JSON(none_as_null=True)),
    Column("warnings", JSON, nullable=False, default=list),
    Column("created_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    Column("finished_at", UtcTime),
    Column("run_seconds", Double),
    Column("name", Text),
    Column("target_id", Text),  # no foreign key: a job outlives its target
    Column("hardware", JSON(none_as_null=True)),
    Index("ix_jobs_status", "status", "seq"),
    Index("ix_jobs_target_id", "target_id"),
)

# What live jobs need. The foreign keys settle a race between posting a job and deleting its input.
holds = Table(
    "holds",
    metadata,
    _job_id(),
    Column("dataset_id", ForeignKey("datasets.id"), primary_key=True),
    Column("model_id", ForeignKey("models.id")),
)

events = Table(
    "events",
    metadata,
    _job_id(),
    Column("seq", Integer, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("data", JSON, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    # No foreign key: they go on measuring the jobs on a dataset that has been deleted.
    Column("dataset_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    # Until revision 0002 each job had a random sample and labels of its own.
    Column("sampled", Boolean, nullable=False, default=False),  # it came from such a sample
    Column("by_job", JSON(none_as_null=True)),  # those labels, until it is labelled again
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires", Double, nullable=False),
)

garbage = Table(
    "garbage",
    metadata,
    _seq(),
    Column("prefix", Text, nullable=False),
    Column("due", Double, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    _seq(),
    Column("id", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),
    Column("due", Double, nullable=False),  # by the database's clock
)
