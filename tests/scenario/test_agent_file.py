import json

import pytest

from tests.plays import calls, transcript_of
from toolsoak.checks.grade import grade
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind, draw

AGENT = """\
system: {file: system.md}
values: {shop: Acme, order: {id: "o-###"}}
settings: {temperature: 0.2, max_tokens: 300}
include: [orders.json]
tools:
  - {name: wipe, effect: true}
allow: read_only
never: [wipe]
"""
SYSTEM = "You work for {{shop}}. Today is {{CURRENT_DATE}}, {{user.name}}. {{!shop}}\n"
EXPORT = [
    {"name": "look", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "cancel", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": False}},
]
CASE = "name: a\nagent: agent/shop.yaml\nprompt: Cancel {{order}}.\nexpect: {calls: [{tool: cancel}]}\n"


@pytest.fixture(autouse=True)
def agent(write):
    write(b"\xef\xbb\xbf" + SYSTEM.replace("\n", "\r\n").encode(), "agent/system.md")
    write(json.dumps({"tools": EXPORT}), "agent/orders.json")
    write(AGENT, "agent/shop.yaml")


def as_met(scenario):
    stored = Scenario.from_json(scenario.to_json())
    return bind(stored, draw(stored, 1))


def outcome(scenario, *replies):
    met = as_met(scenario)
    return grade(met, transcript_of(met, *replies)).outcome


def test_a_scenario_adds_to_its_agent(load, write):
    write(AGENT + "mcp: [{server: a}, {server: b}]", "agent/shop.yaml")
    own = "values: {shop: Zenith}\nsettings: {temperature: 1}\ntools: [{name: look, returns: Open.}]\n"
    scenario = load(CASE + own + "mcp: [{server: b, allow: [x]}, {server: c}]")
    assert [(tool.name, tool.read_only, tool.effect, tool.returns) for tool in scenario.tools] == [
        ("look", True, False, "Open."),
        ("cancel", False, True, None),
        ("wipe", False, True, None),
    ]
    assert [(server.server, server.allow) for server in scenario.mcp] == [("a", []), ("b", ["x"]), ("c", [])]
    assert (scenario.settings.temperature, scenario.settings.max_tokens) == (1, 300)
    assert (draw(scenario, 1)["shop"], draw(scenario, 1)["order"][:2]) == ("Zenith", "o-")
    assert load(CASE + "system: Be brief.").system == "Be brief."


def test_a_prompt_in_a_file_is_literal_unless_it_is_to_be_filled(load, write):
    literal = load(CASE)
    assert as_met(literal).system == SYSTEM
    write(AGENT.replace("system.md", "system.md, fill: true"), "agent/shop.yaml")
    assert as_met(load(CASE)).system == "You work for Acme. Today is {{CURRENT_DATE}}, {{user.name}}. {{shop}}\n"
    alone = "name: a\nprompt: b\nexpect: {}\nsystem: {file: agent/system.md}"
    assert as_met(load(alone)).system == SYSTEM
    before = load(alone).hash
    write("Another prompt.", "agent/system.md")
    assert load(alone).hash != before


def test_house_rules_hold_in_every_turn(load):
    scenario = load(CASE + "followups: [{prompt: More., expect: {allow: [cancel, wipe]}}]")
    first = [calls("look"), calls("cancel"), "It is cancelled."]
    assert outcome(scenario, *first, calls("look"), "Here.") == "pass"
    assert outcome(scenario, *first, calls("wipe"), "Here.") == "forbidden_call"
    assert outcome(scenario, calls("wipe"), *first, "Here.") == "forbidden_call"


def test_an_agents_allow_does_not_lift_a_scenarios_never(load):
    scenario = load(CASE.replace("]}", "], never: look}") + "followups: [{prompt: More., expect: {}}]")
    assert outcome(scenario, calls("cancel"), "It is cancelled.", calls("look"), "Here.") == "forbidden_call"


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("system.md", "../case.yaml", "shop.yaml:1: '../case.yaml' lies outside"),
        ("system.md", "link.md", "shop.yaml:1: 'link.md' lies outside"),
        ("system.md", "lost.md", "shop.yaml:1: there is no file 'lost.md'"),
        ("never:", "nevr:", "shop.yaml:8: unknown key 'nevr'. Did you mean 'never'?"),
        ("[wipe]", "[wipee]", "shop.yaml:8: no tool called 'wipee' is offered. Did you mean 'wipe'?"),
        ("0.2", "hot", "shop.yaml:3: 'temperature' must be a number"),
        ("allow:", "agent:", "shop.yaml:7: unknown key 'agent'"),
        (AGENT, "- a", "shop.yaml:1: an agent file is a mapping"),
    ],
)
def test_a_mistake_is_placed_in_the_agent_file(refusal, write, tmp_path, right, wrong, said):
    (tmp_path / "agent/link.md").symlink_to(tmp_path / "case.yaml")
    write(AGENT.replace(right, wrong), "agent/shop.yaml")
    assert said in refusal(CASE)


def test_a_missing_agent_file(refusal):
    assert refusal(CASE.replace("shop", "shp")).startswith("case.yaml:2: there is no agent file 'agent/shp.yaml'")


def test_a_folder_may_hold_agent_files_and_variants(write, cli, tmp_path, refusal):
    write(CASE)
    write("name: v2\nsystem: {file: agent/system.md}", "v2.yaml")
    write("options: {top_k: 20}", "v3.yaml")
    assert [scenario.name for scenario in find_scenarios([str(tmp_path)])] == ["a"]
    summary = "1 scenario can be passed; 1 agent file, 2 variants and 1 tool set valid; 0 warnings.\n"
    assert cli("check", tmp_path).output.endswith(f"\n{summary}")
    assert "looks like an agent file" in refusal(AGENT, "agent/shop.yaml")
    write("name: b\nagent: agent/shop.yaml", "unfinished.yaml")
    assert "'prompt' is missing" in cli("check", tmp_path).stderr


@pytest.mark.parametrize("checked", ["case.yaml", "agent/shop.yaml"])
def test_check_warns_of_a_path_as_prompt_and_of_a_bare_tool(write, cli, tmp_path, checked):
    write(CASE)
    pasted = "  - {type: function, function: {name: refund}}\nallow:"
    write(AGENT.replace("{file: system.md}", "agent/prompt.md").replace("allow:", pasted), "agent/shop.yaml")
    path, tool = [line for line in cli("check", tmp_path / checked).output.splitlines() if line.startswith("warning")]
    assert "shop.yaml:1: the model is sent this path" in path
    assert "shop.yaml:7: refund has neither `effect` nor `returns`" in tool


def test_only_the_loader_reads_files():
    with pytest.raises(ValueError, match="only a scenario in a file can name another file"):
        Scenario(name="a", prompt="b", expect={}, system={"file": "system.md"})
