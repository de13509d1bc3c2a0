import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from toolsoak.installation import SCENARIOS
from toolsoak.lint import shared_root
from toolsoak.matching.matchers import KEYWORDS
from toolsoak.scenario.catalog import builtin_scenarios, files_in, kind_of
from toolsoak.scenario.model import Scenario
from toolsoak.sweep.check import unpassable

ROOT = Path(__file__).parents[2]
EXAMPLES = Path(__file__).parent / "examples"
MANUAL = (ROOT / "docs/scenarios.md").read_text(encoding="utf-8")
WHOLE_EXAMPLES = [text for text in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "expect:" in text]
CLEAN = """\
name: a
prompt: Paint it.
tools:
  - name: paint_wall
    description: Paint.
    parameters:
      properties:
        colour: {type: string, enum: [red, blue]}
      required: [colour]
    returns: Painted.
expect:
  calls: [{tool: paint_wall, arguments: {colour: red}}]
"""


def test_the_examples_and_the_manuals_can_be_passed(cli, write):
    assert "3 scenarios can be passed" in cli("check", str(EXAMPLES)).output
    result = cli("check", "--strict", str(write("---\n".join(WHOLE_EXAMPLES))))
    assert (result.exit_code, result.output) == (0, "3 scenarios can be passed; 0 warnings.\n")


def test_a_scenario_that_no_model_can_pass(cli, write):
    result = cli("check", str(write(CLEAN.replace("colour: red", "colour: green"))))
    assert result.exit_code == 2
    assert re.search(r"case\.yaml:11: a cannot be passed: .*green", result.stderr)


def test_every_bad_file_is_reported_and_text_stays_text(cli, write, tmp_path):
    write(CLEAN.replace("prompt", "promt"), "1.yaml")
    write(CLEAN + '"[red]\\e[2J": 1\n', "2.yaml")
    write("tools: [{nme: a}]\n", "3.yaml")
    result = cli("check", str(tmp_path), "nowhere.yaml")
    assert result.exit_code == 2
    assert re.findall(r"\d\.yaml:\d+", result.stderr) == ["1.yaml:2", "2.yaml:13", "3.yaml:1"]
    assert "[red]" in result.stderr and "\x1b" not in result.stderr
    assert result.stderr.endswith("Error: Found 4 errors.\n")


@pytest.mark.parametrize(
    ("right", "risky", "warning"),
    [
        (
            "expect:",
            "  - {name: listWalls, returns: None.}\nexpect:",
            ":11: paint_wall and listWalls share the root 'wall'.",
        ),
        ("Paint.", "Paint. " * 100, ":5: the description of paint_wall has 699 characters."),
        ("enum: [red, blue]", "pattern: e, maxLength: 9", ":8: Ollama strips pattern, maxLength from paint_wall"),
        ("      required", "        name: {}\n      required", ":9: paint_wall has a parameter called 'name'."),
        ("[colour]", "[color]", ":9: paint_wall requires 'color' and does not declare it. Did you mean 'colour'?"),
        ("paint_wall", "paint.wall", ":4: some servers refuse the name 'paint.wall'."),
        ("Paint it.", "Paint {{it}}.", ":2: {{it}} is sent as it stands"),
        ("Painted.", "word " * 20_000, "over the context of 4,096"),
        ("expect:", "settings: {context: 100}\nexpect:", "over the context of 100"),
    ],
    ids=lambda value: value[:30],
)
def test_warnings(cli, write, right, risky, warning):
    path = str(write(CLEAN.replace(right, risky)))
    result = cli("check", path)
    assert result.exit_code == 0
    assert warning in result.output and result.output.endswith("; 1 warning.\n")
    assert cli("check", "--strict", path).exit_code == 1


@pytest.mark.parametrize(
    ("a", "b", "root"),
    [
        ("list_services", "getServiceDetails", "services"),
        ("query-db", "run_queries", "query"),
        ("search", "web_search_v2", "search"),
        ("get_time", "get_weather", "get"),
        ("look_up_by_id", "sort_by_date", None),
        ("ping_v2", "trace_v2", None),
        ("read_file", "thread_count", None),
    ],
)
def test_shared_root(a, b, root):
    assert shared_root(a, b) == root


def test_a_sweep_file_is_checked_with_its_scenarios(cli, write):
    write(CLEAN, "mine/a.yaml")
    result = cli("check", str(write("scenarios: [mine]\ncontext: 100\n", "sweep.yaml")))
    assert "over the context of 100" in result.output
    assert result.output.endswith("1 scenario can be passed; 1 sweep file valid; 1 warning.\n")
    result = cli("check", str(write("models: [m]\nvariants: [baseline, windw=4]\nscenarios:\n- mine\n- servics\n")))
    assert result.exit_code == 2
    assert re.search(r"case\.yaml:2: .*windw(?s:.*)case\.yaml:5: .*Did you mean 'services'", result.stderr)


def test_scenarios_lists_the_built_ins(cli):
    table = cli("scenarios").output
    assert all(scenario.name in table for scenario in builtin_scenarios())
    assert "services (3)" in " ".join(table.split())
    listed = json.loads(cli("scenarios", "services", "--format", "json").output)
    assert [(len(entry["tools"]), entry["calls"]) for entry in listed] == [(3, 0), (3, 1), (3, 1)]


def published(kind):
    return json.loads((ROOT / f"schemas/{kind}.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ["scenario", "sweep"])
def test_the_published_schemas_are_current(cli, kind):
    renew = f"toolsoak scenarios --schema {kind} > schemas/{kind}.schema.json"
    assert published(kind) == json.loads(cli("scenarios", "--schema", kind).output), f"Run: {renew}"
    Draft202012Validator.check_schema(published(kind))


def test_the_published_schemas_accept_every_shipped_file_and_catch_mistakes(write):
    validators = {kind: Draft202012Validator(published(kind)) for kind in ("scenario", "sweep")}
    yaml = YAML(typ="safe")
    for path in [*files_in(EXAMPLES), *files_in(SCENARIOS), write("---\n".join(WHOLE_EXAMPLES))]:
        for document in yaml.load_all(path):
            validators["sweep" if kind_of(path) == "sweep" else "scenario"].validate(document)
    for right, wrong in [("returns", "retruns"), ("prompt: Paint it.\n", ""), ("{tool:", "{name:")]:
        assert not validators["scenario"].is_valid(yaml.load(CLEAN.replace(right, wrong)))
    assert not validators["sweep"].is_valid({"model": ["m"]})


def test_the_schema_and_the_manual_name_every_matcher():
    written = {name.removeprefix("$") for name in KEYWORDS}  # the prose matchers are stored under a $
    assert published("scenario")["$defs"]["Matcher"]["properties"].keys() == written
    assert [name for name in written if f"{name}: " not in MANUAL] == []


def test_everything_shipped_can_be_passed(cli):
    result = cli("check", str(SCENARIOS))
    assert result.exit_code == 0, result.stderr
    assert f"{len(builtin_scenarios())} scenarios can be passed" in result.output


def test_a_generated_value_of_the_wrong_type(cli, write):
    text = CLEAN + "  answer: {contains_number: '{{word}}'}\nvalues: {word: {choice: [ten]}}\n"
    result = cli("check", str(write(text)))
    assert result.exit_code == 2
    assert "case.yaml:11: a cannot be passed" in result.stderr


@pytest.mark.parametrize("parameters", ["{colour: {type: string}}", "{type: object, colour: string}"])
def test_parameters_without_properties_are_refused(cli, write, parameters):
    result = cli(
        "check", write(re.sub(r"parameters:.*?\[colour\]", f"parameters: {parameters}", CLEAN, flags=re.DOTALL))
    )
    assert result.exit_code == 2
    assert "case.yaml:6: 'colour' is no keyword of JSON Schema" in result.stderr


def test_an_answer_that_must_be_matched_whole_is_pointed_out(cli, write):
    assert "must be exactly 'Painted'" in cli("check", write(CLEAN + "  answer: Painted\n")).output
    assert cli("check", "--strict", write(CLEAN + "  answer: {equals: Painted}\n")).exit_code == 0


def test_a_files_suites_are_offered_as_run_takes_them(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text("name: hello\nsuites: [own]\nprompt: Hello.\nexpect: {calls: []}")
    for reference in ("mine.yaml", "mine.yaml#own"):
        listed = cli("scenarios", reference, "services").output
        assert ("Suites (-s mine.yaml#NAME): own (1)" in listed, listed.count("Suites (-s NAME)")) == (True, 1)


def test_check_names_the_scenarios_that_a_useless_model_passes(cli, write):
    tools = "prompt: Hi\ntools: [{name: ping, returns: up}]\n"
    expects = {
        "chat": "{calls: []}",
        "greet": "{calls: [], answer: {says: hello}}",
        "call": "{calls: [{tool: ping}]}",
        "report": "{calls: [{tool: ping}], answer: {says: up}}",
    }
    path = write("---\n".join(f"name: {name}\n{tools}expect: {expect}\n" for name, expect in expects.items()))
    result = cli("check", "--strict", str(path))
    assert result.exit_code == 0
    assert result.output.splitlines() == [
        "note: A model that makes no call and says nothing passes 1 scenario: chat. An `answer` would fail it.",
        "note: A model that makes the calls and says nothing passes 1 scenario: call. An `answer` would fail it.",
        "4 scenarios can be passed; 0 warnings.",
    ]


def test_a_warning_that_holds_in_many_files_is_printed_once(cli, write):
    tools = "tools: [{name: get_a, returns: a}, {name: get_b, returns: b}]"
    paths = [write(f"name: s{n}\nprompt: Hi\n{tools}\nexpect: {{calls: []}}", f"many/{n}.yaml") for n in range(3)]
    output = cli("check", str(paths[0].parent)).output
    assert output.count("share the root") == 1
    assert output.endswith("(Also in 2 other places.)\n3 scenarios can be passed; 1 warning.\n")


def test_a_large_sweep_starts_without_replaying_every_scenario_and_says_so():
    hopeless = {"prompt": "Hi", "expect": {"calls": [], "answer": {"all_of": ["a", "b"]}}}
    *found, last = unpassable([Scenario(name=f"s{number}", **hopeless) for number in range(101)])
    assert len(found) == 100
    assert last == "Only 100 of the 101 scenarios were checked. `toolsoak check` checks all."
