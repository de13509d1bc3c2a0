"""A program that follows the docs of a release keeps working. Names may be added, and none may go."""

import asyncio

import pytest

import toolsoak
from tests.release import plays
from tests.release.names import public_names
from tests.release.stored import FILES, RELEASES, pinned
from tests.scripted_server import ScriptedServer


@pytest.mark.parametrize("release", RELEASES)
def test_every_public_name_is_still_there(release_url, release):
    found, promised = public_names(release), pinned(f"{release}/names")
    assert [f"{kind}: {name}" for kind, old in promised.items() for name in set(old) - set(found[kind])] == []


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("run_sweep", ["run_sweep", "run_sweep_async"])
def test_python_takes_every_option_that_it_took(run_sweep, tmp_path):
    url = f"sqlite:///{tmp_path}/own.db"
    settings = {"time_limit": 60, "max_tokens": 90, "context": 2048, "temperature": 0.3, "raw_tokens": False}
    options = {"name": "mine", "models": ["good"], "variants": ["window=1"], "repetitions": 1, "seed": 5, "decide": 0.5}
    with ScriptedServer(plays.script, models=["good"]) as server:
        report = getattr(toolsoak, run_sweep)(
            server=server.url, database_url=url, scenarios=[FILES / "scenarios#chain"], **options, **settings
        )
        report = asyncio.run(report) if run_sweep.endswith("async") else report
    assert (report.sweep_name, report.decide, report.cells[0].passed) == ("mine", 0.5, 1)
    (trial,) = toolsoak.read_trials("mine", database_url=url)
    assert (trial.variant, {name: getattr(trial.settings, name) for name in settings}) == ("window=1", settings)
