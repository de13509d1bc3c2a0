"""What is wrong with a call that the scenario neither expects nor allows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from toolsoak.dialects.written import echoed_tool
from toolsoak.outcome import Outcome
from toolsoak.route import Route, Schemas, mismatches
from toolsoak.scenario.matchers import describe
from toolsoak.scenario.model import ANY_TOOL, ExpectedCall
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Call, Offer


@dataclass(frozen=True)
class Mistake:
    outcome: Outcome
    what: str
    """The end of a sentence whose subject is the step."""
    expected: str | None = None
    actual: str | None = None


def show_call(call: Call) -> str:
    if call.arguments is None:
        return f"{call.name}({call.unparsed or '?'})"
    return f"{call.name}({', '.join(f'{name}={as_json(value)}' for name, value in call.arguments.items())})"


def show_expected(calls: Sequence[ExpectedCall]) -> str:
    shown = [
        f"{call.tool}({', '.join(f'{name}: {describe(matcher)}' for name, matcher in call.arguments.items())})"
        for call in calls
    ]
    return ", ".join(shown) or "no call"


def tool_names(calls: Sequence[ExpectedCall]) -> str:
    return " or ".join(dict.fromkeys("any tool" if call.tool == ANY_TOOL else call.tool for call in calls))


def undeclared(arguments: dict[str, Any], parameters: dict[str, Any]) -> set[str]:
    if "properties" not in parameters or parameters.get("additionalProperties"):
        return set()
    return set(arguments) - set(parameters["properties"])


def diagnose_echo(shown: Call, tools: Sequence[Offer], route: Route) -> Mistake | None:
    """A server's parser can take a tool's definition for a call to it, which fits any tool without parameters."""
    tool = next((tool for tool in tools if tool.name == shown.name), None)
    if tool is None or not shown.arguments:
        return None
    foreign = {name: shown.arguments[name] for name in undeclared(shown.arguments, tool.parameters)}
    if foreign and echoed_tool(f"{tool.name} {as_json(foreign)}", [tool]):
        what = f"wrote the definition of {tool.name} as its arguments"
        return Mistake(Outcome.SCHEMA_ECHO, what, show_expected(route.pending), show_call(shown))
    return None


def diagnose_call(
    shown: Call, real: Call, route: Route, schemas: Schemas, offered: Collection[str], earlier: Sequence[Call]
) -> Mistake:
    """`shown` is the call under the name that the model used, and `offered` holds every such name so far."""
    name = excerpt(shown.name, 40) or "a tool with no name"
    candidates = [expected for expected in route.pending if expected.names(real.name)]

    def mistake(outcome: Outcome, what: str, expected: Sequence[ExpectedCall] = route.pending) -> Mistake:
        return Mistake(outcome, what, show_expected(expected), show_call(shown))

    if shown.name and shown.name not in offered:
        return mistake(Outcome.UNKNOWN_TOOL, f"called {name}, which was never offered")
    if real.arguments is None or not shown.name:
        return mistake(Outcome.MALFORMED_CALL, f"wrote a call to {name} that cannot be parsed")
    if not route.pending:
        verb = "repeated the call to" if real in earlier else "called"
        return mistake(Outcome.UNNEEDED_CALL, f"{verb} {name} where no call was wanted")
    if not candidates:
        relation = "before" if route.comes_later(real) else "instead of"
        return mistake(Outcome.WRONG_TOOL, f"called {name} {relation} {tool_names(route.pending)}")

    arguments, parameters = real.arguments, schemas[real.name]
    nearest = min(candidates, key=lambda expected: len(mismatches(arguments, expected, parameters)))
    if source := _crossed_from(real, schemas, earlier):
        return mistake(Outcome.CROSSED_ARGUMENTS, f"called {name} with the arguments of {source}", [nearest])
    clause = mismatches(arguments, nearest, parameters)[0]
    return mistake(Outcome.BAD_ARGUMENTS, f"called {name} with bad arguments: {clause}", [nearest])


def _crossed_from(call: Call, schemas: Schemas, earlier: Sequence[Call]) -> str | None:
    """The other tool, called earlier, whose very arguments or whose parameter names this call carries."""
    if not call.arguments:
        return None
    foreign = undeclared(call.arguments, schemas[call.name])
    for other in reversed(earlier):
        if other.name == call.name or other.name not in schemas:
            continue
        declared = set(schemas[other.name].get("properties", ()))
        if other.arguments == call.arguments or (foreign and foreign <= declared):
            return other.name
    return None
