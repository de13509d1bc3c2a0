import json
import random
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from toolsoak.errors import InputError
from toolsoak.matching.matchers import mismatch
from toolsoak.scenario.catalog import builtin_scenarios, find_scenarios
from toolsoak.scenario.model import Scenario
from toolsoak.sweep.files import read_sweep_file

EXAMPLES = Path(__file__).parent / "examples"
CLEAN = """\
name: book
prompt: Book a room in Malmö 😀
tools:
  - name: book_room
    parameters:
      type: object
      properties:
        city: {type: string}
        nights: {type: integer}
        guest: {type: object, properties: {code: {type: string}, length: {type: number}}}
        notes: {type: object}
      required: [city]
    returns: Booked.
expect:
  calls:
    - tool: book_room
      arguments:
        city: Malmö
  answer: {contains: booked}
"""
DATA = YAML(typ="safe").load(CLEAN)


def test_snapshots_keep_everything():
    scenarios = [*find_scenarios([str(EXAMPLES)]), *builtin_scenarios()]
    assert [scenario.name for scenario in scenarios[:3]] == ["follow-keys", "send-email", "service-details"]
    for scenario in scenarios:
        for copy in (Scenario.from_json(scenario.to_json()), Scenario.model_validate(scenario.model_dump())):
            assert (copy.hash, copy.to_json()) == (scenario.hash, scenario.to_json())


def test_the_hash_follows_what_can_change_a_verdict(load):
    clean = load(CLEAN)
    assert load(CLEAN + "description: New.\ntags: [a]\nsuites: [b]\n").hash == clean.hash
    assert load(CLEAN.replace("Booked.", "Full.")).hash != clean.hash
    assert clean.model_copy(update={"prompt": "Other."}).hash != clean.hash


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", CLEAN.replace("\n", "\r\n").encode()),
        ("a.yaml", CLEAN.encode("utf-8-sig")),
        ("a.yaml", CLEAN.replace("\n", "\r\n").encode("utf-16")),
        ("a.yaml", b"\xfe\xff" + CLEAN.encode("utf-16-be")),
        ("a.YML", f"%YAML 1.1\n---\n{CLEAN}...\n---\n".encode()),
        ("a.json", json.dumps(DATA, separators=(",", ":")).encode()),
        ("a.json", json.dumps({"$schema": "x", **DATA}, indent="\t", ensure_ascii=False).encode("utf-8-sig")),
    ],
    ids=["crlf", "bom", "utf-16", "utf-16-be", "markers", "compact json", "json with tabs"],
)
def test_files_as_people_save_them(load, name, content):
    assert load(content, name).to_json() == load(CLEAN).to_json()


@pytest.mark.parametrize(
    "word", ["1.10", "007", "42", "1e3", "no", "NO", "True", "2026-01-31", "12:30", "0x1F", ".inf"]
)
def test_an_unquoted_word_is_text_where_text_is_meant(load, word):
    template = """
        name: @
        tags: [@]
        prompt: @
        tools:
          - name: find
            description: @
            parameters:
              properties:
                one: {type: string, enum: [@], description: @}
                many: {type: array, items: {$ref: "#/$defs/text"}}
                maybe: {anyOf: [{type: string}, {type: null}]}
                inner: {type: object, properties: {@: {type: string}}, required: [@]}
              $defs: {text: {type: string}}
            cases: [{when: {one: @}, error: @}]
            returns: @
        expect:
          calls:
            - tool: find
              arguments: {one: {one_of: [@, {equals: @}]}, many: {contains: @}, maybe: @, inner: {@: @}}
          answer: {contains: @}
        """
    unquoted = load(template.replace("@", word))
    assert unquoted.to_json() == load(template.replace("@", f'"{word}"')).to_json()
    assert unquoted.expected_calls[0].arguments["maybe"] == word


def test_an_unquoted_word_is_typed_where_its_type_is_meant(load):
    scenario = load("""
        name: typed
        prompt: Go.
        settings: {think: no, temperature: 0.20}
        tools:
          - name: set
            effect: yes
            parameters:
              properties: {count: {type: integer, maximum: 9}, loud: {type: boolean}, free: {}, code: {}}
              additionalProperties: no
            cases: [{returns: {port: 80, up: true, zip: 01234, country: NO}}]
            returns: {version: 1.10}
        expect:
          calls: [{tool: set, arguments: {count: 007, loud: off, free: 1.50, code: 007}}]
        """)
    tool = scenario.tools[0]
    assert (scenario.settings.think, scenario.settings.temperature, tool.effect) == (False, 0.2, True)
    assert json.dumps(scenario.expected_calls[0].arguments) == '{"count": 7, "loud": false, "free": 1.5, "code": "007"}'
    assert json.dumps(tool.cases[0].returns) == '{"port": 80, "up": true, "zip": "01234", "country": "NO"}'
    assert tool.returns == '{"version": 1.10}'
    assert (tool.parameters["properties"]["count"]["maximum"], tool.parameters["additionalProperties"]) == (9, False)


def test_an_unquoted_number_for_an_mcp_tool_may_be_either(load):
    text = "{name: a, prompt: b, mcp: [{server: s}], expect: {calls: [{tool: t, arguments: {year: 2026}}]}}"
    wanted = load(text).expected_calls[0].arguments
    assert [mismatch(wanted, {"year": year}) for year in (2026, "2026", 2025)] == [None, None, "year"]


def test_a_declared_field_is_not_taken_for_a_matcher(load):
    scenario = load(CLEAN.replace("city: Malmö", "guest: {length: 2}"))
    assert mismatch(scenario.expected_calls[0].arguments, {"guest": {"length": 2}}) is None
    assert Scenario.model_validate(scenario.model_dump()).hash == scenario.hash


@pytest.mark.parametrize("flat", [False, True])
def test_a_tool_in_openais_form(load, flat):
    function = {"name": "book_room", "description": None, "parameters": DATA["tools"][0]["parameters"], "strict": True}
    tool = {"type": "function", "returns": "Booked."} | (function if flat else {"function": function})
    assert load(json.dumps(DATA | {"tools": [tool]})).hash == load(CLEAN).hash


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("prompt:", "promt:", "2: unknown key 'promt'. Did you mean 'prompt'?"),
        ("returns:", "retruns:", "13: unknown key 'retruns'. Did you mean 'returns'?"),
        ("arguments:", "args:", "17: unknown key 'args'. Did you mean 'arguments'?"),
        ("required:", "requierd:", "12: unknown key 'requierd'. Did you mean 'required'?"),
        ("expect:", "settings: {temprature: 1}\nexpect:", "14: unknown key 'temprature'. Did you mean 'temperature'?"),
        ("expect:", "prompt: Again\nexpect:", "14: 'prompt' is given twice, here and on line 2."),
        ("tool: book_room", "tool: bookroom", "16: no tool called 'bookroom' is offered. Did you mean 'book_room'?"),
        ("city: Malmö", "cty: Malmö", "18: the tool's schema has no 'cty' here. Did you mean 'city'?"),
        ("city: Malmö", "guest: {cod: a}", "18: the tool's schema has no 'cod' here. Did you mean 'code'?"),
        ("city: Malmö", "city: {contian: M}", "18: unknown matcher 'contian'. Did you mean 'contains'?"),
        ("city: Malmö", "nights: {min: 1}", "18: unknown matcher 'min'. Did you mean 'at_least'?"),
        ("city: Malmö", "notes: {one-of: [a]}", "18: unknown matcher 'one-of'. Did you mean 'one_of'?"),
        ("city: Malmö", "nights: {near: two}", "18: 'near' takes a number."),
        ("city: Malmö", "nights: {tolerance: 1}", "18: a matcher is needed here"),
        ("city: Malmö", "city: [Malmö, Lund]", "18: a list never matches here."),
        ("contains: booked", "contians: booked", "19: unknown matcher 'contians'. Did you mean 'contains'?"),
        ("contains: booked", "contains: a, ignore_case: [true]", "19: 'ignore_case' takes text"),
        ("contains: booked", "contains: a, ignore_case: true", "19: 'ignore_case' takes the text to compare"),
        ("contains: booked", "regex: '(a'", "19: not a valid regular expression"),
        ("contains: booked", 'regex: "\\bok"', "19: in double quotes \\b is a backspace."),
        ("contains: booked", "regex: '((a{999}){999}){999}'", "19: this regular expression repeats past the limit"),
        ("contains: booked", "contains: booked, thanks", "19: 'thanks' has no value."),
        ("a room", "room #12", "2: YAML drops everything from the # on."),
        ("a room", "this: a room", "2: not valid YAML: a colon is out of place."),
        ("name: book\n", "name:\xa0book\n", "1: not valid YAML: this line has a no-break space"),
        ("name: book\n", "```yaml\nname: book\n", "1: not valid YAML: this is a Markdown fence."),
        ("    returns", "\treturns", "13: not valid YAML: this line is indented with a tab."),
        ("Booked.", "!!python/object/apply:os.getcwd []", "13: the YAML tag"),
        ("Booked.", "Booked.\n    error: Full.", "14: give either returns or error, not both."),
        ("{type: integer}", "{type: int}", "9: JSON Schema has no type 'int'. Did you mean 'integer'?"),
        ("{type: integer}", "{type: integer, minimum: few}", "9: not a valid JSON Schema"),
        ("{type: integer}", "{$ref: other.json}", "9: this reference points to nothing"),
        ("expect:", "  - name: book_room\nexpect:", "14: two tools have the name 'book_room'."),
        ("expect:", "  - function:\n      name: a\n      paramters: {}\nexpect:", "16: unknown key 'paramters'."),
        ("expect:", "tags: core\nexpect:", "14: 'tags' must be a list, such as [a, b], not 'core'."),
        ("expect:", "phases: [{name: a, tools: [book_room], calls: 2}]\nexpect:", "14: the phases' calls add up to 2"),
        ("  answer:", "  mail: []\n  answer:", "19: mail can come only from the email server."),
        ("name: book\n", "", "1: 'name' is missing."),
        (CLEAN, "# nothing\n", "1: there is no scenario in this file."),
        (CLEAN, "just words\n", "1: expected a mapping"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_its_line_and_a_fix(refusal, right, wrong, message):
    said = refusal(CLEAN.replace(right, wrong))
    assert said.startswith(f"case.yaml:{message}")
    assert "\n" not in said


def test_text_in_another_encoding_is_refused(refusal):
    assert "Save it as UTF-8." in refusal(CLEAN.encode("cp1252", "ignore"))


def _doubling(first, step):
    return "\n".join([f"a0: &a0 {first}", *(step.format(n=n, before=f"*a{n - 1}") for n in range(1, 60))])


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (CLEAN + "#" * 1_000_000, "1,000,000 bytes"),
        ("prompt: " + "[" * 100_000, "40 levels"),
        (_doubling("[x]", "a{n}: &a{n} [{before}]"), "40 levels"),
        (_doubling("[x]", "a{n}: &a{n} [{before}, {before}]"), "100,000 values"),
        (f"a: &a {'x' * 50_000}\nb: [{'*a, ' * 200}]", "5,000,000 characters"),
        ("prompt: &a [*a]", "no anchor &a"),
    ],
    ids=["size", "nesting", "nesting by alias", "aliases", "aliased text", "cycle"],
)
def test_limits(refusal, content, limit):
    assert limit in refusal(content)


def test_no_damage_to_a_file_gets_past_the_error_messages(write):
    rng = random.Random(7)
    junk = ["", "~", "[]", "{}", "5", "no", "[[a]]", "{a: [b]}", "{{x}}", "*a", '"\\ud800"', "[{}]", "{anyOf: 5}", "'"]
    text = CLEAN + "values: {x: {choice: [a]}}\nphases: [{name: p, tools: [book_room], calls: 1}]\ninclude: []\n"
    spots = [found.span(1) for found in re.finditer(r"(?=: (\{[^{}\n]*\}|\[[^][\n]*\]|[^{[,}\n]+))", text)]
    refused = 0
    for _ in range(150):
        start, end = rng.choice(spots)
        try:
            find_scenarios([str(write(text[:start] + rng.choice(junk) + text[end:]))])
        except InputError as error:
            assert re.search(r"case\.yaml:\d+: ", str(error))
            refused += 1
    assert refused > 50


def test_a_sweep_file(write):
    spec = read_sweep_file(write("name: 2026-01-31\nmodels: [1.10, qwen3:4b]\non: [no]\nrepetitions: 020\n"))
    assert (spec.name, spec.models, spec.on, spec.repetitions) == ("2026-01-31", ["1.10", "qwen3:4b"], ["no"], 20)
    assert type(spec.models[0]) is str


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: [a]\nrepetition: 3\n", ":2: unknown key 'repetition'. Did you mean 'repetitions'?"),
        ("models: [a]\ncontext: 16k\n", ":2: 'context' must be a whole number"),
        ("models: [a]\ndecide: 90\n", ":2: 'decide' cannot be"),
        ("models: [a]\n---\nmodels: [b]\n", ":3: a second document"),
        ("", ": is empty."),
    ],
)
def test_a_bad_sweep_file(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_sweep_file(write(text))
