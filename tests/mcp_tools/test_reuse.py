"""Reused tool servers last as long as a run or a worker, and trials at once share none."""

import asyncio
import tempfile
from contextlib import ExitStack, aclosing

import psutil
import pytest

from tests.rig import Rig, gone
from tests.scripted_server import ScriptedServer, call
from tests.services import Redis
from tests.tool_servers import real_servers
from toolsoak.environments.toolbox import Environments
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import submit


class Watcher:
    """A model that does the job `write-total`, and notes which tool servers work under `folder`."""

    def __init__(self, folder):
        self.folder, self.seen = folder, set()

    def __call__(self, request):
        started = psutil.Process().children(recursive=True)
        self.seen |= {each for each in started if not gone(each) and self._serves(each.cmdline())}
        return "I wrote 163 to total.txt." if request.results else call("write_file", path="total.txt", content="163")

    def _serves(self, command):
        return len(command) == 3 and command[2].startswith(str(self.folder))

    def left(self):
        return [each for each in self.seen if not gone(each)], list(self.folder.glob("toolsoak-*"))


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(real_servers(tmp_path)))
    (folder := tmp_path.resolve() / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return Watcher(folder)


def test_a_run_leaves_nothing(model, cli):
    with ScriptedServer(model) as server:
        cli("run", "--server", server.url, "-s", "write-total", "-n", 3)
    assert cli("sql", "--format", "csv", "SELECT outcome FROM results").output.split()[1:] == ["pass"] * 3
    assert (len(model.seen), model.left()) == (1, ([], []))


@pytest.mark.parametrize("with_broker", [False, True])
def test_a_worker_leaves_nothing(model, tmp_path, with_broker):
    with ExitStack() as services:
        broker_url = services.enter_context(Redis()).url if with_broker else None
        rig = services.enter_context(Rig(f"sqlite:///{tmp_path}/fleet.db", broker_url, tmp_path, lease=8))
        worker = rig.worker("box", rig.server(model).url)
        rig.row("box")
        spec = SweepSpec(models=["model"], scenarios=["write-total"], repetitions=3)
        sweep = submit(rig.engine, spec, find_builtin(spec.scenarios), broker_url=broker_url)
        assert [row.outcome for row in rig.finish(sweep.id)] == ["pass"] * 3
        worker.process.terminate()
        assert worker.process.wait(30) == 0
    assert (len(model.seen), model.left()) == (1, ([], [])), worker.log


def test_trials_at_once_have_their_own_folder_and_server(model):
    async def trial(environments, name, all_open):
        scenario = Scenario(name="a", prompt="b", mcp=[{"server": "filesystem"}], files={name: "x"}, expect={})
        async with environments.open(scenario) as toolbox:
            await all_open.wait()
            listing = await toolbox.call("list_directory", {"path": "."})
            await all_open.wait()
            return listing.content

    async def trials():
        async with aclosing(Environments()) as one, aclosing(Environments()) as other:
            all_open = asyncio.Barrier(3)
            return await asyncio.gather(*map(trial, (one, one, other), "abc", [all_open] * 3))

    assert asyncio.run(trials()) == ["[FILE] a", "[FILE] b", "[FILE] c"]
    assert model.left() == ([], [])
