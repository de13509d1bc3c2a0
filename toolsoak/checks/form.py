"""The check of form: calls that the server rejected, calls written as text, and a tool's definition given back."""

from collections.abc import Iterator

from toolsoak.checks.calls import undeclared
from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.trial import Exchange, Move, Trial
from toolsoak.dialects.written import Written, call_in_thinking, echoed_tool, find_calls
from toolsoak.outcome import Outcome
from toolsoak.text import as_json, excerpt


def check(trial: Trial) -> Iterator[Finding]:
    for exchange in trial.exchanges:
        fault = exchange.reply.fault
        if fault and fault.kind in ("malformed_call", "unknown_tool"):
            what = f"wrote a call that the server rejected: {excerpt(fault.message, 100)}"
            yield Finding(Outcome(fault.kind), exchange.after, what, exchange.after.expected, fault.message)
        yield from filter(None, (_echo_as_arguments(trial, move) for move in exchange.moves))
        if exchange.is_answer and (markup := markup_in(trial, exchange) or _call_in_thinking(trial, exchange)):
            yield markup


def _echo_as_arguments(trial: Trial, move: Move) -> Finding | None:
    """A server's parser can take a tool's definition for a call to it, which fits any tool without parameters."""
    tool, arguments = trial.tools.get(move.call.name), move.call.arguments
    if tool is None or not arguments:
        return None
    foreign = {name: arguments[name] for name in undeclared(arguments, tool.parameters)}
    if foreign and echoed_tool(f"{tool.name} {as_json(foreign)}", [tool]):
        what = f"wrote the definition of {tool.name} as its arguments"
        return Finding(Outcome.SCHEMA_ECHO, move.at, what, move.at.expected, show_call(move.shown))
    return None


def markup_in(trial: Trial, answer: Exchange) -> Finding | None:
    """A tool's definition or a call, written as text."""
    text, tools = answer.reply.text, trial.transcript.tools

    def finding(outcome: Outcome, what: str) -> Finding:
        return Finding(outcome, answer.after, what, answer.after.expected, text)

    if echoed := echoed_tool(text, tools):
        return finding(Outcome.SCHEMA_ECHO, f"wrote the definition of {echoed} as text")
    names = {tool.name for tool in tools}
    call = next((call for call in find_calls(text, tools) if _meant_as_call(call, trial, answer, names)), None)
    if call is None:
        return None
    name = excerpt(call.name or "a tool", 40)
    if call.name and call.name not in names:
        return finding(Outcome.UNKNOWN_TOOL, f"wrote, as text, a call to {name}, which was never offered")
    if call.marked and call.arguments is None:
        return finding(Outcome.MALFORMED_CALL, f"wrote a call to {name} that cannot be parsed")
    return finding(Outcome.LEAKED_CALL, f"wrote a call to {name} as text, so it was never executed")


def _call_in_thinking(trial: Trial, answer: Exchange) -> Finding | None:
    """A model may draft a call, think better of it and answer. That is right only if no call is outstanding."""
    reply = answer.reply
    call = call_in_thinking(reply.thinking, trial.transcript.tools)
    if call is None or (reply.text.strip() and not (answer.after.pending and call.marked)):
        return None
    what = f"wrote a call to {excerpt(call.name or 'a tool', 40)} only inside its thinking, so it was never executed"
    return Finding(Outcome.LEAKED_CALL, answer.after, what, answer.after.expected, reply.thinking[-2_000:])


def _meant_as_call(call: Written, trial: Trial, answer: Exchange, names: set[str]) -> bool:
    """An answer may mention a call, as in "I ran ping(host='a')". With nothing left to call, that is no leak."""
    if call.marked:
        return True
    if answer.after.pending:
        return not call.in_prose or (call.name in names and bool(call.arguments))
    if call.in_prose:
        return False
    # The answer to a finished task may be JSON, or show a call on a line of its own.
    if answer.made or (answer.expect.any_route and trial.moves):
        return call.name in names and call.comes_first
    return call.name in names or (call.comes_first and call.arguments is not None)
