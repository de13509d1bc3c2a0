"""Variants as values, new outcomes and transcripts of format 2, none of which older code can read."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TOO_OLD = "This toolsoak is older than the database. Upgrade it on this machine, and start it again"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("schema_version", sa.Integer))
    _refuse_old_code("attempts", "coalesce(NEW.schema_version, 0) < 3")
    _store_variants()
    _add_judges()
    _refuse_old_code("cells", "NEW.variant_hash IS NULL")


def _store_variants() -> None:
    """Until now every variant was built in, and its name listed its parts."""
    variants = op.create_table(
        "variants",
        sa.Column("hash", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("definition", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk_variants"),
    )
    op.execute("ALTER TABLE cells ADD variant_hash TEXT CONSTRAINT fk_cells_variant_hash REFERENCES variants (hash)")
    for name in op.get_bind().scalars(sa.text("SELECT DISTINCT variant FROM cells")).all():
        parts = [] if name == "baseline" else name.split("+")
        definition = json.dumps({"name": name, "with": parts}, sort_keys=True)
        digest = hashlib.sha256(definition.encode()).hexdigest()[:16]
        op.execute(variants.insert().values(hash=digest, name=name, definition=definition))
    op.execute("UPDATE cells SET variant_hash = (SELECT hash FROM variants WHERE name = cells.variant)")


def _add_judges() -> None:
    for table, column in (
        ("sweeps", "judge"),
        ("sweeps", "judge_server"),
        ("trials", "judge"),
        ("trials", "judge_error"),
    ):
        op.add_column(table, sa.Column(column, sa.Text))
    identifier = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "unjudged",
        sa.Column("trial_id", identifier, sa.ForeignKey("trials.id", name="fk_unjudged_trial_id"), nullable=False),
        sa.Column("sweep_id", identifier, sa.ForeignKey("sweeps.id", name="fk_unjudged_sweep_id"), nullable=False),
        sa.Column("due", sa.DateTime(timezone=True), nullable=False),
        sa.Column("tries", sa.Integer, nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("trial_id", name="pk_unjudged"),
    )
    op.create_index("ix_unjudged_sweep_id", "unjudged", ["sweep_id"])


def _refuse_old_code(table: str, condition: str) -> None:
    """A worker looks at the schema only as it starts, and would spend a trial's attempts on what it cannot read."""
    trigger = f"CREATE TRIGGER {table}_refuse_old_code BEFORE INSERT ON {table} FOR EACH ROW WHEN ({condition})"
    if op.get_context().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN SELECT RAISE(ABORT, '{_TOO_OLD}'); END")
        return
    # An old worker takes this code for an outage, so it logs the message and waits.
    op.execute(
        "CREATE OR REPLACE FUNCTION refuse_old_code() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_TOO_OLD}' USING ERRCODE = '58000'; END $$"
    )
    op.execute(f"{trigger} EXECUTE FUNCTION refuse_old_code()")
