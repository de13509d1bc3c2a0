"""An ASCII locale, a slow reader, and a full or read-only disk."""

import errno
import json
import os
import resource
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.scripted_server import ScriptedServer
from tests.sweeps import column, passing, scenario
from toolsoak.choose.findings import SweepFindings
from toolsoak.render.formats import FORMATS, render_as
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep
from toolsoak.whole_file import write_whole


def toolsoak(*arguments, stdout=subprocess.PIPE, most_bytes=None, **variables):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    return subprocess.run(
        [sys.executable, "-m", "toolsoak", *map(str, arguments)],
        env=os.environ | {"PYTHONUNBUFFERED": ""} | variables,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=limit if most_bytes else None,
    )


@pytest.fixture
def run(tmp_path):
    """The arguments of a run that passes."""
    path = tmp_path / "größe.json"
    path.write_text(scenario().model_dump_json(exclude_defaults=True, by_alias=True))
    with ScriptedServer(passing) as server:
        yield ["run", "--server", server.url, "-m", "model", "-s", path, "-n", 2]


def test_an_ascii_locale_changes_nothing(sqlite_url, run, cli):
    ascii_only = {"LC_ALL": "C"}
    ran = toolsoak(*run, "--name", "café", **ascii_only)
    assert ran.returncode == 0, ran.stderr
    assert toolsoak("report", "café", **ascii_only).stdout == cli("report", "café").stdout


def test_a_character_that_the_terminal_lacks_is_escaped(sqlite_url):
    assert "\\u2192" in toolsoak("sql", "select '→' as arrow", PYTHONIOENCODING="ascii").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["sql", "select 1"], ["report"], ["report", "--format", "html"]])
def test_output_to_a_full_disk_ends_in_one_line(sqlite_url, run, cli, arguments):
    cli(*run)
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = toolsoak(*arguments, stdout=full)
    assert (done.returncode, done.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")


def test_a_report_that_does_not_fit_leaves_the_last_one(migrated_postgres_url, run, cli, tmp_path):
    cli(*run)
    path = tmp_path / "reports/night.html"
    path.parent.mkdir()
    path.write_text("last night")
    done = toolsoak("report", "-o", path, most_bytes=2000, PYTHONDONTWRITEBYTECODE="1")
    assert (done.returncode, done.stderr) == (1, f"Error: Cannot write {path}: File too large.\n")
    assert {file.name: file.read_text() for file in path.parent.iterdir()} == {"night.html": "last night"}


def test_an_import_that_does_not_fit_leaves_no_cut_file(tmp_path):
    question = {"id": "simple_python_0", "question": [[{"role": "user", "content": "Ping. " * 1000}]]}
    question["function"] = [{"name": "ping", "description": "Ping.", "parameters": {"type": "dict", "properties": {}}}]
    (tmp_path / "possible_answer").mkdir()
    (cases := tmp_path / "BFCL_v4_simple_python.json").write_text(json.dumps(question))
    answer = {"id": question["id"], "ground_truth": [{"ping": {}}]}
    (tmp_path / "possible_answer" / cases.name).write_text(json.dumps(answer))
    done = toolsoak("import", "bfcl", cases, "--out", tmp_path / "out", most_bytes=2000, PYTHONDONTWRITEBYTECODE="1")
    assert "File too large" in done.stderr
    assert not list((tmp_path / "out").iterdir())


def test_a_file_keeps_its_link_and_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_whole(link, [b"a", b"b"])
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "ab", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, [b"text"])
    assert (os.read(reader, 9), pipe.is_fifo()) == (b"text", True)
    os.close(reader)


def test_a_file_that_is_a_mount_is_still_written(tmp_path, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr("pathlib.Path.replace", busy)
    write_whole(tmp_path / "file", [b"text"])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["text"]


@pytest.mark.parametrize(
    ("flag", "free", "advice"),
    [(os.ST_RDONLY, 2**20, "Its disk is read-only"), (0, 0, "Its disk is full"), (0, 2**20, "Check that file")],
)
def test_sqlite_is_refused_with_the_cause(cli, tmp_path, monkeypatch, flag, free, advice):
    disk = SimpleNamespace(f_flag=flag, f_bavail=free, f_frsize=4096, f_files=0)
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{tmp_path}")  # a folder, which SQLite cannot open
    assert advice in cli("report").stderr


def test_postgres_waits_for_the_reader_of_a_query(migrated_postgres_url, cli):
    query = "select current_setting('idle_in_transaction_session_timeout') as patience"
    assert cli("sql", query, "--format", "csv").stdout == "patience\n0\n"


@pytest.mark.parametrize("form", FORMATS)
def test_no_export_holds_a_transaction_while_its_reader_pauses(migrated_postgres_url, run, cli, form):
    cli(*run)
    engine = open_database()
    idle = "select count(*) from pg_stat_activity where datname = current_database() and state like 'idle in%'"
    pieces = render_as(form, SweepFindings(engine, find_sweep(engine, None), Selection()))
    assert {column(engine, idle)[0] for _ in pieces} == {0}


def test_an_import_that_fills_the_temporary_folder_ends_in_one_line(tmp_path):
    tools = [{"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}]
    said = ([{"role": role, "content": f"{n} " * 50_000} for role in ("user", "assistant")] for n in range(30))
    log = tmp_path / "log.jsonl"
    log.write_text("".join(json.dumps({"messages": messages, "tools": tools}) + "\n" for messages in said))
    done = toolsoak("import", "chats", log, "--out", tmp_path / "out", most_bytes=100_000)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot keep the log in the temporary folder")
