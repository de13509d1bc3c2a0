import json
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from toolsoak.outcome import Outcome, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.store import tables
from toolsoak.store.database import insert_missing, open_database
from toolsoak.store.record import verdict_columns
from toolsoak.store.transcripts import set_judge
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep

# One letter for each repetition.
OUTCOMES = {
    ".": "pass",
    "x": "wrong_tool",
    "a": "bad_arguments",
    "n": "never_finished",
    "u": "unsupported",
    "o": "context_overflow",
    "i": "infra_error",
    "?": "undecided",
    "s": "set_aside",
}
STATES = {"q": "queued", "e": "expired", "c": "cancelled", "-": "unneeded"}
SETTINGS = {"temperature": 0.7, "max_tokens": 99, "max_bytes": 999, "context": 8192, "time_limit": 9.0, "max_turns": 5}
IDENTITY = {"backend": "ollama", "server_version": "0.24.0", "model_digest": "a" * 64, "quantization": "Q4_K_M"}
IDENTITY |= {"served_model": "served", "size_bytes": 10**9, "memory_bytes": 2 * 10**9, "context": 8192, "thinks": False}


class Results:
    """Stores sweeps whose trials went as a test says.

    A cell's trials are letters, or (letter, columns) pairs. Among the columns, `identity` changes what answered.
    """

    def __init__(self, engine):
        self.engine, self.seed = engine, 0

    def add(self, cells, *, calls=1, prompt="Go.", identity=None, columns=None, judge=None, about=None, **spec):
        """`cells` is keyed by (model, scenario), with the variant and the target after them if they matter.

        `about` gives more fields for a scenario, by its name.
        """
        cells = {(*key, *("baseline", None)[len(key) - 2 :]): list(trials) for key, trials in cells.items()}
        models, names, variants, targets = (
            list(dict.fromkeys(filter(None, axis))) for axis in zip(*cells, strict=True)
        )
        document = {"prompt": prompt, "tools": [{"name": "go"}], "expect": {"calls": [{"tool": "go"}] * calls}}
        scenarios = [
            Scenario(name=name, suites=[f"suite-{name[0]}"], **document | (about or {}).get(name, {})) for name in names
        ]
        self.seed += 1
        spec = {"models": models, "variants": variants, "on": targets, "seed": self.seed, **spec}
        spec["repetitions"] = max(map(len, cells.values()))
        sweep = create_sweep(self.engine, SweepSpec(**spec), scenarios)
        set_judge(self.engine, sweep.id, judge, None)
        with self.engine.begin() as connection:
            rows = []
            for cell in connection.execute(sa.select(tables.cells).where(tables.cells.c.sweep_id == sweep.id)).all():
                told = cells.get((cell.model, cell.scenario, cell.variant, cell.target), [])
                if sweep.decide and "-" in told:
                    stop = tables.cells.update().where(tables.cells.c.id == cell.id)
                    connection.execute(stop.values(decided_at_repetition=told.index("-")))
                for repetition, trial in enumerate(told, 1):
                    letter, own = (trial, {}) if isinstance(trial, str) else trial
                    own = {"identity": (identity or {}).get(cell.model, {}), **(columns or {}), **own}
                    rows.append({"cell": cell.id, "nth": repetition, **self._columns(connection, letter, calls, own)})
            trials = tables.trials
            which = trials.c.cell_id == sa.bindparam("cell"), trials.c.repetition == sa.bindparam("nth")
            connection.execute(trials.update().where(*which), rows)
        return sweep

    def _columns(self, connection, letter, calls, own):
        verdict = Verdict(Outcome(OUTCOMES.get(letter, "pass")), "A reason.", calls_right=calls if letter == "." else 0)
        row = verdict_columns(verdict) | {"state": "finished", "seconds": 1.0, "generation_seconds": 0.5, "pool": "cpu"}
        row |= {"output_tokens": 20, "context_used": 500, "identity_hash": None, "finished_at": datetime.now(UTC)}
        row |= {"settings": SETTINGS | own.pop("settings", {}), "worker": "box", "calls": calls}
        row["judge_error"] = None
        if letter in STATES:
            return dict.fromkeys(row) | {"state": STATES[letter]}
        if (changes := own.pop("identity")) is not None and letter != "i":
            row["identity_hash"] = json.dumps(changes)
            if row["identity_hash"] not in connection.info.setdefault("identities", set()):
                insert_missing(connection, tables.identities, [{"hash": row["identity_hash"], **IDENTITY, **changes}])
                connection.info["identities"].add(row["identity_hash"])
        return row | own


@pytest.fixture
def results(sqlite_url):
    return Results(open_database())


@pytest.fixture
def results_on_both(database_url):
    return Results(open_database(database_url))


@pytest.fixture
def read(cli):
    """A command's JSON."""

    def invoke(*arguments, status=0):
        result = cli(*arguments, "--format", "json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return invoke


@pytest.fixture
def words(cli):
    """A command's output, which must fit 80 columns, with its line breaks and padding taken out."""

    def invoke(*arguments, status=0):
        result = cli(*arguments)
        assert result.exit_code == status, result.output
        assert max(map(len, result.stdout.splitlines()), default=0) <= 80, result.stdout
        return " ".join(result.output.split())

    return invoke
