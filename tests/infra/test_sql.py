import csv
import io
import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa
from scipy.stats import binomtest

from tests.scripted_server import delay
from tests.services import Postgres, missing
from toolsoak.store import tables
from toolsoak.store.sql import VIEWS

MANUAL = (Path(__file__).parents[2] / "docs/sql.md").read_text()
QUERIES = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
FIGURES = ("trials", "scored", "passed", "rate", "low", "high")
only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
def query(cli, database_url):
    def rows(text):
        result = cli("sql", "--format", "json", "--", text)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return rows


@pytest.fixture
def run(cli, server, database_url):
    def sweep(options):
        result = cli("run", "--server", server.url, "--seed", 1, *options.split())
        assert result.exit_code == 0, result.output

    return sweep


def change(engine, table, *conditions, **values):
    with engine.begin() as connection:
        connection.execute(table.update().where(*conditions).values(values))


def assert_agrees_with_report(cli, query, figures=FIGURES):
    def keyed(cells):
        return {(cell["cell_id"], cell["model_digest"], name): cell[name] for cell in cells for name in figures}

    reported = json.loads(cli("report", "--format", "json").stdout)["cells"]
    assert keyed(query("SELECT * FROM reliability")) == pytest.approx(keyed(reported), abs=1e-9)
    return reported


def test_reliability_agrees_with_the_report(cli, query, run):
    run("-m good -m bad -m mixed -m plain -s list-services -n 6")
    cells = {cell["model"]: cell for cell in assert_agrees_with_report(cli, query)}
    assert [cells[model]["rate"] for model in ("good", "bad", "plain")] == [1, 0, None]
    assert 0 < cells["mixed"]["rate"] < 1


def test_a_cell_splits_by_digest_but_not_for_a_trial_that_never_met_its_model(cli, query, run, engine):
    run("-m good -s greeting -n 6")
    trials = tables.trials
    with engine.begin() as connection:
        identity = connection.execute(tables.identities.select()).mappings().one()
        connection.execute(tables.identities.insert().values({**identity, "hash": "new", "model_digest": "new"}))
    change(engine, trials, trials.c.repetition > 4, identity_hash="new")
    failed = {"outcome": "infra_error", "scored": False, "passed": False}
    change(engine, trials, trials.c.repetition == 1, identity_hash=None, **failed)
    assert [(cell["trials"], cell["scored"]) for cell in assert_agrees_with_report(cli, query)] == [(4, 3), (2, 2)]


def test_a_decided_cell_counts_only_up_to_its_decision_and_gets_no_wilson_interval(cli, query, run, engine):
    run("-m bad -s list-services -n 9")
    change(engine, tables.sweeps, decide=0.9)
    change(engine, tables.cells, decision="below", decided_at_repetition=2)
    assert_agrees_with_report(cli, query, FIGURES[:4])
    unknown = {"trials": 2, "low": None, "high": None, "interval_method": None}
    for view in ("reliability", "daily_reliability"):
        assert query(f"SELECT trials, low, high, interval_method FROM {view}") == [unknown]
    assert len(query("SELECT * FROM results")) == 9

    change(engine, tables.cells, decision=None, decided_at_repetition=None)
    change(engine, tables.trials, tables.trials.c.repetition == 4, state="queued", outcome=None)
    assert assert_agrees_with_report(cli, query, FIGURES[:4])[0]["trials"] == 3


def test_the_interval_is_exact_for_many_trials(query, run, engine):
    run("-m good -s greeting -n 1")
    with engine.begin() as connection:
        first = {**connection.execute(tables.trials.select()).mappings().one()}
        rows = [first | {"id": n, "repetition": n, "passed": n % 3 > 0} for n in range(2, 3001)]
        connection.execute(tables.trials.insert(), rows)
    (cell,) = query("SELECT low, high FROM reliability")
    assert [*cell.values()] == pytest.approx([*binomtest(2000, 3000).proportion_ci(method="wilson")], abs=1e-12)


def test_days_are_in_utc_and_pool_only_equal_settings(query, run, engine, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    for options in ("", "", "--temperature 0.2"):
        run(f"-m good -s greeting -n 2 {options}")
    with engine.begin() as connection:
        offset = "" if engine.dialect.name == "sqlite" else "+00"
        connection.execute(sa.text(f"UPDATE trials SET finished_at = '2026-03-01 23:30:00.000000{offset}'"))
    days = query("SELECT day, trials FROM daily_reliability ORDER BY trials")
    assert days == [{"day": "2026-03-01", "trials": 2}, {"day": "2026-03-01", "trials": 4}]


def test_steps_and_attempts(query, run):
    run("-m mixed -s service-details -n 6")
    steps = query("SELECT DISTINCT tool, right_so_far FROM step_results WHERE step = 1 ORDER BY tool")
    assert [[*step.values()] for step in steps] == [["get_service_details", True], ["web_search", False]]
    attempts = query("SELECT attempt, state, count(*) AS n FROM trial_attempts GROUP BY attempt, state")
    assert attempts == [{"attempt": 1, "state": "finished", "n": 6}]


@pytest.mark.parametrize("view", VIEWS)
@only_sqlite
def test_the_manual_lists_exactly_each_views_columns(cli, database_url, view):
    section = MANUAL.split(f"### `{view}`")[1].split("\n#")[0]
    documented = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", section, re.MULTILINE)))
    columns = cli("sql", "--format", "csv", f"SELECT * FROM {view}").stdout.strip().split(",")
    assert sorted(documented) == sorted(columns)


def test_the_manuals_queries_work_here_and_in_psql_and_sqlite3(query, run, server, engine, database_url):
    script = server.script
    server.script = lambda request: [script(request), delay(0.005), " "]
    variants = "--variant baseline --variant temperature=0.2"
    run(f"-m mixed -m spilled -m stuck -s service-details -n 4 --max-tokens 50 {variants}")
    change(engine, tables.trials, tables.trials.c.id == 1, outcome="fabricated_success", passed=False)
    change(engine, tables.trials, tables.trials.c.id == 2, paraphrase=1)
    with engine.begin() as connection:
        wrong = {"trial_id": 1, "place": 1, "step": 1, "tool": "t", "argument": "a", "problem": "missing"}
        connection.execute(tables.wrong_arguments.insert(), wrong)
    assert len(QUERIES) >= 5
    counts = [len(query(text)) for text in QUERIES]
    assert all(counts), counts
    if engine.dialect.name == "sqlite":
        shell = [shutil.which("sqlite3") or missing("sqlite3 is not on PATH"), "-readonly", engine.url.database]
    else:
        shell = [Postgres.program("psql"), "--no-psqlrc", "-At", "-v", "ON_ERROR_STOP=1", database_url]
    printed = subprocess.run(shell, input=";".join([*QUERIES, ""]), text=True, capture_output=True, check=True)
    assert len(printed.stdout.splitlines()) == sum(counts)


@only_sqlite
def test_the_views_need_none_of_sqlites_optional_functions(engine):
    used = set()

    def note(action, _table, function, *_):
        used.add(function if action == sqlite3.SQLITE_FUNCTION else None)
        return sqlite3.SQLITE_OK

    with closing(sqlite3.connect(engine.url.database)) as connection:
        connection.set_authorizer(note)
        for view in VIEWS:
            connection.execute(f"SELECT * FROM {view}")
    assert used - {None} == {"avg", "coalesce", "count", "date", "min", "nullif"}


@only_postgres
def test_the_read_only_role_reads_the_views_and_nothing_else(cli, query, run, database_url, monkeypatch):
    run("-m good -s greeting -n 1")
    with psycopg.connect(database_url, autocommit=True) as owner:
        owner.execute(re.search(r"```psql\n(.*?)```", MANUAL, re.DOTALL)[1])
    reader_url = database_url.replace("//toolsoak@", "//toolsoak_reader@")
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", reader_url)
    assert [len(query(f"SELECT * FROM {view}")) for view in VIEWS] == [1, 1, 1, 0, 0, 1]
    assert "permission denied" in cli("sql", "SELECT * FROM transcripts").stderr
    with psycopg.connect(reader_url, autocommit=True) as reader:
        reader.execute("SET default_transaction_read_only = off")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("DELETE FROM steps")


def test_nothing_can_be_written(cli, query, run, tmp_path):
    run("-m good -s greeting -n 1")
    for statement in (
        "DELETE FROM transcripts",
        "DELETE FROM transcripts RETURNING trial_id",
        "WITH gone AS (DELETE FROM transcripts RETURNING trial_id) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM transcripts; COMMIT",
        "PRAGMA query_only = OFF; DELETE FROM transcripts",
        "PRAGMA journal_mode = DELETE",
        "DROP VIEW trial_attempts",
        "SELECT 1 INTO copied",
        "CREATE TEMP TABLE scratch AS SELECT 1",
        "SELECT nextval('sweeps_id_seq')",
        "SELECT set_config('transaction_read_only', 'off', false)",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"ATTACH '{tmp_path}/copy.db' AS other",
        "",
        "SELEC 1",
        "SELECT '\udcff'",
    ):
        result = cli("sql", statement)
        assert (result.exit_code, "Give one SELECT" in result.stderr) == (2, True), statement
    assert query("SELECT count(*) AS n FROM transcripts, trial_attempts") == [{"n": 1}]
    assert not (tmp_path / "copy.db").exists()


def test_text_stays_text(cli, query):
    text = '=1+1 [red]\x1b[2J "a",\n100% :b 日本'
    select = f"SELECT '{text}' AS \"@note\", -2 AS number, 0.5 AS share, NULL AS absent;"
    assert query(select) == [{"@note": text, "number": -2, "share": 0.5, "absent": None}]
    sheet = cli("sql", "--format", "csv", "-", input=f"\ufeff-- saved on Windows\r\n{select}\r\n".encode()).stdout
    assert [*csv.reader(io.StringIO(sheet))] == [
        ["'@note", "number", "share", "absent"],
        ['\'=1+1 [red]\\x1b[2J "a",\n100% :b 日本', "-2", "0.5", ""],
    ]
    assert cli("sql", select).stdout.splitlines()[2:] == [
        '=1+1 [red]\\x1b[2J "a",\\n100% :b 日本        -2    0.500',
        "(1 row)",
    ]


def test_json_refuses_to_lose_a_column_and_a_table_says_what_it_leaves_out(cli, query):
    assert "Name them with AS" in cli("sql", "--format", "json", "SELECT 1 AS a, 2 AS a").stderr
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10001) SELECT i FROM n"
    assert cli("sql", many).stdout.endswith("(10,000 rows; --format csv has the rest)\n")
    assert len(query(many)) == 10_001
