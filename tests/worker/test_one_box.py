"""A real worker process with no broker."""

import signal

import pytest

from tests.infra.conftest import hook as hook
from tests.rig import SCENARIO, Rig, eventually, gone
from toolsoak.store.clock import now
from toolsoak.store.tables import schedules


@pytest.fixture
def rig(database_url, tmp_path):
    with Rig(database_url, None, tmp_path, lease=4) as rig:
        yield rig
    assert not [worker.log for worker in rig.workers if "Traceback" in worker.log]


def test_it_runs_what_is_submitted_resumed_or_due_and_posts_the_night(rig, cli, hook, finish_right):
    assert cli("submit", "-m", "model", "-s", SCENARIO, "-n", 3).exit_code == 0
    cli("cancel", 1)
    assert cli("resume", 1).exit_code == 0
    worker = rig.worker("a", rig.server().url)
    finish_right(1, 3)

    cli("schedule", "add", "nightly", "--cron", "@daily", "-m", "model", "-s", SCENARIO, "-n", 4)
    with rig.engine.begin() as connection:
        connection.execute(schedules.update().values(next_due=now(-1)))
    [post] = eventually(lambda: hook.posts)
    finish_right(post["sweep_id"], 4)
    assert "workers ok" in " ".join(cli("doctor", "--server", rig.server().url).stdout.split())
    worker.signal_host(signal.SIGINT)
    assert worker.process.wait(30) == 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_child_killed_by_its_alarm_is_replaced_and_none_outlives_the_worker(rig, gate, finish_right):
    sweep = rig.submit(5)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    worker.children()[0].send_signal(signal.SIGALRM)
    finish_right(sweep, 5)
    assert (rig.endings(1)[0], "A child process died" in worker.log) == ("lost", True)
    family = worker.descendants()
    worker.kill()
    eventually(lambda: all(map(gone, family)))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_sigterm_hands_the_trial_back(rig, gate):
    rig.submit(1)
    worker = rig.worker("a", rig.server(gate).url)
    gate.wait()
    worker.process.terminate()
    assert (worker.process.wait(30), rig.endings(1), rig.row("a").state) == (0, ["handed_back"], "stopped")
