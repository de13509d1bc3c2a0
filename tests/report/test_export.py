import json
import os
import subprocess

import httpx
import pytest

import toolsoak
from tests.scripted_server import Model, ScriptedServer, think
from tests.services import MODELS
from tests.sweeps import passing, scenario
from toolsoak.demo.ollama import OLLAMA
from toolsoak.render.export import Configuration, modelfile
from toolsoak.scenario.model import Expect

V2 = {
    "name": "v2",
    "system": "Call the tool.",
    "descriptions": {"ping": "Reach a host."},
    "options": {"top_k": 20, "stop": ["END"], "mystery": {"a": 1}},
    "with": ["window=1", "repeat-penalty=1", "think=off"],
}
TESTS_OWN = ("seed", "num_predict")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def server():
    def script(request):
        return passing(request) if request.system or request.model == "large" else "No."

    with ScriptedServer(script, models=[Model("small", size=10**8), Model("large")]) as server:
        yield server


@pytest.fixture
def sweep(sqlite_url, server, tmp_path):
    def run(*scenarios, path="", **options):
        file = tmp_path / "scenarios.json"
        file.write_text(f"[{','.join(each.to_json() for each in scenarios or [scenario()])}]")
        toolsoak.run_sweep(server=server.url + path, scenarios=[file], **{"repetitions": 1} | options)

    return run


def test_the_recommended_configuration_is_what_the_server_got(sweep, server, cli):
    sweep(variants=["baseline", V2], repetitions=4)
    exported = json.loads(cli("export", "--min-reliability", 0.3).stdout)
    sent = next(request.body for request in server.requests if request.model == "small" and request.system)
    assert (exported["model"], exported["variant"], exported["system"]) == ("small", "v2", "Call the tool.")
    assert exported["tools"] == sent["tools"]
    assert exported["options"] == {name: value for name, value in sent["options"].items() if name not in TESTS_OWN}
    assert exported["request"] == {name: sent[name] for name in ("think", "truncate", "shift")}
    assert "all but the last 1" in exported["notes"][0]

    refused = cli("export")
    assert (refused.exit_code, refused.stdout, "name it with -m" in refused.stderr) == (1, "", True)
    named = cli("export", "-m", "small", "--variant", "baseline")
    assert json.loads(named.stdout)["system"] is None
    assert "passed 0 of 4 trials in sweep 1. It is not recommended" in named.stderr


@pytest.mark.parametrize(("path", "thinks"), [("", True), ("/v1", True), ("", False)])
def test_think_off_is_not_exported_for_a_model_that_thought_anyway(sweep, server, cli, path, thinks):
    server.script = lambda request: [think("Let me see") if thinks else [], passing(request)]
    sweep(path=path, models=["large"], variants=["think=off"], repetitions=2)
    exported = json.loads(cli("export").stdout)
    assert ("think" in json.dumps([exported["options"], exported["request"]])) != thinks
    assert any("think=off had no effect" in note for note in exported["notes"]) == thinks
    assert ("think=off had no effect on large" in " ".join(cli("report").stdout.split())) == thinks


def test_a_modelfile_says_what_it_cannot_carry(sweep, cli):
    sweep(models=["small"], variants=[V2])
    result = cli("export", "--format", "modelfile")
    lines = set(result.stdout.splitlines())
    assert {"FROM small", "PARAMETER top_k 20", 'PARAMETER stop """END"""', 'SYSTEM """Call the tool."""'} <= lines
    for left in ("cannot hold tools", '"think": false', "the option mystery", "all but the last 1"):
        assert left in result.stderr
        assert any(left in line for line in lines if line.startswith("#"))


def test_other_servers_get_json_under_their_own_names(sweep, cli):
    sweep(path="/v1", models=["large"], variants=["presence-penalty=1"])
    assert json.loads(cli("export").stdout)["options"] == {"presence_penalty": 1}
    assert "Use --format json" in cli("export", "--format", "modelfile").stderr


def test_scenarios_that_ran_otherwise_are_named(sweep, cli):
    dated = {"system": "It is day {{day}}.", "values": {"day": {"integer": [1, 999]}}}
    sweep(scenario("one", **dated), scenario("two", **dated), scenario("odd", system="Hi."), models=["small"])
    exported = json.loads(cli("export").stdout)
    assert (exported["scenarios"], exported["system"]) == (["one", "two"], None)
    assert ["in odd" in exported["notes"][0], "{{day}}" in exported["notes"][1]] == [True, True]
    assert json.loads(cli("export", "-s", "odd").stdout)["system"] == "Hi."


def test_renamed_tools_come_with_their_real_names(sweep, cli):
    ping = scenario()
    ping = ping.model_copy(update={"tools": [ping.tools[0].model_copy(update={"alias": "reach"})]})
    sweep(ping, models=["large"], variants=["distinct-names"])
    exported = json.loads(cli("export").stdout)
    assert (exported["tools"][0]["function"]["name"], exported["real_names"]) == ("reach", {"reach": "ping"})
    cli("db", "prune", "--older-than", 0)
    assert "were pruned" in cli("export").stderr


def test_only_a_variants_token_cap_is_exported(sweep, cli):
    sweep(models=["large"], variants=["baseline", "max-tokens=300"], max_tokens=200)
    assert "num_predict" not in cli("export", "--variant", "baseline", "--format", "modelfile").stdout
    assert json.loads(cli("export", "--variant", "max-tokens=300").stdout)["options"] == {"num_predict": 300}


def test_a_logged_system_prompt_is_not_frozen_and_its_change_is_exported(sweep, cli):
    logged = {"expect": Expect.model_validate({"like": [{"calls": [{"tool": "ping", "result": "up"}]}]})}
    states = {"noon": "It is 12:00. The lamp is off.", "night": "It is 23:10. The lamp is on."}
    brief = {"name": "brief", "system_suffix": "Be brief."}
    scenarios = [scenario(name, system=text).model_copy(update=logged) for name, text in states.items()]
    sweep(*scenarios, models=["large"], variants=[brief])
    exported, text = json.loads(cli("export").stdout), cli("export", "--format", "modelfile").stdout
    assert (exported["system"], exported["system_change"]) == (None, {"replace_with": None, "append": "Be brief."})
    assert sorted(exported["scenarios"]) == ["night", "noon"]
    assert "lamp" not in text + json.dumps(exported) and "SYSTEM" not in text
    assert "Keep sending your agent's own" in text and '"Be brief."' in text


@pytest.mark.parametrize("description", ["", "Ping a host."])
def test_tools_that_were_guessed_from_a_log_are_not_exported(sweep, cli, description):
    logged = {"expect": Expect.model_validate({"like": [{"calls": [{"tool": "ping", "result": "up"}]}]})}
    tools = [scenario().tools[0].model_copy(update={"description": description})]
    sweep(scenario().model_copy(update=logged | {"tools": tools}), models=["large"])
    result = cli("export")
    assert len(json.loads(result.stdout)["tools"]) == bool(description)
    assert ("does not describe its tools" in result.stderr) == (not description)


def test_a_name_that_the_protocol_refuses_is_exported_as_it_was_sent(sweep, server, cli):
    sweep(scenario(tool="wx.get_weather"), path="/v1", models=["large"])
    exported = json.loads(cli("export").stdout)
    assert exported["tools"] == server.requests[-1].body["tools"]
    assert exported["real_names"] == {"wx_get_weather": "wx.get_weather"}


def test_a_client_of_ollamas_v1_is_told_what_to_send(sweep, cli):
    sweep(models=["large"], variants=["baseline", "temperature=0.2+think=off+top-k=20"])
    assert json.loads(cli("export", "--variant", "baseline").stdout)["v1_request"] == {"temperature": 0.8, "top_p": 0.9}
    tuned = cli("export", "--variant", "temperature=0.2+think=off+top-k=20")
    assert json.loads(tuned.stdout)["v1_request"] == {"temperature": 0.2, "top_p": 0.9, "reasoning_effort": "none"}
    assert "It cannot send top_k" in tuned.stderr


EXACT = ['"Quoted"\n# no comment\n\tFROM x\r\nsay """this""" and "that"', ' ends in three """', '"\n"', '""\n"" é 😀\n']
CHANGED = {
    'a"""\nPARAMETER top_k 1\nSYSTEM """b': 'a"" "\nPARAMETER top_k 1\nSYSTEM """b',
    '"""\nb""\u200d" \r\nTEMPLATE c\xa0d': '"" "\nb"" " \r\nTEMPLATE c d',
}


def test_ollama_reads_a_modelfile_as_it_was_meant(ollama_url, tmp_path):
    options = {"top_k": 20, "min_p": 0.00001, "repeat_penalty": 1.0, "stop": ['"', "a\nb"]}
    rest = {"tools": [], "request": {}, "real_names": {}, "variant": "v2", "target": None, "sweep_id": 1}
    rest |= {"definition": {"name": "v2", "with": []}}
    rest |= {"scenarios": [], "evidence": "x\nSYSTEM y", "notes": [], "backend": "ollama", "options": options}
    for system, stored in ({text: text for text in EXACT} | CHANGED).items():
        text, notes = modelfile(Configuration(model="smollm2-tools:135m", system=system, **rest))
        (tmp_path / "Modelfile").write_bytes(text.encode())
        environment = os.environ | {"OLLAMA_HOST": ollama_url, "HOME": str(tmp_path)}
        subprocess.run(
            [OLLAMA.fetch(MODELS / "programs"), "create", "exported"], cwd=tmp_path, env=environment, check=True
        )
        try:
            shown = httpx.post(f"{ollama_url}/api/show", json={"model": "exported"}).json()
        finally:
            httpx.request("DELETE", f"{ollama_url}/api/delete", json={"model": "exported"})
        assert (shown["system"], any("differs" in note for note in notes)) == (stored, stored != system)
        assert {"top_k 20", "min_p 1e-05", "repeat_penalty 1", r'stop "\""', r'stop "a\nb"'} <= {
            " ".join(line.split()) for line in shown["parameters"].splitlines()
        }
