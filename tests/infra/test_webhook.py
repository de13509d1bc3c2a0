import logging
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from tests.scripted_server import Model
from toolsoak.demo.daemon import free_port
from toolsoak.errors import ToolsoakError
from toolsoak.fleet.obstacles import record_obstacles
from toolsoak.nightly.schedule import fire_due
from toolsoak.nightly.webhook import notify_finished
from toolsoak.store import tables
from toolsoak.store.schedules import find_schedule
from toolsoak.store.sweeps import cancel, expire

only_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def night(cli, engine):
    """Starts the schedule's next sweep."""

    def fire(*options, name="nightly"):
        cli("schedule", "add", name, "--cron", "@daily", "-m", "good", "-s", "list-services", *options)
        return fire_due(engine, find_schedule(engine, name).next_due)[-1]

    return fire


def test_a_finished_sweep_is_posted_once_by_any_number_of_workers(engine, hook, night):
    sweep = night(name="<!channel>")
    notify_finished(engine)
    assert hook.posts == []
    expire(engine, sweep)
    with ThreadPoolExecutor(4) as workers:
        [*workers.map(lambda _: notify_finished(engine, retry_seconds=0), range(8))]
    (post,) = hook.posts
    assert (post["sweep_id"], post["passed"], post["trials"]["expired"]) == (sweep, False, 10)
    assert post["text"].startswith("toolsoak &lt;!channel&gt;: ")
    assert "10 not run in time" in post["text"]


@only_sqlite
def test_the_summary_says_what_got_worse_and_what_changed(cli, engine, hook, night, server):
    for _ in range(2):
        sweep = night()
        with engine.begin() as connection:  # so that `resume` runs it here, in place of a worker
            connection.execute(tables.sweeps.update().values(server=server.url))
        cli("resume", sweep)
        notify_finished(engine)
        server.script, server.models["good"] = "No idea.", Model("good", digest="0123456789abcdef")
    first, second = hook.posts
    assert (first["passed"], first["models"][0]["rate"], first["failures"]) == (True, 1, [])
    assert not second["passed"]
    assert "FAILED good in list-services: 0/10 passed against 10/10" in second["text"]
    assert "→ 0123456789ab" in second["text"]


def test_a_refused_post_is_tried_again_later(engine, hook, night):
    expire(engine, night())
    hook.status = 503
    with pytest.raises(ToolsoakError, match="HTTP 503"):
        notify_finished(engine)
    hook.status = 204
    notify_finished(engine)
    assert len(hook.posts) == 1
    for _ in range(2):
        notify_finished(engine, retry_seconds=0)
    assert len(hook.posts) == 2


@only_sqlite
def test_cancelled_old_and_muted_sweeps_are_not_posted(engine, hook, night):
    expire(engine, night())
    with engine.begin() as connection:
        connection.execute(tables.sweeps.update().values(finished_at=datetime.now(UTC) - timedelta(days=2)))
    cancel(engine, night())
    expire(engine, night("--no-notify", name="muted"))
    notify_finished(engine)
    assert hook.posts == []


@only_sqlite
def test_the_url_reaches_no_error_log_or_database(engine, hook, night, monkeypatch, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    expire(engine, night())
    told = ""
    with monkeypatch.context() as patch:
        for url in (f"http://127.0.0.1:{free_port()}/s3cret", "http://127.0.0.1:s3cret/", "s3cret"):
            patch.setenv("TOOLSOAK_WEBHOOK_URL", url)
            with pytest.raises(ToolsoakError) as failure:
                notify_finished(engine, retry_seconds=0)
            told += "".join(traceback.format_exception(failure.value))
    notify_finished(engine, retry_seconds=0)
    assert len(hook.posts) == 1
    assert "s3cret" not in told + caplog.text
    assert {b"s3cret" in file.read_bytes() for file in tmp_path.glob("toolsoak.db*")} == {False}


@only_sqlite
def test_a_new_schedule_tests_the_webhook(cli, engine, hook, monkeypatch):
    def add(name, *options):
        result = cli("schedule", "add", name, "--cron", "@daily", "-m", "good", *options)
        assert result.exit_code == 0 and "s3cret" not in result.output
        return result.output

    assert "a test was posted" in add("one")
    add("quiet", "--no-notify")
    assert [post["schedule"] for post in hook.tests] == ["one"]
    hook.status = 404
    assert "did not take a test message: HTTP 404" in add("two")
    monkeypatch.delenv("TOOLSOAK_WEBHOOK_URL")
    assert "not tested" in add("three")


def test_a_blocked_night_is_posted_after_ten_minutes_and_again_at_its_end(engine, hook, night):
    def posts_after(minutes):
        with engine.begin() as connection:
            since = connection.scalar(sa.select(tables.sweeps.c.blocked_since))
            connection.execute(tables.sweeps.update().values(blocked_since=since - timedelta(minutes=minutes)))
        record_obstacles(engine)
        notify_finished(engine)
        return [(post["finished"], post["states"]) for post in hook.posts]

    sweep = night()
    record_obstacles(engine)
    assert posts_after(9) == []
    assert posts_after(2) == posts_after(60) == [(False, ["broken"])]
    assert "no worker has started yet" in hook.posts[0]["text"]
    expire(engine, sweep)
    assert posts_after(0) == posts_after(0) == [(False, ["broken"]), (True, ["broken"])]
