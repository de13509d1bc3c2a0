"""Schemas and tool listings as real servers write them."""

import json
import random

import pytest

from toolsoak.matching.schema import Structure, check_parameters, inline_refs, violation, without_mistakes

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
POSITIVE = {"type": "number", "minimum": 0, "exclusiveMinimum": True}


def taking(rule, **more):
    return {"type": "object", "properties": {"a": rule}, **more}


@pytest.mark.parametrize(
    ("parameters", "right", "wrong", "clause"),
    [
        (taking(POSITIVE, **{"$schema": DRAFT_4}), 0.5, 0, "a is 0, which breaks the rule exclusiveMinimum: 0"),
        (taking(POSITIVE), 0.5, 0, "a is 0, which breaks the rule exclusiveMinimum: 0"),
        (taking({"maximum": 5, "exclusiveMaximum": False}), 5, 6, "a is 6, which breaks the rule maximum: 5"),
        (taking({"minimum": 1, "exclusiveMinimum": 0.5}), 1, 0.75, "a is 0.75, which breaks the rule minimum: 1"),
        (taking({"type": "string", "nullable": True}), None, 1, "a must be of type string, not 1"),
        (taking({"enum": ["x"], "nullable": True}), None, "y", 'a is "y", not one of ["x"]'),
        (taking({"type": "string", "nullable": False}), "x", None, "a must be of type string, not null"),
        (taking({"type": "any", "maxLength": 1}), [1], "xy", 'a is "xy", which breaks the rule maxLength: 1'),
        (taking({"type": "string", "required": True}), "x", 1, "a must be of type string, not 1"),
        (taking({"type": "string", "pattern": "(["}, required="a b"), "x", 1, "a must be of type string, not 1"),
        (taking({"type": "string", "enum": []}, required=None), "x", 1, "a must be of type string, not 1"),
        (taking({"items": [{"type": "string"}]}), ["x", 1], [1], "a[0] must be of type string, not 1"),
        (taking({"multipleOf": 0.01}), 19.99, 0.001, "a is 0.001, which breaks the rule multipleOf: 0.01"),
        (
            taking({"$schema": DRAFT_4, "properties": {"b": {"type": "any"}}, "required": ["b"]}),
            {"b": 1},
            {},
            "the required a.b is missing",
        ),
        (
            taking({"additionalProperties": False, "anyOf": [{"properties": {"b": {}}}]}),
            {},
            {"b": 1},
            "a.b is not a parameter",
        ),
        (
            taking({"additionalProperties": False, "patternProperties": {"^x": {}}}),
            {"x1": 1},
            {"x1": 1, "b": 1},
            "a.b is not a parameter",
        ),
    ],
)
def test_the_rules_that_make_sense_still_hold(parameters, right, wrong, clause):
    assert violation(parameters, {"a": right}) is None
    assert violation(parameters, {"a": wrong}) == clause


def test_draft_4_can_be_written_in_a_scenario():
    parameters = taking(POSITIVE, **{"$schema": DRAFT_4})
    assert without_mistakes(parameters) == parameters


KEYWORDS = """type properties required items prefixItems additionalProperties patternProperties propertyNames enum const
anyOf oneOf allOf not if then $ref $id $schema $defs pattern minimum exclusiveMinimum multipleOf minLength uniqueItems
contains dependencies dependentRequired unevaluatedProperties nullable format""".split()  # noqa: SIM905
OPERANDS = [
    None,
    True,
    False,
    0,
    1.5,
    "",
    "any",
    "string",
    "(",
    "#/$defs/a",
    "#/type",
    DRAFT_4,
    [],
    ["a"],
    [1, None],
    {},
]


def test_no_schema_raises():
    chance = random.Random(1)

    def schema(depth):
        return {keyword: operand(depth) for keyword in chance.sample(KEYWORDS, 3)}

    def operand(depth):
        if not depth or chance.random() < 0.5:
            return chance.choice(OPERANDS)
        inner = schema(depth - 1)
        return chance.choice([inner, [inner], {"a": inner}])

    refused = 0
    for number in range(1_000):
        parameters = taking(schema(2)) | schema(2)
        Structure.of(inline_refs(parameters))
        refused += sum(bool(violation(parameters, {"a": value})) for value in (None, 1, "a", [1, 1], {"a": 1}))
        if number < 40:
            check_parameters(without_mistakes(parameters))
    assert 500 < refused < 4_500


SCHEMA = {"type": "object", "properties": {"part": {"type": "string"}}, "required": ["part"]}
LISTED = {"name": "check_stock", "title": "Stock", "description": "Show it.", "inputSchema": SCHEMA, "_meta": {}}
LISTED |= {"outputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
INSPECTED = {"key": "tool:check_stock", "name": "check_stock", "description": "Show it.", "input_schema": SCHEMA}
INSPECTED |= {"output_schema": None, "annotations": None, "tags": ["stock"], "enabled": True, "meta": None}
SCENARIO = "{name: a, prompt: b, include: tools.json, tools: [{name: check_stock, returns: none}], expect: {}}"


@pytest.mark.parametrize(
    "export",
    [
        [LISTED],
        {"tools": [LISTED], "nextCursor": None},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [LISTED]}},
        {"serverInfo": {"name": "stock"}, "capabilities": {}, "tools": [LISTED], "prompts": [], "resources": []},
        {"server": {"name": "stock"}, "environment": {}, "tools": [INSPECTED], "prompts": [], "templates": []},
    ],
)
def test_an_export_is_included_as_it_is(export, write, load, cli):
    path = write(json.dumps(export), "tools.json")
    (tool,) = load(SCENARIO).tools
    assert (tool.description, tool.parameters, tool.returns) == ("Show it.", SCHEMA, "none")
    assert cli("check", str(path.parent)).exit_code == 0


def test_an_exported_schema_is_not_refused(write, load):
    odd = {"type": "object", "properties": {"part": {"type": "any", "description": "Which."}}, "required": None}
    write(json.dumps([{"name": "check_stock", "description": None, "inputSchema": odd}]), "tools.json")
    assert load(SCENARIO).tools[0].parameters == {"type": "object", "properties": {"part": {"description": "Which."}}}


def test_an_openapi_document_gets_advice(write, refusal):
    write(json.dumps({"openapi": "3.1.0", "info": {}, "paths": {}}), "tools.json")
    assert refusal(SCENARIO).startswith("tools.json:1: this is an OpenAPI document")
