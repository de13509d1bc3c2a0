"""Tests from logs: undecided trials, their questions and answers, and shared texts stored once."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _refuse_older_workers()


def _refuse_older_workers() -> None:
    """A worker looks at the schema only as it starts, and would spend a trial's attempts on what it cannot read."""
    context = op.get_context()
    op.execute(f"DROP TRIGGER attempts_refuse_old_code{'' if context.dialect.name == 'sqlite' else ' ON attempts'}")
    released = context.script.get_revision("0003").module
    released._refuse_old_code("attempts", "coalesce(NEW.schema_version, 0) < 4")
