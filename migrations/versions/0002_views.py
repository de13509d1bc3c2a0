"""The views that users query. Their names and columns are public: a later revision may add to them, never remove."""

from alembic import op

revision = "0002"
down_revision = "0001"

Z = 1.959963984540054

RESULTS = """
SELECT t.id AS trial_id, c.sweep_id, s.name AS sweep_name, t.finished_at,
       c.model, i.model_digest, i.quantization, i.backend, i.server_version,
       c.target, t.worker, t.pool, t.gpu,
       c.scenario, c.scenario_hash, c.variant, t.settings, t.repetition, t.seed,
       t.outcome, t.flags, t.reason, t.grader_version, t.scored, t.passed, t.stuck_in, t.cut_by, t.first_bad_step,
       t.calls, t.seconds, t.prompt_tokens, t.output_tokens,
       t.calls_right, t.context_used, t.generation_seconds, t.attempt AS attempts,
       i.served_model, i.parameters, i.size_bytes, i.memory_bytes, i.vram_bytes,
       s.schedule, s.decide, c.decision, c.id AS cell_id,
       CASE WHEN s.decide IS NULL THEN TRUE
            WHEN c.decided_at_repetition IS NOT NULL THEN t.repetition <= c.decided_at_repetition
            ELSE NOT EXISTS (
                SELECT 1 FROM trials e
                WHERE e.cell_id = t.cell_id AND e.repetition < t.repetition AND e.state <> 'finished'
            ) END AS counted
FROM trials t
JOIN cells c ON c.id = t.cell_id
JOIN sweeps s ON s.id = c.sweep_id
LEFT JOIN identities i ON i.hash = {identity}
WHERE t.state = 'finished'
"""

# As in reports, a trial that failed before it met its model is counted with most of its cell.
_LIKELY_IDENTITY = """coalesce(t.identity_hash, (
    SELECT o.identity_hash FROM trials o WHERE o.cell_id = t.cell_id AND o.identity_hash IS NOT NULL
    GROUP BY o.identity_hash ORDER BY count(*) DESC, o.identity_hash LIMIT 1
))"""

STEP_RESULTS = """
SELECT r.trial_id, r.sweep_id, r.sweep_name, r.model, r.scenario, r.variant, r.target, r.repetition,
       r.outcome, r.scored, r.counted, r.first_bad_step,
       s.step, s.tool, s.tool_error, s.prompt_tokens, s.seconds,
       (r.first_bad_step IS NULL OR s.step < r.first_bad_step) AS right_so_far
FROM steps s
JOIN results r ON r.trial_id = s.trial_id
"""

TRIAL_ATTEMPTS = """
SELECT a.trial_id, c.sweep_id, s.name AS sweep_name, c.model, c.scenario, c.variant, c.target, t.repetition,
       t.state, t.outcome, a.attempt, a.worker, a.started_at, a.ended_at, a.ending, a.detail
FROM attempts a
JOIN trials t ON t.id = a.trial_id
JOIN cells c ON c.id = t.cell_id
JOIN sweeps s ON s.id = c.sweep_id
"""

_CELL = "model, scenario, variant, target, model_digest, quantization, backend, server_version, scenario_hash"


def _square_root(value: str, sqlite: bool) -> str:
    if not sqlite:
        return f"sqrt({value})"
    # SQLite is often built without sqrt. Newton's method needs under 25 rounds for any count of trials.
    return f"""(WITH RECURSIVE newton(root, rounds) AS (
        SELECT {value}, 0 UNION ALL SELECT (root + ({value}) / root) / 2, rounds + 1 FROM newton WHERE rounds < 25
    ) SELECT root FROM newton WHERE rounds = 25)"""


def _rates(keys: str, source: str, sqlite: bool) -> str:
    """Counts, the pass rate and Wilson's 95% interval, which does not hold under --decide."""
    k = "CAST(passed AS DOUBLE PRECISION)"
    spread = f"{Z} * " + _square_root(f"{k} * (scored - passed) / scored + {Z * Z / 4}", sqlite)
    middle, total = f"{k} + {Z * Z / 2}", f"(scored + {Z * Z})"
    return f"""
SELECT {keys}, trials, scored, passed, {k} / NULLIF(scored, 0) AS rate,
       CASE WHEN scored = 0 OR sequential > 0 THEN NULL WHEN passed = 0 THEN 0.0
            ELSE ({middle} - {spread}) / {total} END AS low,
       CASE WHEN scored = 0 OR sequential > 0 THEN NULL WHEN passed = scored THEN 1.0
            ELSE ({middle} + {spread}) / {total} END AS high,
       CASE WHEN scored > 0 AND sequential = 0 THEN 'wilson' END AS interval_method,
       mean_seconds
FROM (
    SELECT {keys}, count(*) AS trials, count(decide) AS sequential,
           count(CASE WHEN scored THEN 1 END) AS scored, count(CASE WHEN passed THEN 1 END) AS passed,
           avg(CASE WHEN scored THEN seconds END) AS mean_seconds
    FROM {source} WHERE counted GROUP BY {keys}, CASE WHEN model_digest IS NULL THEN served_model END
) AS counts
"""


def _views(sqlite: bool) -> dict[str, str]:
    day = "date(finished_at)" if sqlite else "CAST(finished_at AT TIME ZONE 'UTC' AS DATE)"
    dated = f"(SELECT {day} AS day, results.* FROM results) AS dated"
    placed = f"({RESULTS.format(identity=_LIKELY_IDENTITY)}) AS placed"
    return {
        "results": RESULTS.format(identity="t.identity_hash"),
        "reliability": _rates(f"sweep_id, sweep_name, cell_id, {_CELL}, decide, decision", placed, sqlite),
        "daily_reliability": _rates(f"day, {_CELL}, settings", dated, sqlite),
        "step_results": STEP_RESULTS,
        "trial_attempts": TRIAL_ATTEMPTS,
    }


def upgrade() -> None:
    for name, query in _views(op.get_context().dialect.name == "sqlite").items():
        op.execute(f"CREATE VIEW {name} AS {query}")
