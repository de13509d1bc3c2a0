"""Variants as values, new outcomes and transcripts of format 2, none of which older code can read."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TOO_OLD = "This toolsoak is older than the database. Upgrade it on this machine, and start it again"


def upgrade() -> None:
    op.add_column("attempts", sa.Column("schema_version", sa.Integer))
    _refuse_old_code("attempts", "coalesce(NEW.schema_version, 0) < 3")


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
