import json

import pytest

from toolsoak.errors import InputError
from toolsoak.scenario.catalog import builtin_scenarios, find_builtin, find_scenarios

TOOLS = """
tools:
  - {name: ping, description: Ping., error: Down.}
  - {name: trace, returns: ok}
  - {name: scan}
"""


def tiny(name, prompt="Hi."):
    return f"{{name: {name}, prompt: {prompt}, expect: {{}}}}\n"


def names(*references, base=None):
    return [scenario.name for scenario in find_scenarios([str(each) for each in references], base)]


def test_a_folder_gives_its_scenarios_in_natural_order(write, tmp_path):
    for name, text in {
        "a-10.yml": tiny("ten"),
        "a-5.yaml": tiny("five") + "---\n" + tiny("six"),
        "deep/b.JSON": '[{"name": "deep", "prompt": "Hi.", "expect": {}, "tags": ["x"]}]',
        "tools.yaml": TOOLS,
        "sweep.yaml": "models: [m]\nscenarios: [.]\n",
        "._a-5.yaml": b"\x00\x05",
        ".git/c.yaml": "[",
        "notes.txt": "[",
    }.items():
        write(text, name)
    assert names(tmp_path) == ["five", "six", "ten", "deep"]
    assert names("a-10.yml", ".", base=tmp_path) == ["ten", "five", "six", "deep"]
    assert names("a-5.yaml#six", ".#tag:x", base=tmp_path) == ["six", "deep"]


def test_a_broken_scenario_in_a_folder_is_not_passed_over(write, tmp_path):
    write(tiny("good"), "good.yaml")
    write("name: bad\nPrompt: Hi.\nExpect: {}\n", "bad.yaml")
    with pytest.raises(InputError, match=r"bad\.yaml:2: unknown key 'Prompt'"):
        names(tmp_path)


def test_one_name_for_two_scenarios(write):
    first, same, other = write(tiny("a"), "1.yaml"), write(tiny("a"), "2.yaml"), write(tiny("a", "Yo."), "3.yaml")
    assert names(first, same) == ["a"]
    with pytest.raises(InputError, match=r"3\.yaml:1: a different scenario is also called 'a', at .*1\.yaml:1"):
        names(first, other)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("servises", "Did you mean 'services'?"),
        ("nowhere/a.yaml", "There is no file or folder"),
        ("", "There is no scenario or suite"),
        ("a\0" * 5_000, "There is no scenario or suite"),
    ],
    ids=["misspelt", "path", "empty", "junk"],
)
def test_an_unknown_reference(reference, message):
    with pytest.raises(InputError, match=message):
        find_scenarios([reference])


def test_find_builtin_never_reads_a_path(write):
    with pytest.raises(InputError, match="There is no scenario or suite"):
        find_builtin([str(write(tiny("mine")))])


def test_the_quick_search_finds_what_reading_everything_finds():
    wanted = {}
    for scenario in builtin_scenarios():
        for reference in {scenario.name, *scenario.suites, *(f"tag:{tag}" for tag in scenario.tags)}:
            wanted.setdefault(reference, []).append(scenario.name)
    assert len(wanted["services"]) == 3
    assert {reference: [each.name for each in find_builtin([reference])] for reference in wanted} == wanted


def test_included_tools_are_picked_and_changed_in_place(write, load):
    write(TOOLS, "sets/net.yaml")
    write("include: {file: net.yaml, only: [trace, ping]}\n", "sets/some.yaml")
    write(json.dumps([{"type": "function", "function": {"name": "dig", "description": "Dig."}}]), "pasted.json")
    scenario = load("""
        name: a
        prompt: Hi.
        include: [sets/some.yaml, pasted.json]
        tools:
          - {name: own}
          - {name: ping, returns: pong}
          - {name: dig, returns: 1.2.3.4}
        expect: {}
        """)
    assert [(tool.name, tool.description, tool.returns, tool.error) for tool in scenario.tools] == [
        ("trace", "", "ok", None),
        ("ping", "Ping.", "pong", None),
        ("dig", "Dig.", "1.2.3.4", None),
        ("own", "", None, None),
    ]


@pytest.mark.parametrize(
    ("include", "tools", "message"),
    [
        ("nett.yaml", TOOLS, "case.yaml:2: there is no tool set 'nett.yaml'. Did you mean 'net.yaml'?"),
        ("{file: net.yaml, only: [pign]}", TOOLS, "case.yaml:2: net.yaml has no tool 'pign'. Did you mean 'ping'?"),
        ("net.yaml", TOOLS.replace("returns", "return"), "net.yaml:3: unknown key 'return'. Did you mean 'returns'?"),
        ("net.yaml", "include: net.yaml\n", "net.yaml:1: net.yaml includes this file in turn."),
        ("net.yaml, net.yaml", TOOLS, "net.yaml:2: two tools have the name 'ping'."),
        ("net.yaml, " * 101, "tools: []", "case.yaml:2: over the limit of 100 included files."),
    ],
    ids=["no file", "no tool", "mistake inside", "circle", "twice", "too many"],
)
def test_a_bad_include(write, refusal, include, tools, message):
    write(tools, "net.yaml")
    assert refusal(f"name: a\ninclude: [{include}]\nprompt: Hi.\nexpect: {{}}\n").startswith(message)


def test_scenarios_share_the_keys_above_them(write):
    short, long = find_scenarios(
        [
            str(
                write("""
                system: Be brief.
                prompt: [Go., Start.]
                tags: [chain]
                settings: {max_tokens: 9}
                tools: [{name: ping, returns: pong}]
                scenarios:
                  - {name: short, expect: {calls: &start [&ping {tool: ping}]}}
                  - name: long
                    prompt: [Go on.]
                    tags: [slow]
                    settings: {context: 99}
                    tools: [{name: trace}]
                    expect: {calls: [*start, {<<: *ping, tool: trace}]}
                """)
            )
        ]
    )
    assert (short.prompt, short.tags, short.tool_names) == (["Go.", "Start."], ["chain"], ["ping"])
    assert (long.system, long.prompt, long.tags) == ("Be brief.", ["Go on."], ["chain", "slow"])
    assert (long.settings.max_tokens, long.settings.context) == (9, 99)
    assert [call.tool for call in long.expected_calls] == long.tool_names == ["ping", "trace"]
