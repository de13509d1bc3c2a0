"""The one schema, for Postgres and SQLite. Users query the views, so these tables are free to change."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text, UniqueConstraint
from sqlalchemy.dialects.postgresql import JSONB


class Moment(sa.TypeDecorator[datetime]):
    """Always in UTC, because SQLite drops offsets."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


Id = sa.BigInteger().with_variant(Integer, "sqlite")
Json = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

scenarios = Table(
    "scenarios",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("document", Text, nullable=False),
    Column("expected_calls", Integer, nullable=False),
    Column("shared", Text),  # the hashes in `texts` that the document names, parted by spaces
    Column("pruned", Boolean, nullable=False, server_default=sa.false()),  # the document is only an outline
)

# See store/texts.py.
texts = Table(
    "texts",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("previous", Text),
    Column("text", Text, nullable=False),
)

variants = Table(
    "variants",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("definition", Text, nullable=False),  # JSON, in the format of a variant's file
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("until", Text),
    Column("spec", Json, nullable=False),
    Column("scenario_hashes", Json, nullable=False),
    Column("notify", Boolean, nullable=False),
    Column("next_due", Moment, nullable=False),
    Column("accept_removed", Boolean, nullable=False, server_default=sa.false()),  # for its next sweep
    Column("source", Json),  # the sweep file and the options that it was read from
    Column("file_edits", Json),  # how its files differed from its copy, when they were last read
)

sweeps = Table(
    "sweeps",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text),
    Column("spec", Json, nullable=False),
    Column("seed", sa.BigInteger, nullable=False),
    Column("decide", Double),  # the rate that its stop rule holds results against; null if every trial runs
    Column("priority", Integer, nullable=False),
    Column("server", Text),  # set by `run`; workers take only the sweeps without one
    Column("schedule", Text),
    Column("due_at", Moment),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("cancelled_at", Moment),
    Column("finished_at", Moment),
    Column("notified_at", Moment),
    Column("served_at", Moment),  # roughly when a worker last took one of its trials; waiting counts from here
    Column("judge", Text),  # the model that reads its passes
    Column("judge_server", Text),  # null is the server of whoever runs the trials
    Column("start_error", Text),  # why it could not start; such a sweep has no cells
    Column("obstacle", Text),  # what kept the workers from it, when last they looked
    Column("blocked_since", Moment),  # since when it has had an obstacle
    Column("history_role", Text),  # see HistoryRole; null until it has been judged
    Column("missed_runs", Integer, nullable=False, server_default="0"),  # due times just before it that had no sweep
    Column("accept_removed", Boolean, nullable=False, server_default=sa.false()),  # it lacks earlier cells on purpose
    Column("kind", Text, nullable=False, server_default="grid"),  # see SweepKind
    Column("stop_rule", Json),  # a search's Search; of a grid, only whether its verdict is `overall`
    UniqueConstraint("schedule", "due_at"),
    Index(None, "name", "id"),
    _partial_index("ix_sweeps_open", "id", where="finished_at IS NULL"),
)

# A lane is a sweep's trials of one model on one target. Claims choose among lanes, which are few.
lanes = Table(
    "lanes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("sweep_id", ForeignKey("sweeps.id"), nullable=False, index=True),
    Column("model", Text, nullable=False),  # the canonical name
    Column("target", Text),
)

cells = Table(
    "cells",
    metadata,
    Column("id", Id, primary_key=True),
    Column("sweep_id", ForeignKey("sweeps.id"), nullable=False, index=True),
    Column("model", Text, nullable=False),
    Column("scenario", Text, nullable=False),
    Column("scenario_hash", ForeignKey("scenarios.hash"), nullable=False),
    Column("variant", Text, nullable=False),
    Column("target", Text),
    Column("repetitions", Integer, nullable=False),
    Column("skipped", Text),  # why the variant changes nothing here; such a cell has no trials
    Column("decision", Text),  # `above` or `below`, once --decide has stopped the cell
    Column("decided_at_repetition", Integer),  # later repetitions are outside the cell's statistics
    Column("lane_id", ForeignKey("lanes.id")),
    Column("prefix", Integer),  # equal for cells whose prompts start alike, which the server's cache rewards
    Column("seed_origin", Integer),  # where its repetitions' seeds start
    Column("variant_hash", ForeignKey("variants.hash")),  # a trigger refuses a cell without one
    Column("probe_step", Integer),  # the one step that its trials ask for, from 1; null for whole trials
    Column("weight", Double, nullable=False, server_default="1"),  # this and `tags` are no part of the scenario's hash
    Column("tags", Text),  # comma-separated
    Index(None, "model", "scenario"),
)

identities = Table(
    "identities",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("backend", Text, nullable=False),
    Column("server_version", Text),
    Column("served_model", Text, nullable=False),
    Column("model_digest", Text),
    Column("quantization", Text),
    Column("parameters", sa.BigInteger),
    Column("size_bytes", sa.BigInteger),
    Column("memory_bytes", sa.BigInteger),
    Column("vram_bytes", sa.BigInteger),
    Column("context", sa.BigInteger),
    Column("supports_tools", Boolean),
    Column("thinks", Boolean, nullable=False),
)

trials = Table(
    "trials",
    metadata,
    Column("id", Id, primary_key=True),
    Column("cell_id", ForeignKey("cells.id"), nullable=False),
    Column("repetition", Integer, nullable=False),  # from 1
    Column("seed", sa.BigInteger, nullable=False),
    Column("state", Text, nullable=False),
    Column("attempt", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),  # the attempts that count against its retries
    Column("crowded_tokens", Integer),  # its output when it was put back to be run alone
    Column("lane_id", Id),  # this and `prefix` repeat the cell's, so that one index gives the claim's order
    Column("prefix", Integer),
    Column("judge_state", Text),  # queued or running while a finished trial waits for its sweep's judge
    Column("judge_attempt", Integer, nullable=False, server_default="0"),
    Column("not_before", Moment),
    Column("lease_until", Moment),
    Column("worker", Text),
    Column("pool", Text),
    Column("gpu", Text),
    Column("server", Text),  # tells inference servers apart, across hosts
    Column("finished_at", Moment),  # this and all the columns below are the result, which a retry clears
    Column("identity_hash", ForeignKey("identities.hash")),
    Column("settings", Json),
    Column("outcome", Text),
    Column("scored", Boolean),
    Column("passed", Boolean),
    Column("flags", Text),  # comma-separated, so that LIKE finds one on both databases
    Column("reason", Text),
    Column("grader_version", Integer),
    Column("stuck_in", Text),
    Column("cut_by", Text),
    Column("first_bad_step", Integer),
    Column("calls", Integer),
    Column("calls_right", Integer),
    Column("seconds", Double),
    Column("generation_seconds", Double),  # from each reply's first token to its end
    Column("prompt_tokens", sa.BigInteger),  # summed over the replies
    Column("output_tokens", sa.BigInteger),
    Column("context_used", sa.BigInteger),  # the prompt's tokens where it first went wrong, else at the end
    Column("judge", Text),  # the identity of the judge that read it; null is not judged
    Column("judge_error", Text),  # why the sweep's judge could not
    Column("slots", Integer),  # the most trials that were on the server at once, with this one
    Column("paraphrase", Integer),  # from 1
    Column("prompt", Text),  # this and `answer` are cut short, and outlive the transcript
    Column("answer", Text),
    Column("decided_by", Text),  # null is the rules
    Column("unwanted_writes", Integer),  # null is not known
    UniqueConstraint("cell_id", "repetition"),
    sa.CheckConstraint("state IN ('queued', 'running', 'finished', 'cancelled', 'expired', 'unneeded')", "state"),
    sa.CheckConstraint("(state = 'finished') = (outcome IS NOT NULL)", "outcome"),
    _partial_index("ix_trials_queued", "lane_id", "prefix", "id", where="state = 'queued'"),
    _partial_index("ix_trials_running", "lane_id", where="state = 'running'"),
    _partial_index("ix_trials_judge_queued", "lane_id", "prefix", "id", where="judge_state = 'queued'"),
    _partial_index("ix_trials_judge_running", "lane_id", where="judge_state = 'running'"),
    _partial_index("ix_trials_outcome", "outcome", "id", where="outcome IS NOT NULL"),
)

transcripts = Table(
    "transcripts",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("document", Text, nullable=False),
    Column("shared", Text),  # as in `scenarios`
)

questions = Table(
    "questions",
    metadata,
    Column("id", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("kind", "text", "request", "reference", "actual", "if_wrong")),
    Column("trial_id", ForeignKey("trials.id"), nullable=False),  # the first that raised it
)

# Every answer that was given and not taken back. A person's latest counts, else a judge's latest.
answers = Table(
    "answers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("question_id", ForeignKey("questions.id"), nullable=False, index=True),
    Column("is_right", Boolean, nullable=False),
    Column("judge", Text),  # its identity; null is a person
    Column("sweep_judge", Text),  # a judge's answer counts only in the sweeps whose `judge` is this
    Column("given_at", Moment, nullable=False),
    sqlite_autoincrement=True,  # so that undoing twice cannot take back someone else's answer
)

# The questions that a trial's verdict depends on.
trial_questions = Table(
    "trial_questions",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("question_id", ForeignKey("questions.id"), primary_key=True, index=True),
    Column("is_open", Boolean, nullable=False),  # the trial is undecided, and this one has no answer
)

# The passes that `review --passes` drew.
sampled_passes = Table(
    "sampled_passes",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("question_id", ForeignKey("questions.id"), nullable=False),
)

# What a judge replied to each prompt, so that it gets none twice.
judge_replies = Table(
    "judge_replies",
    metadata,
    Column("judge", Text, primary_key=True),  # its identity
    Column("prompt_key", Text, primary_key=True),
    Column("yes", Boolean, nullable=False),
)

steps = Table(
    "steps",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("step", Integer, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("tool_error", Boolean),
    Column("prompt_tokens", sa.BigInteger),
    Column("seconds", Double, nullable=False),
    Column("arguments", Json),
)

wrong_arguments = Table(
    "wrong_arguments",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("step", Integer, nullable=False),
    Column("tool", Text, nullable=False),
    Column("argument", Text, nullable=False),
    Column("problem", Text, nullable=False),
    Column("expected", Text),
    Column("actual", Text),
)

attempts = Table(
    "attempts",
    metadata,
    Column("trial_id", ForeignKey("trials.id"), primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("worker", Text, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("ended_at", Moment),
    Column("ending", Text),
    Column("detail", Text),
    Column("schema_version", Integer),  # of the code that claimed it; a trigger refuses code that is too old
)

# What --slots auto has found.
best_slots = Table(
    "best_slots",
    metadata,
    Column("server", Text, primary_key=True),  # as in `trials`
    Column("model", Text, primary_key=True),  # the server's own name
    Column("slots", Integer, nullable=False),
    Column("found_at", Moment, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("instance", Text, nullable=False),  # which process holds the name
    Column("pool", Text, nullable=False),
    Column("gpu", Text),
    Column("gpu_memory_bytes", sa.BigInteger),
    Column("server", Text, nullable=False),
    Column("backend", Text),
    Column("models", Json, nullable=False),  # every name under which a sweep can ask it for a model
    Column("pulls", Boolean, nullable=False),
    Column("pull_errors", Json, nullable=False),  # why --pull failed, by model
    Column("slots", Integer, nullable=False),
    Column("loaded_model", Text),
    Column("problem", Text),  # why it is not claiming
    Column("seen_at", Moment, nullable=False),
    Column("stopped_at", Moment),
)


# A view, and the one rule of which trials count: a finished one whose repetition is at most `counted_through`.
# `unbroken_through` ends the run of finished repetitions from the first. The migration that made it has its SQL.
counting = sa.table(
    "counting", *(sa.column(name, Integer) for name in ("cell_id", "unbroken_through", "counted_through"))
)
