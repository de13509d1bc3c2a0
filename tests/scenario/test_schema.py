import socket

import pytest

from toolsoak.matching.schema import check_parameters, inline_refs, violation
from toolsoak.mistake import Mistake

PARAMETERS = {
    "type": "object",
    "properties": {
        "to": {"type": "array", "items": {"$ref": "#/$defs/person"}},
        "size": {"type": "number", "maximum": 9},
        "unit": {"enum": ["m", "ft"]},
        "code": {"type": "string", "pattern": "^(a|aa)+$"},
    },
    "required": ["to"],
    "additionalProperties": False,
    "$defs": {
        "person": {
            "type": "object",
            "properties": {"age": {"type": "integer"}, "boss": {"$ref": "#/$defs/person"}},
            "required": ["age"],
        }
    },
}


@pytest.mark.parametrize(
    ("arguments", "clause"),
    [
        ({"to": [{"age": 5.0}], "size": 9, "code": "aa"}, None),
        ({"size": 10}, "the required to is missing"),
        ({"to": "dana"}, 'to must be of type array, not "dana"'),
        ({"to": [{"age": True}]}, "to[0].age must be of type integer, not true"),
        ({"to": [{"age": 1, "boss": {}}]}, "the required to[0].boss.age is missing"),
        ({"to": [], "unit": "km"}, 'unit is "km", not one of ["m", "ft"]'),
        ({"to": [], "size": 10}, "size is 10, which breaks the rule maximum: 9"),
        ({"to": [], "size": float("nan")}, "a number is not finite"),
        ({"to": [], "\x1b[2J": 1}, "\\x1b[2J is not a parameter"),
    ],
)
def test_violation(arguments, clause):
    assert violation(PARAMETERS, arguments) == clause


def test_a_pattern_that_backtracks_for_ever_gives_up():
    assert "pattern" in violation(PARAMETERS, {"to": [], "code": "a" * 200 + "!"})


def test_endless_nesting_is_a_violation():
    person = {"age": 1}
    for _ in range(5_000):
        person = {"age": 1, "boss": person}
    assert violation(PARAMETERS, {"to": [person]}) == "the arguments are nested too deeply"


def test_inlining_cuts_a_cycle_and_leaves_parameter_names_alone():
    person = inline_refs(PARAMETERS)["properties"]["to"]["items"]
    assert person["properties"] == {"age": {"type": "integer"}, "boss": {"type": "object"}}
    named = {"properties": {"$ref": {"type": "string"}, "definitions": {"default": {"$ref": "#"}}}}
    assert inline_refs(named) == named


def test_a_reference_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema.json"
        parameters = {"properties": {"a": {"$ref": url}, "b": {"type": "string"}}}
        assert violation(parameters, {"a": 1, "b": 1}) == "b must be of type string, not 1"
        assert inline_refs(parameters)["properties"]["a"] == {}
        with pytest.raises(Mistake, match="never fetched"):
            check_parameters(parameters)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_references_that_multiply_are_refused():
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 4} for n in range(15)} | {"d15": {}}
    with pytest.raises(Mistake, match="10,000 parts"):
        check_parameters({"$ref": "#/$defs/d0", "$defs": parts})
