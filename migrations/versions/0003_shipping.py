"""Aliases get a history, models their traffic, jobs their hardware, and webhooks an outbox."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

SEQ = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade():
    op.add_column("jobs", sa.Column("hardware", sa.JSON))
    op.add_column("models", sa.Column("drifted_at", sa.Double))
    _start_histories()
    op.create_table(
        "traffic",
        sa.Column("model_id", sa.Text, nullable=False),
        sa.Column("hour", sa.Integer, nullable=False),
        sa.Column("tally", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("model_id", "hour", name="pk_traffic"),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_traffic_model_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "outbox",
        sa.Column("seq", SEQ, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("seq", name="pk_outbox"),
    )


def _start_histories():
    """Nothing recorded when an alias was set, so its first entry has the time of the upgrade."""
    moves = op.create_table(
        "alias_moves",
        sa.Column("seq", SEQ, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("previous", sa.Text),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("seq", name="pk_alias_moves"),
        sa.ForeignKeyConstraint(
            ["name"], ["aliases.name"], name="fk_alias_moves_name", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_alias_moves_name", "alias_moves", ["name", "seq"])
    aliases = op.get_bind().execute(sa.text("SELECT name, model FROM aliases ORDER BY seq"))
    first = {"action": "set", "at": datetime.now(UTC)}
    op.bulk_insert(moves, [first | dict(alias) for alias in aliases.mappings().all()])
