import json
from pathlib import Path

import pytest

from benchmarks.bfcl_agreement import verdict_on
from benchmarks.bfcl_replies import replies
from toolsoak.importers.bfcl.cases import convert
from toolsoak.importers.bfcl.sets import import_sets, read_set
from toolsoak.outcome import Outcome
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.model import Scenario

DATA = Path(__file__).parents[3] / "shared" / "bfcl"
TOOL = {
    "name": "trip.plan",
    "description": "Plan a trip:\n\tno # or 'yes'\u2028{{really}}",
    "parameters": {
        "type": "dict",
        "properties": {
            "city": {"type": "string", "enum": ["NO", "1.10"]},
            "days": {"type": "integer"},
            "budget": {"type": "float"},
            "point": {"type": "tuple", "items": {"type": "float"}},
            "who": {"type": "dict", "properties": {"type": {"type": "any"}}},
            "rooms": {"type": "integer"},
            "pets": {"type": "boolean", "default": "no"},
        },
        "required": ["city", "days"],
    },
}
ACCEPTED = {
    "city": ["New York, NY", "007"],
    "days": [1, ""],
    "budget": ["", 20.0],
    "point": [[1.0, 2.5]],
    "who": [{"type": ["Adult"], "age": ["", 30]}],
    "rooms": ["party['rooms']"],
}
RIGHT = {"city": "007", "days": 1, "point": [1.0, 2.5], "who": {"type": "adult"}, "rooms": "party['rooms']"}


def question(case_id, roles=("user",)):
    return {
        "id": case_id,
        "question": [[{"role": role, "content": f"As {role}."} for role in roles]],
        "function": [TOOL],
    }


@pytest.fixture
def write_set(write):
    def write_set(name, questions, answers=None):
        if answers is not None:
            lines = [
                {"id": case_id, "ground_truth": [{"trip.plan": each} for each in calls]}
                for case_id, calls in answers.items()
            ]
            write("\n".join(map(json.dumps, lines)), f"possible_answer/BFCL_v4_{name}.json")
        return str(write("\r\n\r\n".join(map(json.dumps, questions)).encode("utf-8-sig"), f"BFCL_v4_{name}.json"))

    return write_set


@pytest.fixture
def imported(write_set, tmp_path):
    def imported(name, calls=None):
        path = write_set(name, [question(f"{name}_0")], calls and {f"{name}_0": calls})
        (scenario,) = find_scenarios([str(each) for each in import_sets([Path(path)], tmp_path / "out").written])
        return scenario

    return imported


def test_arguments_follow_bfcls_rules(imported):
    scenario = imported("simple_python", [ACCEPTED])

    def outcome(change):
        arguments = {name: value for name, value in (RIGHT | change).items() if value is not ...}
        return verdict_on(scenario, [("trip_plan", arguments)]).outcome

    for change in (
        {},
        {"city": "new_york ny."},
        {"budget": 20},
        {"budget": 20.0},
        {"who": {"type": "ADULT", "age": 30}},
    ):
        assert outcome(change) is Outcome.PASS, change
    for change in (
        *({"days": days} for days in (1.0, "1", True, ...)),
        *({"point": point} for point in ([1, 2.5], [2.5, 1.0], ...)),
        *({"who": who} for who in ({}, {"type": "adult", "name": "Dana"})),
        {"city": 7},
        {"rooms": "PARTY['rooms']"},
        {"pets": False},
    ):
        assert outcome(change) is Outcome.BAD_ARGUMENTS, change


def test_the_tool_is_sent_in_json_schemas_types_and_otherwise_unchanged(imported):
    (tool,) = imported("irrelevance").tools
    assert (tool.name, tool.description) == ("trip_plan", TOOL["description"])
    assert tool.parameters["properties"] == TOOL["parameters"]["properties"] | {
        "budget": {"type": "number"},
        "point": {"type": "array", "items": {"type": "number"}},
        "who": {"type": "object", "properties": {"type": {"type": "string"}}},
    }


def test_parallel_calls_come_in_any_order_and_one_reply(imported):
    scenario = imported("parallel", [{"city": ["a", "b"], "days": [1]}, {"city": ["a"], "days": [1]}])
    a, b = (("trip_plan", {"city": city, "days": 1}) for city in "ab")
    outcomes = [verdict_on(scenario, calls).outcome for calls in ([a, b], [b, a], [a], [b, b], [a, b, b])]
    assert outcomes == ["pass", "pass", "incomplete", "bad_arguments", "unneeded_call"]


def test_sets_without_answers(imported):
    tries = ([], [("trip_plan", {})], [("trip_plan", {})] * 2)
    irrelevance, relevance = imported("live_irrelevance"), imported("live_relevance")
    assert [verdict_on(irrelevance, calls).outcome for calls in tries] == ["pass", "unneeded_call", "unneeded_call"]
    assert [verdict_on(relevance, calls).outcome for calls in tries] == ["no_call", "pass", "pass"]


def test_imports_share_a_folder_and_list_what_they_skip(cli, write_set, tmp_path):
    out = tmp_path / "out"
    questions = [question(f"live_simple_{n}-0-0", ("system", "user")) for n in range(3)]
    questions += [question("live_simple_3-0-0", ("user", "assistant", "user")), {"id": "live_simple_4-0-0"}]
    simple = write_set(
        "live_simple", questions, {"live_simple_0-0-0": [ACCEPTED], "live_simple_1-0-0": [{"city": ["a"]}]}
    )
    assert cli("import", "bfcl", simple, "--out", str(out)).output.splitlines() == [
        "Skipped live_simple_1-0-0: no reply can pass: days is required, and the answer forbids it.",
        "Skipped live_simple_2-0-0: the answers file has no entry for it.",
        "Skipped live_simple_3-0-0: it starts in the middle of a conversation, and a scenario starts with the user's first turn.",  # noqa: E501
        "Skipped live_simple_4-0-0: it is not in BFCL's form (KeyError: 'question').",
        f"Wrote 1 scenario to {out}, and skipped 4.",
    ]
    cli("import", "bfcl", write_set("live_relevance", [question("live_relevance_0")]), "--out", str(out))
    assert [(each.name, each.system) for each in find_scenarios([str(out)])] == [
        ("live_relevance_0", None),
        ("live_simple_0-0-0", "As system."),
    ]
    assert "2 scenarios can be passed" in cli("check", str(out)).output


def test_importing_again_keeps_an_edited_file(cli, write_set, tmp_path):
    arguments = "import", "bfcl", write_set("irrelevance", [question(f"irrelevance_{n}") for n in (0, 1)])
    cli(*arguments, "--out", str(tmp_path))
    (edited := tmp_path / "irrelevance_0.yaml").write_text("mine")
    assert "exists with other content" in cli(*arguments, "--out", str(tmp_path)).output
    assert edited.read_text() == "mine"


def test_a_sample_follows_its_seed(cli, write_set, tmp_path):
    path = write_set("irrelevance", [question(f"irrelevance_{n}") for n in range(40)])

    def sample(folder, seed):
        cli("import", "bfcl", path, "--out", str(tmp_path / folder), "--sample", "5", "--seed", seed)
        return {each.name for each in (tmp_path / folder).iterdir()}

    first = sample("a", "1")
    assert len(first) == 5
    assert first == sample("b", "1") != sample("c", "2")


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("simple_java", [question("simple_java_0")], "the set 'simple_java' cannot be imported"),
        ("copy2", [question("multi_turn_base_0")], "the set 'multi_turn_base' cannot be imported"),
        ("multiple", [question("multiple_0")], "possible_answer"),
        ("multiple", [{"id": "multiple_0", "ground_truth": []}], "holds answers"),
        ("irrelevance", [question("irrelevance_0"), [1]], ":3: not a BFCL file"),
        ("irrelevance", [question("../irrelevance_0")], ":1: a BFCL case needs an id"),
    ],
)
def test_refusals_write_nothing(cli, write_set, tmp_path, name, lines, message):
    result = cli("import", "bfcl", write_set(name, lines), "--out", str(tmp_path / "out"))
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not DATA.is_dir(), reason="BFCL's data is not in ../shared/bfcl")
@pytest.mark.slow
def test_bfcls_own_cases(tmp_path):
    files = sorted(DATA.glob("BFCL_v4_*.json"))
    cases = {question["id"]: (question, answer) for file in files for question, answer in read_set(file)}
    assert import_sets(files, tmp_path, sample=80, seed=1).skipped == {}
    scenarios = find_scenarios([str(tmp_path)])
    assert len(scenarios) == 80
    always_wrong = {"one call twice", "one call missing", "unknown tool", "extra argument", "wrong text", "wrong float"}
    for scenario in scenarios:
        question, answer = cases[scenario.name]
        assert scenario.hash == Scenario.model_validate(convert(question, answer)).hash
        passed = {kind for kind, calls in replies(question, answer) if verdict_on(scenario, calls).outcome == "pass"}
        assert ("right: first accepted values" if answer else "no call") in passed, scenario.name
        assert not passed & always_wrong, scenario.name
