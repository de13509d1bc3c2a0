"""Create the tables. A revision is frozen: it imports nothing of toolsoak."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.JSON().with_variant(JSONB(), "postgresql")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "identities",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=False),
        sa.Column("server_version", sa.Text()),
        sa.Column("served_model", sa.Text(), nullable=False),
        sa.Column("model_digest", sa.Text()),
        sa.Column("quantization", sa.Text()),
        sa.Column("parameters", sa.BigInteger()),
        sa.Column("size_bytes", sa.BigInteger()),
        sa.Column("memory_bytes", sa.BigInteger()),
        sa.Column("vram_bytes", sa.BigInteger()),
        sa.Column("context", sa.BigInteger()),
        sa.Column("supports_tools", sa.Boolean()),
        sa.Column("thinks", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk_identities"),
    )
    op.create_table(
        "scenarios",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("expected_calls", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk_scenarios"),
    )
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("until", sa.Text()),
        sa.Column("spec", JSON, nullable=False),
        sa.Column("scenario_hashes", JSON, nullable=False),
        sa.Column("notify", sa.Boolean(), nullable=False),
        sa.Column("next_due", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_schedules"),
    )
    op.create_table(
        "sweeps",
        sa.Column("id", ID, nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("spec", JSON, nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("decide", sa.Double()),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("server", sa.Text()),
        sa.Column("schedule", sa.Text()),
        sa.Column("due_at", MOMENT),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("expires_at", MOMENT),
        sa.Column("cancelled_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("notified_at", MOMENT),
        sa.Column("served_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="pk_sweeps"),
        sa.UniqueConstraint("schedule", "due_at", name="uq_sweeps_schedule_due_at"),
    )
    op.create_index("ix_sweeps_name_id", "sweeps", ["name", "id"])
    op.create_index(
        "ix_sweeps_open",
        "sweeps",
        ["id"],
        postgresql_where=sa.text("finished_at IS NULL"),
        sqlite_where=sa.text("finished_at IS NULL"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("instance", sa.Text(), nullable=False),
        sa.Column("pool", sa.Text(), nullable=False),
        sa.Column("gpu", sa.Text()),
        sa.Column("gpu_memory_bytes", sa.BigInteger()),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text()),
        sa.Column("models", JSON, nullable=False),
        sa.Column("pulls", sa.Boolean(), nullable=False),
        sa.Column("pull_errors", JSON, nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("loaded_model", sa.Text()),
        sa.Column("problem", sa.Text()),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.Column("stopped_at", MOMENT),
        sa.PrimaryKeyConstraint("name", name="pk_workers"),
    )
    op.create_table(
        "lanes",
        sa.Column("id", ID, nullable=False),
        sa.Column("sweep_id", ID, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("target", sa.Text()),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="fk_lanes_sweep_id"),
        sa.PrimaryKeyConstraint("id", name="pk_lanes"),
    )
    op.create_index("ix_lanes_sweep_id", "lanes", ["sweep_id"])
    op.create_table(
        "cells",
        sa.Column("id", ID, nullable=False),
        sa.Column("sweep_id", ID, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("scenario_hash", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("target", sa.Text()),
        sa.Column("repetitions", sa.Integer(), nullable=False),
        sa.Column("skipped", sa.Text()),
        sa.Column("decision", sa.Text()),
        sa.Column("decided_at_repetition", sa.Integer()),
        sa.Column("lane_id", ID),
        sa.Column("prefix", sa.Integer()),
        sa.Column("seed_origin", sa.Integer()),
        sa.ForeignKeyConstraint(["lane_id"], ["lanes.id"], name="fk_cells_lane_id"),
        sa.ForeignKeyConstraint(["scenario_hash"], ["scenarios.hash"], name="fk_cells_scenario_hash"),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="fk_cells_sweep_id"),
        sa.PrimaryKeyConstraint("id", name="pk_cells"),
    )
    op.create_index("ix_cells_model_scenario", "cells", ["model", "scenario"])
    op.create_index("ix_cells_sweep_id", "cells", ["sweep_id"])
    op.create_table(
        "trials",
        sa.Column("id", ID, nullable=False),
        sa.Column("cell_id", ID, nullable=False),
        sa.Column("repetition", sa.Integer(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("lane_id", ID),
        sa.Column("prefix", sa.Integer()),
        sa.Column("not_before", MOMENT),
        sa.Column("lease_until", MOMENT),
        sa.Column("worker", sa.Text()),
        sa.Column("pool", sa.Text()),
        sa.Column("gpu", sa.Text()),
        sa.Column("finished_at", MOMENT),
        sa.Column("identity_hash", sa.Text()),
        sa.Column("settings", JSON),
        sa.Column("outcome", sa.Text()),
        sa.Column("scored", sa.Boolean()),
        sa.Column("passed", sa.Boolean()),
        sa.Column("flags", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("grader_version", sa.Integer()),
        sa.Column("stuck_in", sa.Text()),
        sa.Column("cut_by", sa.Text()),
        sa.Column("first_bad_step", sa.Integer()),
        sa.Column("calls", sa.Integer()),
        sa.Column("calls_right", sa.Integer()),
        sa.Column("seconds", sa.Double()),
        sa.Column("generation_seconds", sa.Double()),
        sa.Column("prompt_tokens", sa.BigInteger()),
        sa.Column("output_tokens", sa.BigInteger()),
        sa.Column("context_used", sa.BigInteger()),
        sa.CheckConstraint("(state = 'finished') = (outcome IS NOT NULL)", name="ck_trials_outcome"),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'finished', 'cancelled', 'expired', 'unneeded')", name="ck_trials_state"
        ),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name="fk_trials_cell_id"),
        sa.ForeignKeyConstraint(["identity_hash"], ["identities.hash"], name="fk_trials_identity_hash"),
        sa.PrimaryKeyConstraint("id", name="pk_trials"),
        sa.UniqueConstraint("cell_id", "repetition", name="uq_trials_cell_id_repetition"),
    )
    op.create_index(
        "ix_trials_outcome",
        "trials",
        ["outcome", "id"],
        postgresql_where=sa.text("outcome IS NOT NULL"),
        sqlite_where=sa.text("outcome IS NOT NULL"),
    )
    op.create_index(
        "ix_trials_queued",
        "trials",
        ["lane_id", "prefix", "id"],
        postgresql_where=sa.text("state = 'queued'"),
        sqlite_where=sa.text("state = 'queued'"),
    )
    op.create_index(
        "ix_trials_running",
        "trials",
        ["lane_id"],
        postgresql_where=sa.text("state = 'running'"),
        sqlite_where=sa.text("state = 'running'"),
    )
    op.create_table(
        "attempts",
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("ended_at", MOMENT),
        sa.Column("ending", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.ForeignKeyConstraint(["trial_id"], ["trials.id"], name="fk_attempts_trial_id"),
        sa.PrimaryKeyConstraint("trial_id", "attempt", name="pk_attempts"),
    )
    op.create_table(
        "steps",
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("tool_error", sa.Boolean()),
        sa.Column("prompt_tokens", sa.BigInteger()),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["trial_id"], ["trials.id"], name="fk_steps_trial_id"),
        sa.PrimaryKeyConstraint("trial_id", "step", name="pk_steps"),
    )
    op.create_table(
        "transcripts",
        sa.Column("trial_id", ID, nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trial_id"], ["trials.id"], name="fk_transcripts_trial_id"),
        sa.PrimaryKeyConstraint("trial_id", name="pk_transcripts"),
    )
