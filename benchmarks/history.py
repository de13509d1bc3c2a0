"""Fills an empty Postgres database with a made-up nightly history, for the benchmarks that need a large one.

    python -m benchmarks.history postgresql://... 1000000

Each night is one sweep of 12 models x 40 scenarios x 10 repetitions. Digests and the server's version change now and
then. Only the last night keeps its transcripts, as after `db prune`.
"""

import argparse
import math
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from toolsoak.outcome import GRADER_VERSION
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Settings
from toolsoak.store import tables
from toolsoak.store.database import insert_missing, open_database, upgrade
from toolsoak.store.variants import save_variants
from toolsoak.sweep.spec import SweepSpec
from toolsoak.transcript import Call, Offer, Reply, ToolResult, Transcript, Turn
from toolsoak.variants.variant import BASELINE, parse_variant

BILLIONS = (0.5, 0.8, 1, 1.7, 2, 3, 4, 7, 8, 9, 14, 32)
MODELS = [f"model-{letter}:{billions}b" for letter, billions in zip("abcdefghijkl", BILLIONS, strict=True)]
CALLS = [1] * 24 + [2] * 4 + [5, 10, 15, 20] * 3
REPETITIONS = 10
PER_NIGHT = len(MODELS) * len(CALLS) * REPETITIONS
SETTINGS = Settings(temperature=0.7, max_tokens=1024, max_bytes=65536, context=16384, time_limit=200, max_turns=25)

_CELLS = """
INSERT INTO cells (sweep_id, model, scenario, scenario_hash, variant, variant_hash, repetitions)
SELECT sweeps.id, model, scenarios.name, scenarios.hash, variants.name, variants.hash, :repetitions
FROM sweeps, unnest(CAST(:models AS text[])) AS model, scenarios, variants
ORDER BY sweeps.id, model, scenarios.name
"""

# A model gets a new digest every 45 nights, each on a night of its own, and the server a new version every 20.
_IDENTITY = "md5(model || (sweeps.id + 4 * place) / 45 || '/' || sweeps.id / 20)"
_MODELS = "unnest(CAST(:models AS text[]), CAST(:billions AS float[])) WITH ORDINALITY AS m(model, billions, place)"

_IDENTITIES = f"""
INSERT INTO identities (hash, backend, server_version, served_model, model_digest, quantization, parameters,
    size_bytes, memory_bytes, vram_bytes, context, supports_tools, thinks)
SELECT DISTINCT {_IDENTITY}, 'ollama', '0.' || 20 + sweeps.id / 20 || '.0', model,
    md5(model || (sweeps.id + 4 * place) / 45), 'Q4_K_M', billions * 1e9, billions * 6e8, billions * 8e8,
    billions * 8e8, 16384, true, false
FROM sweeps, {_MODELS}
"""

_TRIALS = f"""
WITH drawn AS MATERIALIZED (
    SELECT cells.id AS cell_id, repetition, sweeps.id AS night, created_at, place, billions, expected_calls,
        {_IDENTITY} AS identity_hash,
        random() < power(1 - 0.3 / (billions * billions + 0.2), sqrt(expected_calls)) AS passed,
        random() < 0.002 AS broke,
        floor(random() * expected_calls) AS calls_right,
        (ARRAY['wrong_tool', 'bad_arguments', 'no_call', 'loop', 'leaked_call', 'fabricated_success',
            'never_finished', 'incomplete'])[1 + (place + floor(random() * random() * 4)::int) % 8] AS failure
    FROM cells JOIN sweeps ON sweeps.id = sweep_id JOIN scenarios ON scenarios.hash = scenario_hash
        JOIN {_MODELS} USING (model), generate_series(1, :repetitions) AS repetition
    WHERE sweep_id = :night ORDER BY cells.id, repetition
)
INSERT INTO trials (cell_id, repetition, seed, state, attempt, worker, pool, gpu, finished_at, identity_hash, settings,
    outcome, scored, passed, flags, reason, grader_version, first_bad_step, calls, calls_right, seconds,
    generation_seconds, prompt_tokens, output_tokens, context_used)
SELECT cell_id, repetition, night * 1000 + repetition, 'finished', 1, 'box-' || place % 3, 'rtx', 'RTX 4090',
    created_at + (cell_id % 480 * 10 + repetition) * interval '3 seconds', identity_hash, CAST(:settings AS jsonb),
    CASE WHEN broke THEN 'infra_error' WHEN passed THEN 'pass' ELSE failure END, NOT broke, passed AND NOT broke, '',
    'A made-up result, with a reason of about the length that a real one has.', :grader,
    CASE WHEN NOT passed THEN calls_right + 1 END, CASE WHEN passed THEN expected_calls ELSE calls_right + 1 END,
    CASE WHEN passed THEN expected_calls ELSE calls_right END, expected_calls * (0.3 + billions * (1 + random()) / 9),
    expected_calls * billions / 9, 600 * expected_calls, 40 * expected_calls, 500 + 150 * calls_right
FROM drawn
"""

_TAGS = """
UPDATE cells SET weight = 1 + ascii(scenario_hash) % 7,
    tags = (ARRAY['writes', 'look-ups', 'refusals'])[1 + ascii(scenario_hash) % 3] || ',tool-' || left(scenario_hash, 1)
WHERE sweep_id = :night
"""

_TRANSCRIPTS = """
INSERT INTO transcripts (trial_id, document)
SELECT trials.id, :document FROM trials JOIN cells ON cells.id = cell_id
WHERE sweep_id = :night AND scenario_hash = :hash
"""


def fill(engine: sa.Engine, trials: int) -> int:
    """Store at least this many finished trials, in whole nights. Returns the last sweep's id."""
    nights = math.ceil(trials / PER_NIGHT)
    suite = scenarios()
    values = {"models": MODELS, "billions": [float(size) for size in BILLIONS], "repetitions": REPETITIONS}
    values |= {"settings": SETTINGS.model_dump_json(), "grader": GRADER_VERSION}
    with engine.begin() as connection:
        if connection.scalar(sa.select(sa.func.count()).select_from(tables.sweeps)):
            raise SystemExit("This database already holds sweeps. Made-up history goes only into an empty one.")
        connection.execute(sa.text("SET LOCAL statement_timeout = 0; SET LOCAL jit = off; SELECT setseed(0.5)"))
        connection.execute(tables.scenarios.insert(), [_snapshot(scenario) for scenario in suite])
        save_variants(connection, [parse_variant(BASELINE)])
        connection.execute(tables.sweeps.insert(), [_sweep(ago, suite) for ago in range(nights, 0, -1)])
        for statement in (_CELLS, _IDENTITIES, "ANALYZE"):
            connection.execute(sa.text(statement), values)
        for night in connection.scalars(sa.select(tables.sweeps.c.id).order_by("id")).all():
            connection.execute(sa.text(_TRIALS), values | {"night": night})
        for scenario in suite:
            document = _transcript(scenario).to_json()
            connection.execute(sa.text(_TRANSCRIPTS), {"night": night, "hash": scenario.hash, "document": document})
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(sa.text("VACUUM ANALYZE"))
    return night


def add_wide_sweep(engine: sa.Engine, count: int, models: int, repetitions: int) -> int:
    """One more sweep, of as many scenarios as a large log gives, with tags and weights. Returns its id."""
    suite = [_scenario(number, 1 + number % 3 // 2) for number in range(100, 100 + count)]
    values = {"models": MODELS[-models:], "billions": [float(size) for size in BILLIONS[-models:]]}
    values |= {"repetitions": repetitions, "settings": SETTINGS.model_dump_json(), "grader": GRADER_VERSION}
    sweep = _sweep(0, suite[:1]) | {"name": None, "schedule": None}
    with engine.begin() as connection:
        connection.execute(sa.text("SET LOCAL statement_timeout = 0; SET LOCAL jit = off"))
        insert_missing(connection, tables.scenarios, [_snapshot(scenario) for scenario in suite])
        values["night"] = night = connection.scalar(tables.sweeps.insert().returning(tables.sweeps.c.id), sweep)
        values["hashes"] = [scenario.hash for scenario in suite]
        wide = _CELLS.replace("ORDER BY", "WHERE sweeps.id = :night AND scenarios.hash = ANY(:hashes) ORDER BY")
        for statement in (wide, _TAGS, _IDENTITIES + "ON CONFLICT DO NOTHING", "ANALYZE", _TRIALS):
            connection.execute(sa.text(statement), values)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(sa.text("VACUUM ANALYZE"))
    return night


def scenarios() -> list[Scenario]:
    return [_scenario(number, calls) for number, calls in enumerate(CALLS, 1)]


def _scenario(number, calls):
    schema = {"type": "object", "properties": {"page": {"type": "integer"}}}
    tools = [{"name": "read_page", "description": "Read one page.", "parameters": schema, "returns": "Go on."}]
    expect = {"calls": [{"tool": "read_page", "arguments": {"page": page}} for page in range(calls)]}
    name = f"task-{number:02}" if calls < 5 else f"chain-{number}-of-{calls}"
    return Scenario.model_validate({"name": name, "prompt": "Read the pages.", "tools": tools, "expect": expect})


def _snapshot(scenario):
    calls = len(scenario.expected_calls)
    return {"hash": scenario.hash, "name": scenario.name, "document": scenario.to_json(), "expected_calls": calls}


def _sweep(nights_ago, suite):
    start = datetime.now(UTC).replace(hour=1, minute=0, second=0, microsecond=0) - timedelta(days=nights_ago)
    spec = SweepSpec(name="nightly", models=MODELS, scenarios=[scenario.name for scenario in suite])
    end = start + timedelta(hours=4)
    times = {"due_at": start, "created_at": start, "finished_at": end, "notified_at": end}
    return {"name": "nightly", "schedule": "nightly", "spec": spec.model_dump(), "seed": 1, "priority": 0, **times}


def _transcript(scenario):
    tool = scenario.tools[0]
    replies = [
        Reply(calls=[Call(name=call.tool, arguments=call.arguments)], end="stop") for call in scenario.expected_calls
    ]
    turns = [Turn(user_turn=0, reply=reply, results=[ToolResult(content=tool.returns)]) for reply in replies]
    turns.append(Turn(user_turn=0, reply=Reply(text="I have read them all.", end="stop")))
    offer = Offer(name=tool.name, description=tool.description, parameters=tool.parameters)
    return Transcript(identity=None, settings=SETTINGS, seed=1, prompts=[scenario.prompt], tools=[offer], turns=turns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="an empty Postgres database")
    parser.add_argument("trials", type=int)
    arguments = parser.parse_args()
    upgrade(arguments.url)
    print(f"Stored {fill(open_database(arguments.url), arguments.trials)} nights.")
