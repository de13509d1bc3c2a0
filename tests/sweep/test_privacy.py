"""What a log holds reaches no other user, and no other host without a word."""

import pytest

from tests.scripted_server import Model, ScriptedServer
from tests.sweeps import scenario
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.spec import SweepSpec


@pytest.mark.parametrize(
    ("url", "warned"),
    [("https://judge.example.test/v1", True), ("localhost:11434", False), ("http://[::1]:8080", False), (None, False)],
)
def test_the_plan_says_when_the_judge_is_on_another_host(url, warned):
    plan = plan_sweep(SweepSpec(models=["model"], judge="judge", judge_server=url), [scenario()])
    assert any("sent to the judge on another host, judge.example.test" in each for each in plan.warnings) == warned
    assert len(plan.warnings) == warned


def test_a_cloud_judge_behind_the_local_ollama_is_named_before_any_trial(sqlite_url, cli, caplog):
    listing = [Model("model").listing(), Model("judge").listing() | {"remote_host": "https://cloud.example.test"}]
    said = []

    def script(request):
        said.append(caplog.text)
        return "Yes"

    with ScriptedServer(script, ["model", "judge"], pages={"/api/tags": {"models": listing}}) as server:
        cli("run", "--server", server.url, "-m", "model", "-s", "greeting", "-n", 1, "--judge", "judge")
    assert "another host, https://cloud.example.test" in said[0]


def test_only_its_owner_can_read_a_new_file_of_results(sqlite_url, cli, tmp_path):
    with ScriptedServer() as server:
        cli("run", "--server", server.url, "-s", "greeting", "-n", 1)
    cli("report", "--format", "html", "-o", file := tmp_path / "report.html")
    assert file.stat().st_mode & 0o777 == 0o600
