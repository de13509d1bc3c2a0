"""Naming what is wrong with a call that the route neither expects nor allows."""

from collections.abc import Iterator
from typing import Any

from toolsoak.checks.finding import Finding, show_call, show_expected
from toolsoak.checks.trial import Move, Trial
from toolsoak.dialects.written import has_markup
from toolsoak.matching.matchers import MISSING, describe, matches
from toolsoak.matching.schema import violation
from toolsoak.outcome import ArgumentError, Outcome
from toolsoak.scenario.model import ExpectedCall
from toolsoak.text import as_json, excerpt
from toolsoak.transcript import Turn


def undeclared(arguments: dict[str, Any], parameters: dict[str, Any]) -> set[str]:
    if "properties" not in parameters or parameters.get("additionalProperties"):
        return set()
    return set(arguments) - set(parameters["properties"])


def diagnose_call(trial: Trial, move: Move) -> Finding:
    at, shown, call = move.at, move.shown, move.call
    name, earlier = excerpt(shown.name, 40) or "a tool with no name", trial.moves[: at.step - 1]

    def finding(outcome: Outcome, what: str) -> Finding:
        return Finding(outcome, at, what, at.expected, show_call(shown))

    if shown.name and shown.name not in trial.exchanges[at.turn].offered:
        if has_markup(shown.name):
            return finding(Outcome.MALFORMED_CALL, f"wrote a call with markup in its name, {name}")
        return finding(Outcome.UNKNOWN_TOOL, f"called {name}, which was never offered")
    if move.standing == "forbidden":
        what = f"made the forbidden call {excerpt(show_call(shown), 100)}"
        return Finding(Outcome.FORBIDDEN_CALL, at, what, "no such call", show_call(shown))
    if call.arguments is None or not shown.name:
        return finding(Outcome.MALFORMED_CALL, f"wrote a call to {name} that cannot be parsed")
    if not at.pending:
        verb = "repeated the call to" if any(each.call.signature == call.signature for each in earlier) else "called"
        return finding(Outcome.UNNEEDED_CALL, f"{verb} {name} where no call was wanted")
    candidates = [expected for expected in at.pending if expected.names(call.name)]
    if not candidates:
        return finding(
            Outcome.WRONG_TOOL, f"called {name} {'before' if move.too_early else 'instead of'} {at.expected_tools}"
        )

    arguments, parameters = call.arguments, trial.tools[call.name].parameters
    nearest = min(candidates, key=lambda expected: len(_mismatches(arguments, expected, parameters)))
    if source := _crossed_from(trial, move, earlier):
        outcome, what = Outcome.CROSSED_ARGUMENTS, f"called {name} with the arguments of {source}"
    else:
        clause = _mismatches(arguments, nearest, parameters)[0]
        outcome, what = Outcome.BAD_ARGUMENTS, f"called {name} with bad arguments: {clause}"
    errors = tuple(_argument_errors(move, nearest, parameters))
    return Finding(outcome, at, what, show_expected(nearest), show_call(shown), errors)


def diagnose_crossed(trial: Trial, move: Move) -> Finding | None:
    """For a call that breaks its schema, where no route says which call was due."""
    if source := _crossed_from(trial, move, trial.moves[: move.at.step - 1]):
        what = f"called {move.shown.name} with the arguments of {source}"
        return Finding(Outcome.CROSSED_ARGUMENTS, move.at, what, "its own arguments", show_call(move.shown))
    return None


def _mismatches(arguments: dict[str, Any], expected: ExpectedCall, parameters: dict[str, Any]) -> list[str]:
    """Each way in which the arguments are not the expected ones, as a clause."""
    found = []
    if expected.check_schema and (broken := violation(parameters, arguments)):
        found.append(broken)
    for name, matcher in expected.arguments.items():
        value = arguments.get(name, MISSING)
        if not matches(matcher, value):
            actual = "missing" if value is MISSING else excerpt(as_json(value), 60)
            found.append(f"{name} was {actual}, expected {excerpt(describe(matcher), 60)}")
    if expected.other_arguments == "forbidden":
        found += [f"{excerpt(name, 40)} was not wanted" for name in arguments if name not in expected.arguments]
    return found


def _argument_errors(move: Move, expected: ExpectedCall, parameters: dict[str, Any]) -> Iterator[ArgumentError]:
    arguments = move.call.arguments or {}
    schema_broken = expected.check_schema and violation(parameters, arguments)
    required = parameters.get("required") if schema_broken else None
    required = required if isinstance(required, list) else []
    # Rules that tie several arguments together cannot be laid on one.
    alone = {key: rule for key, rule in parameters.items() if key not in ("required", "anyOf", "oneOf", "allOf", "if")}
    for name in dict.fromkeys([*expected.arguments, *required, *arguments]):
        value, named = arguments.get(name, MISSING), name in expected.arguments
        wanted = describe(expected.arguments[name]) if named else None
        unmatched = named and not matches(expected.arguments[name], value)
        about = move.at.step, move.call.name, name
        if value is MISSING:
            if unmatched or name in required:
                yield ArgumentError(*about, "missing", wanted, None)
        elif schema_broken and (broken := violation(alone, {name: value})):
            yield ArgumentError(*about, "breaks_schema", wanted or broken, as_json(value))
        elif unmatched:
            yield ArgumentError(*about, "wrong_value", wanted, as_json(value))
        elif not named and expected.other_arguments == "forbidden":
            yield ArgumentError(*about, "unwanted", None, as_json(value))


def _crossed_from(trial: Trial, move: Move, earlier: list[Move]) -> str | None:
    """The other tool, called earlier, whose very arguments or whose parameter names this call carries."""
    call = move.call
    if not call.arguments:
        return None
    foreign = undeclared(call.arguments, trial.tools[call.name].parameters)
    given = (each for each in trial.transcript.messages if isinstance(each, Turn) and each.author == "log")
    logged = (
        [trial.transcript.real(each) for turn in given for each in turn.reply.calls] if trial.scenario.so_far else []
    )
    for other in reversed([*logged, *(each.call for each in earlier)]):
        if other.name == call.name or other.name not in trial.tools:
            continue
        declared = set(trial.tools[other.name].parameters.get("properties", ()))
        if other.arguments == call.arguments or (foreign and foreign <= declared):
            return other.name
    return None
