"""Variants as values, new outcomes and transcripts of format 2, none of which older code can read."""

import hashlib
import json
import math
import re
from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"

_TOO_OLD = "This toolsoak is older than the database. Upgrade it on this machine, and start it again"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# The one rule of which trials count. Reports, --decide and the other views all read it here. Under --decide, failures
# tend to finish first, so a repetition counts only once all before it have finished, and none counts past the decision.
# A probe is no whole trial, so it never counts.
_COUNTING = """
SELECT cell_id, unbroken_through,
       CASE WHEN probe_step IS NOT NULL THEN 0 WHEN decide IS NULL THEN 2147483647
            ELSE coalesce(decided_at_repetition, unbroken_through) END AS counted_through
FROM (
    SELECT c.id AS cell_id, c.decided_at_repetition, c.probe_step, s.decide, coalesce((
        SELECT min(t.repetition) - 1 FROM trials t WHERE t.cell_id = c.id AND t.state <> 'finished'
    ), 2147483647) AS unbroken_through
    FROM cells c JOIN sweeps s ON s.id = c.sweep_id
) AS runs
"""

_RESULTS = """
SELECT t.id AS trial_id, c.sweep_id, s.name AS sweep_name, t.finished_at,
       c.model, i.model_digest, i.quantization, i.backend, i.server_version,
       c.target, t.worker, t.pool, t.gpu,
       c.scenario, c.scenario_hash, c.variant, t.settings, t.repetition, t.seed,
       t.outcome, t.flags, t.reason, t.grader_version, t.scored, t.passed, t.stuck_in, t.cut_by, t.first_bad_step,
       t.calls, t.seconds, t.prompt_tokens, t.output_tokens,
       t.calls_right, t.context_used, t.generation_seconds, t.attempt AS attempts,
       i.served_model, i.parameters, i.size_bytes, i.memory_bytes, i.vram_bytes,
       s.schedule, s.decide, c.decision, c.id AS cell_id, t.repetition <= k.counted_through AS counted,
       c.variant_hash, t.paraphrase, t.prompt, t.answer,
       s.judge AS sweep_judge, t.judge, t.judge_error, coalesce('rules and ' || t.judge, 'rules only') AS checked_by,
       c.probe_step,
       t.slots
FROM trials t
JOIN cells c ON c.id = t.cell_id
JOIN sweeps s ON s.id = c.sweep_id
JOIN counting k ON k.cell_id = t.cell_id
LEFT JOIN identities i ON i.hash = {identity}
WHERE t.state = 'finished'
"""

_ARGUMENT_ERRORS = """
SELECT r.trial_id, r.sweep_id, r.sweep_name, r.model, r.scenario, r.variant, r.target, r.repetition,
       r.outcome, r.scored, r.counted, w.step, w.tool, w.argument, w.problem, w.expected, w.actual
FROM wrong_arguments w
JOIN results r ON r.trial_id = w.trial_id
WHERE r.probe_step IS NULL
"""


def upgrade() -> None:
    op.add_column("attempts", sa.Column("schema_version", sa.Integer))
    _refuse_old_code("attempts", "coalesce(NEW.schema_version, 0) < 3")
    _store_variants()
    _add_judges()
    op.add_column("trials", sa.Column("server", sa.Text))
    op.add_column("trials", sa.Column("slots", sa.Integer))
    op.add_column("trials", sa.Column("crowded_tokens", sa.Integer))
    _refuse_old_code("cells", "NEW.variant_hash IS NULL")
    _store_what_was_said()
    _record_nights()
    op.add_column("cells", sa.Column("probe_step", sa.Integer))
    _replace_views()  # last, since they show the new columns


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
        sa.Column("server", sa.Text),
        sa.PrimaryKeyConstraint("trial_id", name="pk_unjudged"),
    )
    op.create_index("ix_unjudged_sweep_id", "unjudged", ["sweep_id"])
    op.create_index("ix_unjudged_server", "unjudged", ["server"])


def _store_what_was_said() -> None:
    """From the transcripts that are still there. Wrong arguments are the grader's to find, so `regrade` adds those."""
    arguments = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
    op.add_column("steps", sa.Column("arguments", arguments))
    for name, kind in (("paraphrase", sa.Integer), ("prompt", sa.Text), ("answer", sa.Text)):
        op.add_column("trials", sa.Column(name, kind))
    op.create_table(
        "wrong_arguments",
        sa.Column("trial_id", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        sa.Column("place", sa.Integer),
        sa.Column("step", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("tool", "argument", "problem")),
        *(sa.Column(name, sa.Text) for name in ("expected", "actual")),
        sa.PrimaryKeyConstraint("trial_id", "place", name="pk_wrong_arguments"),
        sa.ForeignKeyConstraint(["trial_id"], ["trials.id"], name="fk_wrong_arguments_trial_id"),
    )
    batch = sa.text("SELECT trial_id, document FROM transcripts WHERE trial_id > :after ORDER BY trial_id LIMIT 500")
    fill_trial = sa.text(
        "UPDATE trials SET paraphrase = :paraphrase, prompt = :prompt, answer = :answer WHERE id = :id"
    )
    fill_step = sa.text("UPDATE steps SET arguments = :arguments WHERE trial_id = :id AND step = :step")
    connection, after = op.get_bind(), 0
    while rows := connection.execute(batch, {"after": after}).all():
        trials, steps = [], []
        for after, document in rows:
            with suppress(ValueError, LookupError, RecursionError):  # one damaged transcript must not stop an upgrade
                said, calls = _read_format_1(json.loads(document))
                trials.append({"id": after, **said})
                steps += [{"id": after, "step": step, "arguments": each} for step, each in enumerate(calls, 1)]
        if trials:
            connection.execute(fill_trial, trials)
        if steps:
            connection.execute(fill_step.bindparams(sa.bindparam("arguments", type_=arguments)), steps)


def _read_format_1(transcript: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    replies = [turn["reply"] for turn in transcript.get("turns", ())]
    drawn = (value + 1 for name, value in transcript.get("values", {}).items() if name.startswith("prompt:"))
    said = {
        "paraphrase": next(drawn, None),
        "prompt": _shortened(transcript.get("prompts", [""])[0], 500) or None,
        "answer": _shortened(replies[-1].get("text", "").strip() if replies else "", 10_000) or None,
    }
    return said, [_storable(call["arguments"]) for reply in replies for call in reply.get("calls", ())]


def _shortened(text: str, most: int) -> Any:
    return _storable(text if len(text) <= most else text[: most - 1] + "…")


def _storable(value: Any) -> Any:
    """Postgres refuses NUL and NaN. This repeats `toolsoak.text`, since a revision must never change with it."""
    if isinstance(value, str):
        return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], value)
    if isinstance(value, dict):
        return {_storable(key): _storable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _record_nights() -> None:
    document = sa.JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
    for name in ("start_error", "obstacle", "history_role"):
        op.add_column("sweeps", sa.Column(name, sa.Text))
    op.execute("UPDATE sweeps SET history_role = 'usual'")  # as they have been until now
    op.add_column("sweeps", sa.Column("missed_runs", sa.Integer, nullable=False, server_default="0"))
    for table in ("sweeps", "schedules"):
        op.add_column(table, sa.Column("accept_removed", sa.Boolean, nullable=False, server_default=sa.false()))
    for name in ("source", "file_edits"):
        op.add_column("schedules", sa.Column(name, document))
    # What was removed before the seven sweeps that a gate looks back on must not fail the first night after an upgrade.
    later = "SELECT count(*) FROM sweeps later WHERE later.name = sweeps.name AND later.id > sweeps.id"
    op.execute(f"UPDATE sweeps SET accept_removed = true WHERE ({later}) >= 7")


def _replace_views() -> None:
    """New columns go last, so that Postgres can replace a view in place, keeping its grants and what is built on it."""
    context = op.get_context()
    sqlite, released = context.dialect.name == "sqlite", context.script.get_revision("0002").module
    day = "date(finished_at)" if sqlite else "CAST(finished_at AT TIME ZONE 'UTC' AS DATE)"
    dated = f"(SELECT {day} AS day, results.* FROM results) AS dated"
    placed = f"({_RESULTS.format(identity=released._LIKELY_IDENTITY)}) AS placed"

    def rates(keys: str, new_keys: str, source: str) -> str:
        figures = "trials, scored, passed, rate, low, high, interval_method, mean_seconds"
        grouped = released._rates(f"{keys}, {new_keys}", source, sqlite)
        return f"SELECT {keys}, {figures}, {new_keys} FROM ({grouped}) AS rates"

    views = {
        "counting": _COUNTING,
        "results": _RESULTS.format(identity="t.identity_hash"),
        "reliability": rates(
            f"sweep_id, sweep_name, cell_id, {released._CELL}, decide, decision", "variant_hash", placed
        ),
        "daily_reliability": rates(
            f"day, {released._CELL}, settings", "variant_hash, grader_version, sweep_judge", dated
        ),
        "step_results": released.STEP_RESULTS.replace("AS right_so_far", "AS right_so_far, s.arguments"),
        "argument_errors": _ARGUMENT_ERRORS,
    }
    for name, query in views.items():
        if sqlite:
            op.execute(f"DROP VIEW IF EXISTS {name}")
        op.execute(f"CREATE {'' if sqlite else 'OR REPLACE '}VIEW {name} AS {query}")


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
