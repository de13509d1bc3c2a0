"""Checks across the parts of one scenario, which also read its matchers in the light of its tools' schemas."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from toolsoak.matching.scalars import PLACEHOLDER
from toolsoak.matching.schema import ANYTHING, UNSEEN, Structure, inline_refs
from toolsoak.matching.syntax import read_fields
from toolsoak.mistake import Mistake, Where, suggest
from toolsoak.scenario.expect import ANY_TOOL, Expect
from toolsoak.scenario.state import FileState, ToolState

if TYPE_CHECKING:
    from toolsoak.scenario.model import Scenario

LITERAL_KEYS = frozenset({"files", "history", "so_far", "world", "like", "unlike"})
"""No value is filled in here."""
_TEXT = {"type": "string"}
_MAIL = Structure.of({"properties": {"recipients": {"type": "array", "items": _TEXT}, "subject": _TEXT, "body": _TEXT}})


def check_consistency(scenario: "Scenario") -> None:
    _check_names(scenario)
    shapes = {tool.name: Structure.of(inline_refs(tool.parameters)) for tool in scenario.tools}
    for index, tool in enumerate(scenario.tools):
        for number, case in enumerate(tool.cases):
            case.when.update(read_fields(case.when, shapes[tool.name], ("tools", index, "cases", number, "when")))
    for expect, where in expectations(scenario):
        for call, keys in expect.named_calls():
            at = (*where, *keys)
            _check_offered(scenario, call.tool, (*at, "tool"))
            shape = shapes.get(call.tool, UNSEEN) if call.check_schema else ANYTHING
            call.arguments.update(read_fields(call.arguments, shape, (*at, "arguments")))
        for index, run in enumerate(expect.like):
            for number, made in enumerate(run.calls):
                _check_offered(scenario, made.tool, (*where, "like", index, "calls", number, "tool"))
        if expect.mail is not None and not scenario.mcp:
            raise Mistake("mail can come only from the email server. Add `mcp: [{server: email}]`.", (*where, "mail"))
        for index, mail in enumerate(expect.mail or []):
            mail.update(read_fields(mail, _MAIL, (*where, "mail", index)))
    if scenario.first_reply_only and (
        scenario.followups or scenario.expect.answer is not None or scenario.expect.facts
    ):
        raise Mistake(
            "only the first reply's calls are graded, so leave out followups and answer, and facts too.",
            ("first_reply_only",),
        )
    _check_state(scenario)
    _check_phases(scenario)
    if scenario.values:
        _check_placeholders(scenario)


def expectations(scenario: "Scenario") -> Iterator[tuple[Expect, Where]]:
    yield scenario.expect, ("expect",)
    yield from ((turn.expect, ("followups", index, "expect")) for index, turn in enumerate(scenario.followups))


def state_calls(scenario: "Scenario") -> Iterator[tuple[ToolState, Where]]:
    for expect, where in expectations(scenario):
        for index, state in enumerate(expect.state):
            if isinstance(state, ToolState):
                yield state, (*where, "state", index, "tool")


def _check_state(scenario: "Scenario") -> None:
    if not scenario.mcp and (scenario.files or any(isinstance(state, FileState) for state in scenario.state)):
        where: Where = ("files",) if scenario.files else ("expect", "state")
        raise Mistake("only an MCP server can reach files. Add one, such as `mcp: [{server: filesystem}]`.", where)
    if scenario.state and scenario.first_reply_only:
        raise Mistake("the first reply's calls are not carried out, so leave out state.", ("first_reply_only",))
    for call, where in state_calls(scenario):
        _check_offered(scenario, call.tool, where)
        if any(tool.name == call.tool and not tool.read_only for tool in scenario.tools):
            raise Mistake(f"state may call only read-only tools, and {call.tool!r} is not marked read_only.", where)
        if call.tool in scenario.notes and scenario.notes[call.tool].effect:
            raise Mistake(f"state may call only read-only tools, and {call.tool!r} has an effect.", where)


def _check_names(scenario: "Scenario") -> None:
    named: list[tuple[str, Where]] = [(tool.name, ("tools", at, "name")) for at, tool in enumerate(scenario.tools)]
    aliases = [(tool.alias, ("tools", at, "alias")) for at, tool in enumerate(scenario.tools) if tool.alias]
    for index, server in enumerate(scenario.mcp):
        named += [(name, ("mcp", index, "allow", at)) for at, name in enumerate(server.allow)]
        for name in server.overrides:
            if server.allow and name not in server.allow:
                hint = suggest(name, server.allow)
                raise Mistake(f"{name!r} is not in the allow list. {hint}", ("mcp", index, "overrides", name))
    for names, noun in ((named, "name"), (aliases, "alias")):
        seen = set()
        for name, where in names:
            if name in seen:
                raise Mistake(f"two tools have the {noun} {name!r}. Change or remove one.", where)
            seen.add(name)


def _check_offered(scenario: "Scenario", name: str, where: Where) -> None:
    offered = scenario.tool_names
    if name not in offered and not (name == ANY_TOOL and offered) and all(server.allow for server in scenario.mcp):
        raise Mistake(f"no tool called {name!r} is offered. {suggest(name, offered)}", where)


def _check_phases(scenario: "Scenario") -> None:
    remaining = scenario.expected_calls
    if scenario.phases and (total := sum(phase.calls for phase in scenario.phases)) != len(remaining):
        raise Mistake(f"the phases' calls add up to {total}, and the scenario expects {len(remaining)}.", ("phases",))
    for index, phase in enumerate(scenario.phases):
        for number, name in enumerate(phase.tools):
            _check_offered(scenario, name, ("phases", index, "tools", number))
        for call in remaining[: phase.calls]:
            if not any(map(call.names, phase.tools)):
                raise Mistake(f"this phase expects a call to {call.tool!r}. Add it.", ("phases", index, "tools"))
        remaining = remaining[phase.calls :]


def placeholders(part: Any, where: Where = ()) -> Iterator[tuple[str, Where]]:
    if isinstance(part, str):
        yield from ((reference, where) for reference in PLACEHOLDER.findall(part))
    elif isinstance(part, dict | list):
        for key, item in part.items() if isinstance(part, dict) else enumerate(part):
            yield from placeholders(key, (*where, key))
            yield from placeholders(item, (*where, key))


def placeholders_in(scenario: "Scenario") -> Iterator[tuple[str, Where]]:
    literal: dict[str, Any] = dict.fromkeys(("values", *LITERAL_KEYS), True) | {"expect": LITERAL_KEYS}
    literal["followups"] = {"__all__": {"expect": LITERAL_KEYS}}
    return placeholders(scenario.model_dump(exclude_defaults=True, exclude=literal))


def _check_placeholders(scenario: "Scenario") -> None:
    for reference, where in placeholders_in(scenario):
        name, *keys = reference.split(".")
        if name not in scenario.values:
            if name.isupper() and "expect" not in where:  # such as Open WebUI's {{CURRENT_DATE}}; `check` warns of it
                continue
            fix = f"{suggest(name, scenario.values)} To send it as it stands, write {{{{!{reference}}}}}."
            raise Mistake(f"no value is called {name!r}. {fix}", where)
        for option in scenario.values[name].choice or [scenario.values[name].constant]:
            for key in keys:
                known = option if isinstance(option, dict) else {}
                if key not in known:
                    raise Mistake(f"not every choice of {name!r} has the key {key!r}. {suggest(key, known)}", where)
                option = known[key]
