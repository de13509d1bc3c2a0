import gc
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.services import Postgres
from tests.sweeps import column, rows, sweep_of
from toolsoak.errors import InputError, UnavailableError
from toolsoak.installation import MIGRATIONS
from toolsoak.store.clock import current_time, now
from toolsoak.store.database import latest_version, open_database, upgrade
from toolsoak.store.sweeps import find_sweep
from toolsoak.store.tables import metadata


def rules(engine):
    """What alembic's comparison leaves out: checks, primary keys, and the conditions of partial indexes."""
    inspector = sa.inspect(engine)
    return {
        table: (
            sorted(map(repr, inspector.get_check_constraints(table))),
            inspector.get_pk_constraint(table)["constrained_columns"],
            {i["name"]: list(map(str, i["dialect_options"].values())) for i in inspector.get_indexes(table)},
        )
        for table in metadata.tables
    }


def test_the_migrations_equal_the_schema(database_url):
    engine = open_database()
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
    migrated = rules(engine)
    with engine.begin() as connection:
        if engine.name == "postgresql":
            connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        else:
            metadata.drop_all(connection)
        metadata.create_all(connection)
    assert rules(engine) == migrated


def test_revisions_import_nothing_that_can_change():
    revisions = list((MIGRATIONS / "versions").glob("*.py"))
    assert revisions
    for revision in revisions:
        assert "from toolsoak" not in revision.read_text()
        assert "import toolsoak" not in revision.read_text()


def test_sqlite_migrates_itself_when_several_processes_start_at_once(tmp_path):
    url = f"sqlite:///{tmp_path}/new folder/toolsoak.db"
    code = "import sys, alembic.command, toolsoak.store.database as database\n"
    code += "print(flush=True); input(); database.open_database(sys.argv[1])"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    racers = [subprocess.Popen([sys.executable, "-c", code, url], **pipes) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [(b"", 0)] * 3
    assert column(open_database(url), "PRAGMA journal_mode") == ["wal"]


def test_running_on_a_current_schema_imports_nothing_heavy(tmp_path):
    url = f"sqlite:///{tmp_path}/toolsoak.db"
    upgrade(url)
    code = "import sys, toolsoak.cli.run as run; run.open_database(sys.argv[1]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, url], text=True).split()
    assert "sqlalchemy" in imported
    assert not {"alembic", "celery", "psycopg", "mcp", "fastapi"} & set(imported)


def test_postgres_waits_for_db_upgrade(postgres_url, cli, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", postgres_url.replace("postgresql://", "postgres://"))
    refused = cli("status")
    assert refused.exit_code == 1
    assert "has no tables yet. Run `toolsoak db upgrade`" in refused.stderr
    assert "Created the schema" in cli("db", "upgrade").stdout
    assert "up to date" in cli("db", "upgrade").stdout
    rows(open_database(), "UPDATE alembic_version SET version_num = '0001'")
    assert f"has schema 0001, and this toolsoak needs {latest_version()}" in cli("status").stderr


def test_a_newer_schema_is_refused(database_url):
    rows(open_database(), "UPDATE alembic_version SET version_num = '9999'")
    for opening in (open_database, upgrade):
        with pytest.raises(UnavailableError, match=r"schema 9999.*Upgrade toolsoak"):
            opening()


def test_a_failed_migration_changes_nothing(tmp_path):
    url = f"sqlite:///{tmp_path}/theirs.db"
    theirs = sa.create_engine(url)
    rows(theirs, "CREATE TABLE trials (id INTEGER)")
    with pytest.raises(UnavailableError, match="database of its own"):
        open_database(url)
    assert sa.inspect(theirs).get_table_names() == ["trials"]
    theirs.dispose()


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/below.db", "."])
def test_a_path_that_cannot_hold_a_database_is_named(tmp_path, name):
    (tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with pytest.raises(UnavailableError, match=str(tmp_path)):
        open_database(f"sqlite:///{tmp_path}/{name}")


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1:1/db",
        "postgresql://me:hunter2/db",
        "postgresql://me:pre@hunter2@127.0.0.1:1/db",
        "postgresql://me:pre@mid/hunter2@127.0.0.1:1/db",
        "sqlite://",
    ],
)
def test_a_bad_url_is_refused_without_its_password(url):
    with pytest.raises(InputError) as caught:
        open_database(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_postgres_is_named_without_its_password(listening):
    with socket.create_server(("127.0.0.1", 0)) if listening else socket.socket() as holder:
        if not listening:
            holder.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=address) as caught:
            open_database(f"postgresql://me:hunter2@{address}/db?connect_timeout=2&sslpassword=hunter2")
    assert "hunter2" not in str(caught.value)


def test_an_engine_outlives_a_restart_of_postgres():
    with Postgres() as postgres:
        upgrade(postgres.url)
        engine = open_database(postgres.url)
        sweep = sweep_of(engine)
        with pytest.raises(UnavailableError), engine.connect() as connection:
            postgres.stop()
            connection.execute(sa.select(1))
        with pytest.raises(UnavailableError):
            find_sweep(engine)
        postgres.start()
        assert find_sweep(engine) == sweep


def test_a_mistake_in_a_query_is_no_outage(database_url):
    with pytest.raises(sa.exc.DBAPIError):
        rows(open_database(), "SELECT nothing FROM nowhere")


def test_the_clock_is_utc_and_takes_fractions(database_url):
    engine, margin = open_database(), timedelta(milliseconds=5)
    before = datetime.now(UTC)
    assert before - margin <= current_time(engine) <= datetime.now(UTC) + margin
    [(present, later)] = rows(engine, sa.select(now(), now(90.25)))
    assert abs(later - present - timedelta(seconds=90.25)) < margin


def test_an_engine_that_is_let_go_closes_its_connections(database_url):
    engine = open_database()
    with engine.connect() as connection:
        raw = connection.connection.dbapi_connection
    del engine, connection
    gc.collect()
    with pytest.raises(Exception, match="closed"):
        raw.execute("SELECT 1")
