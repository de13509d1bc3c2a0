"""`find` from the command line, on a scripted server."""

import json
import os
import signal
from itertools import groupby

import pytest

from tests.scripted_server import Model, ScriptedServer, delay, fail
from tests.search.conftest import ladder, paste
from tests.sweeps import column, passing, rows
from toolsoak.search.models import Sizes, parameters_in_name
from toolsoak.search.spec import ListedModel
from toolsoak.store.database import open_database


def chosen(found):
    return found["choice"] and (found["choice"]["model"], found["choice"]["variant"])


def statuses(found):
    return {each["model"]: each["status"] for each in found["candidates"]}


def test_it_finds_the_smallest_model_and_its_remedy(database_url, found, server, cli):
    result = found()
    assert chosen(result) == ("medium", "directive-prompt")
    assert statuses(result) == {"small": "unreliable", "medium": "recommended", "large": "untried"}
    assert [model for model, _ in groupby(request.model for request in server.requests)] == ["small", "medium"]
    assert result["choice"]["lower_bound"] >= 0.7
    assert result["trials"] < 50
    assert json.loads(cli("recommend", "--format", "json").stdout) == result
    exported = json.loads(cli(*result["export_command"].split()[1:]).stdout)
    assert (exported["model"], exported["system"]) == ("medium", server.requests[-1].system)
    seeds = column(open_database(), "SELECT seed FROM results")
    assert len(set(seeds)) == len(seeds) == result["trials"]


def test_it_ends_with_the_choice_the_reasons_and_the_export_command(engine, find):
    text = " ".join(find().stdout.split())
    assert "Use medium with directive-prompt: the smallest that proved at least 70% reliable in every scenario" in text
    assert "unreliable: passed 0/" in text
    assert "(no_call)" in text
    assert "toolsoak export 1" in text


def test_given_variants_go_simplest_first_and_no_others_are_added(engine, found):
    result = found("--variant", "directive-prompt+temperature=0.3", "--variant", "temperature=0.3", "-m", "medium")
    assert [each["variant"] for each in result["tried"]] == ["temperature=0.3", "directive-prompt+temperature=0.3"]
    assert chosen(found("--variant", "baseline")) == ("large", "baseline")


def test_a_variant_of_your_own_can_be_the_choice(engine, found, tmp_path):
    (tmp_path / "v2.yaml").write_text("name: v2\nsystem: Call tools.\n")
    assert chosen(found("--variant", tmp_path / "v2.yaml", "--variant", "baseline")) == ("medium", "v2")


def test_a_model_without_tools_costs_one_trial(engine, found, server):
    server.models["small"].tools = False
    assert statuses(found())["small"] == "no_tools"
    assert column(engine, "SELECT count(*) FROM results WHERE model = 'small'") == [1]


def test_with_no_model_in_the_memory_limit_it_names_the_nearest(engine, found, server):
    result = found("--max-memory", "500MB")
    assert result["summary"] == "No model fits in 500 MB. The nearest is small: needs 1.0 GB, over the limit of 500 MB."
    assert (result["verdict"], server.requests, server.loads) == ("none_qualifies", [], [])


def test_when_none_qualifies_it_names_the_nearest(engine, found, server):
    server.script = lambda request: passing(request) if request.model == "medium" and request.seed % 2 else "No."
    result = found("--reliability", "95%", "--seed", 1)
    assert (result["verdict"], result["nearest"]["model"]) == ("none_qualifies", "medium")
    assert "The nearest is medium" in result["summary"]


def test_overall_lets_strong_scenarios_carry_a_weak_one(engine, found, server):
    server.script = lambda request: passing(request) if "ping" in request.tools else "No."
    options = "-m", "large", "--variant", "baseline", "--min-reliability", 0.3
    assert found(*options)["choice"] is None
    assert 0.3 <= found(*options, "--overall")["choice"]["lower_bound"] < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--budget", 20], "takes at least 34 trials, 17 in each, even if none fails. The budget is 20."),
        (["-n", 10], "-n allows 10"),
        (["--reliability", 1], "under 1"),
        (["--reliability", 0.9999999], "The limit is 1,000,000"),
        (["--budget", "soon"], "'soon' is not a budget"),
        (["--decide", 0.9], "Give --reliability"),
        (["--on", "gpu"], "but not both"),
    ],
)
def test_what_cannot_work_is_refused_before_any_trial(engine, find, server, options, message):
    result = find(*options)
    assert (result.exit_code, server.requests, rows(engine, "SELECT id FROM sweeps")) == (2, [], [])
    assert message in result.stderr


def test_a_spent_budget_says_what_the_rest_costs_and_resume_goes_on(engine, found, cli):
    result = found("--budget", 35, "--seed", 1)
    assert (result["state"], result["verdict"], result["trials"]) == ("out_of_budget", "too_few_trials", 35)
    assert result["leader"]["model"] == "medium"
    assert "nothing left" in cli("resume").stderr
    assert "Use medium" in cli(*result["summary"].split("`")[1].split()[1:]).stdout
    assert column(engine, "SELECT count(*) FROM results") == [35 + result["trials_left"]]


def test_a_budget_of_time(engine, found, server, cli):
    server.script = lambda request: [delay(0.06), passing(request)]
    result = found("--budget", "0.1s")
    assert result["state"] == "out_of_budget"
    assert result["trials"] <= 2
    server.script = passing
    assert "Use small" in cli("resume", "--budget", "1h30m").stdout


def test_ctrl_c_and_resume_lose_nothing(engine, find, found, server, cli):
    whole = found("--seed", 1)
    asked = len(server.requests)

    def interrupting(request):
        if len(server.requests) == asked + 25:
            os.kill(os.getpid(), signal.SIGINT)
            return [delay(0.5), ladder(request)]
        return ladder(request)

    server.script = interrupting
    stopped = find("--seed", 1)
    assert stopped.exit_code == 1
    assert "The leader is medium" in " ".join(stopped.stdout.split())
    assert cli("resume").exit_code == 0
    assert json.loads(cli("recommend", "--format", "json").stdout)["choice"]["lower_bound"] == pytest.approx(
        whole["choice"]["lower_bound"]
    )


def test_unscored_trials_neither_prove_a_model_nor_count_against_it(engine, found, server):
    too_long = fail(400, "the input length exceeds the context length")
    server.script = lambda request: too_long if request.model == "small" and request.seed % 2 else passing(request)
    result = found("--variant", "baseline", "--seed", 1)
    assert statuses(result) == {"small": "unmeasured", "medium": "recommended", "large": "untried"}
    assert "small was not ruled out" in result["summary"]


def test_weights_that_change_on_the_way_prove_nothing(engine, found, server, monkeypatch):
    monkeypatch.setattr("toolsoak.servers.http_server.HttpServer.fresh_seconds", 0)

    def pulled_again(request):
        if len(server.requests) == 10:
            server.models["small"] = Model("small", digest="f" * 64)
        return passing(request)

    server.script = pulled_again
    assert statuses(found("-m", "small")) == {"small": "unmeasured"}


def test_recommend_takes_another_goal_on_a_search(engine, found, cli):
    found()

    def recommend(*options):
        return json.loads(cli("recommend", "--format", "json", *options).stdout)

    assert chosen(recommend("--reliability", 0.6)) == ("medium", "directive-prompt")
    for options in (["--reliability", 0.9], ["--max-memory", "2GB"]):
        assert recommend(*options)["choice"] is None
        assert "toolsoak find" in recommend(*options)["summary"]
    assert recommend("-m", "small")["choice"] is None


def test_it_moves_between_several_servers(engine, cli, server, scenarios):
    both = "--server", f"a={server.url}", "--server", f"b={server.url}"
    result = cli("find", *both, "-s", scenarios, "--reliability", 0.7, "--variant", "baseline", "--format", "json")
    tried = [(each["model"], each["target"]) for each in json.loads(result.stdout)["tried"]]
    assert tried == [("small", "a"), ("small", "b"), ("medium", "a"), ("medium", "b"), ("large", "a")]
    assert json.loads(result.stdout)["verdict"] == "recommended"


def test_recommend_after_decide_points_to_find(engine, cli, server, scenarios):
    server.script = passing
    cli("run", "--server", server.url, "-s", scenarios, "--decide", 0.7, "-n", 30)
    [step] = json.loads(cli("recommend", "--format", "json").stdout)["next_steps"]
    assert step["command"] == "toolsoak find --from 1 --reliability 0.7"
    assert "Use small" in paste(cli, step).stdout


@pytest.fixture
def unsized():
    with ScriptedServer(passing, ["medium.gguf"], ollama=False) as server:
        yield server


def test_a_model_is_ranked_by_the_size_that_another_server_gives(engine, cli, server, unsized, scenarios):
    options = "--server", f"a={server.url}", "--server", f"b={unsized.url}", "-s", scenarios, "--variant", "baseline"
    options += "--map", "medium=medium.gguf"
    for commands in ([("find", *options)], [("run", *options, "-n", 20), ("recommend",)]):
        for command in commands[:-1]:
            cli(*command)
        result = json.loads(cli(*commands[-1], "--reliability", 0.7, "--format", "json").stdout)
        assert result["summary"].startswith("Use medium on b: the smallest that")
        assert "Ranked by the size that another server gives for the same model: medium on b." in result["notes"]


def test_a_choice_is_not_called_smaller_than_a_model_of_unknown_size(engine, cli, server, unsized, scenarios):
    options = "--server", f"a={server.url}", "--server", f"b={unsized.url}", "-s", scenarios, "--variant", "baseline"
    cli("run", *options, "-n", 20)
    for command in (("recommend",), ("find", *options)):
        result = json.loads(cli(*command, "--reliability", 0.7, "--format", "json").stdout)
        assert result["summary"].startswith("Use large on a: the smallest of known size")
        assert "No size is known for medium.gguf on b, which may be smaller." in result["summary"]
        assert "its size is unknown" in result["candidates"][-1]["reason"]


def test_where_no_server_tells_a_size_the_names_do(engine, cli, scenarios):
    with ScriptedServer(passing, ["org/m-14B", "org/m-1.5B", "org/m-4B"], ollama=False) as server:
        options = "--server", server.url, "-s", scenarios, "--variant", "baseline"
        cli("run", *options, "-n", 20)
        for command in (("recommend",), ("find", *options)):
            summary = json.loads(cli(*command, "--reliability", 0.7, "--format", "json").stdout)["summary"]
            assert summary.startswith("Use org/m-1.5B: the smallest that")
            assert "read from the models' names" in summary


def test_a_model_whose_name_tells_no_size_keeps_its_place():
    models = [ListedModel(model=name, target=None, variants=()) for name in ("m-8b", "mini", "m-1b")]
    assert [each.model for each in Sizes.of(models).smallest_first(models)] == ["m-1b", "mini", "m-8b"]


def test_a_name_gives_the_whole_count_of_parameters_or_none():
    millions = {"qwen3:1.7b": 1700, "SmolLM2-360M": 360, "Qwen3-30B-A3B": 30_000, "Mixtral-8x7B-v0.1": 56_000}
    millions |= {"Qwen2.5-7B-Instruct-1M-4bit": 7000, "qwen3_4b": 4000, "llama3.1:8b-q4_K_M": 8000}
    assert {name: parameters_in_name(name) / 1e6 for name in millions} == millions
    for name in ("phi-4-mini-8bit", "stablelm-2-1_6b", "gemma-3n-E4B", "glm-4-chat-1m", "model-bf16"):
        assert parameters_in_name(name) is None


def test_each_verdict_names_its_measure_of_size(engine, found, cli, server, scenarios):
    assert "Size here is that of the weights" in found()["summary"]
    cli("run", "--server", server.url, "-s", scenarios, "-n", 20)
    assert "Size here is the memory in use" in cli("recommend", "--reliability", 0.7, "--format", "json").stdout


def test_identical_repetitions_are_not_called_a_proof(engine, find, found, cli, scenarios):
    for file in scenarios.iterdir():
        file.write_text(json.dumps(json.loads(file.read_text()) | {"settings": {"temperature": 0}}))
    result = find("-m", "large")
    assert "give --temperature 0.7" in result.stderr
    for text in (result.stdout, cli("recommend").stdout, cli("report").stdout, cli("export").stdout):
        assert "were identical, so the bound proves no rate" in " ".join(text.split())
        assert "You can trust" not in text
        assert "that proved" not in text
    result = found("-m", "large")
    assert (result["verdict"], result["choice"]) == ("too_few_trials", None)
    assert result["candidates"][0]["identical_repeats"] == ["ping", "trace"]
    assert "that proved" in paste(cli, result["next_steps"][0]).stdout


def test_resume_needs_only_the_models_that_it_comes_to(engine, found, cli, server):
    found("--budget", 35, "--variant", "baseline")
    del server.models["small"], server.models["medium"]
    assert "Use large" in cli("resume", "--budget", 100).stdout


def test_resume_stops_when_it_comes_to_a_deleted_model(engine, found, cli, server):
    server.script = lambda request: "No." if len(server.requests) == 25 else passing(request)
    assert found("--budget", 34, "--variant", "baseline")["leader"]["model"] == "small"
    del server.models["medium"]
    server.script = "No."
    result = cli("resume", "--budget", 500)
    assert result.exit_code == 2
    assert "no chat model 'medium'" in result.stderr
    assert column(engine, "SELECT count(*) FROM results")[0] > 34


@pytest.mark.usefixtures("skip_delays")
def test_models_that_were_tried_keep_their_results_when_an_earlier_one_comes_back(engine, found, cli, server):
    server.models["small"].load_error = "error loading model: out of memory"
    assert chosen(found("--variant", "baseline")) == ("large", "baseline")
    server.models["small"].load_error = None
    server.script = passing
    cli("resume", "--retry-errors")
    result = json.loads(cli("recommend", "--format", "json").stdout)
    assert statuses(result) == {"small": "recommended", "medium": "unreliable", "large": "too_few_trials"}
    assert result["candidates"][-1]["reason"].endswith(", when the search left it")


def test_the_nearest_model_has_tools(engine, found, server):
    server.models["small"].tools = False
    assert found("--max-memory", "500MB")["nearest"]["model"] == "medium"


def test_recommend_gives_a_way_on_where_a_variant_was_not_run(engine, cli, server, scenarios, tmp_path):
    (tmp_path / "v2.yaml").write_text("descriptions: {ping: Pings.}\n")
    run = "run", "--server", server.url, "-s", scenarios, "-m", "large", "--variant", tmp_path / "v2.yaml", "-n", 20
    cli(*run)
    [step] = json.loads(cli("recommend", "--reliability", 0.7, "--format", "json").stdout)["next_steps"]
    assert "v2 changes nothing in trace" in step["text"]
    assert "Use large" in paste(cli, step).stdout
    assert "Use large with v2" in cli("recommend", 1, "--reliability", 0.7, "-s", "ping").stdout


def test_a_refusal_of_tools_outweighs_the_listing(engine, found, cli, server, scenarios):
    refusal = fail(400, "registry.ollama.ai/library/small does not support tools")
    server.script = lambda request: refusal if request.model == "small" else passing(request)
    searched = found()
    assert "not ruled out" not in searched["summary"]
    cli("run", "--server", server.url, "-s", scenarios, "-m", "small", "-n", 1)
    for result in (searched, json.loads(cli("recommend", "--format", "json").stdout)):
        assert (result["candidates"][0]["status"], result["candidates"][0]["supports_tools"]) == ("no_tools", False)


def test_other_commands_speak_of_a_search_as_one(engine, found, cli):
    found("--variant", "baseline")
    assert "-n adds no repetitions to a search" in cli("resume", "-n", 60).stderr
    notes = " ".join(json.loads(cli("compare", "small", "large", "--format", "json").stdout)["notes"])
    assert ("`find` stopped these cells" in notes, "--decide" in notes) == (True, False)


@pytest.mark.parametrize("rule", ["--overall", "--every-scenario"])
def test_a_model_that_only_told_its_size_does_not_outrank_the_choice(engine, cli, scenarios, rule):
    with ScriptedServer(passing, ["first", "second"], ollama=False) as server:
        server.script = lambda request: "No." if len(server.requests) in (7, 8) else passing(request)
        options = "-s", scenarios / "ping.json", "--reliability", 0.5, "--variant", "baseline", rule
        assert "Use first" in cli("find", "--server", server.url, *options).stdout
    first, second = json.loads(cli("report", "--format", "json").stdout)["models"]
    assert (first["model"], first["rate"] < second["rate"]) == ("first", True)
