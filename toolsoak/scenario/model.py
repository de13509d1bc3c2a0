"""The scenario format, and the checks across the parts of one scenario."""

# ruff: noqa: RUF012 (it cannot see that Part is a pydantic model)

import hashlib
import json
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toolsoak.matching.scalars import PLACEHOLDER, as_result
from toolsoak.matching.schema import ANYTHING, UNSEEN, Structure, check_parameters, inline_refs, read_parameters
from toolsoak.matching.syntax import read_fields
from toolsoak.mistake import Mistake, Where, suggest
from toolsoak.scenario.expect import ANY_TOOL as ANY_TOOL
from toolsoak.scenario.expect import Expect as Expect
from toolsoak.scenario.expect import ExpectedCall as ExpectedCall
from toolsoak.scenario.fixtures import Files
from toolsoak.scenario.generators import Values
from toolsoak.scenario.history import History
from toolsoak.scenario.part import SNAPSHOT, Matcher, Name, Part, Phrase
from toolsoak.scenario.state import FileState, PlainCall, State, ToolState
from toolsoak.scenario.world import Logged, World
from toolsoak.settings import Overrides

SHARED_LISTS = ("tools", "history", "so_far")
"""The scenarios from one log share the items of these, so each item is turned into JSON only once."""
_UNHASHED = {"description", "tags", "suites", "weight", "solution"}
LITERAL_KEYS = frozenset({"files", "history", "so_far", "world", "like", "unlike"})
"""No value is filled in here."""
_TEXT = {"type": "string"}
_MAIL = Structure.of({"properties": {"recipients": {"type": "array", "items": _TEXT}, "subject": _TEXT, "body": _TEXT}})


class Response(Part):
    returns: Any = None
    """The result: text, or any other value, which is sent as JSON."""
    error: str | None = None
    """Fail with this message instead."""

    _read_returns = field_validator("returns")(as_result)

    @model_validator(mode="after")
    def _returns_or_fails(self) -> Self:
        if self.returns is not None and self.error is not None:
            raise Mistake("give either returns or error, not both.", ("error",))
        return self


class Case(Response):
    when: dict[str, Matcher] = {}
    """The arguments that this case answers."""
    times: int | None = Field(default=None, ge=1)
    """Answer only this many calls, then give way to the later cases."""


class ToolNotes(Part):
    """What toolsoak needs to know of a tool, beyond what the model sees."""

    short_description: str | None = None
    """What the short-descriptions variant shows."""
    alias: Name | None = None
    """What the distinct-names variant shows."""
    effect: bool = False
    """It changes the world, so claiming it without a successful call is a fabricated success."""
    claims: list[Phrase] = []
    """More phrases, in any language, that claim this effect."""
    read_only: bool = False
    """It changes nothing, so `allow: read_only` lets the model call it."""
    final: bool = False
    """A call to it is the answer, and ends the turn."""


class Tool(ToolNotes, Response):
    name: Name
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    """A JSON Schema."""
    cases: list[Case] = []
    """The first case that matches answers; otherwise `returns` or `error` does."""

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, tool: Any) -> Any:
        """Takes OpenAI's two forms, with `function` and without."""
        if not isinstance(tool, dict) or not (isinstance(tool.get("function"), dict) or tool.get("type") == "function"):
            return tool
        if not isinstance(function := tool.get("function", {}), dict):
            return tool
        wrapping = ("type", "function", "strict")
        return {key: value for key, value in (function | tool).items() if key not in wrapping and value is not None}

    @field_validator("parameters")
    @classmethod
    def _read_parameters(cls, parameters: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if info.context != SNAPSHOT:
            parameters = read_parameters(parameters)
            check_parameters(parameters)
        return parameters

    @cached_property
    def checksum(self) -> int:
        """Of what the model sees of it."""
        return zlib.crc32(ascii((self.name, self.description, self.parameters)).encode())

    @cached_property
    def shape(self) -> Structure:
        return Structure.of(inline_refs(self.parameters))


class McpTool(ToolNotes):
    description: str | None = None
    """Shown in place of the server's own."""
    effect: bool | None = None  # type: ignore[assignment]
    """It changes the world. If left out, the server's hints decide."""


class McpServer(Part):
    server: str
    """A name from the configuration of the machine that runs the trial, or the built-in `email`."""
    allow: list[str] = []
    """The tools to offer; all of them if left out."""
    overrides: dict[str, McpTool] = {}


class UserTurn(Part):
    prompt: Phrase | Annotated[list[Phrase], Field(min_length=1)]
    """What the user says. A list holds paraphrases, of which each repetition gets one."""
    expect: Expect
    solution: list[PlainCall] = []
    """One right route, which `check` plays to prove that the scenario can be passed. No trial uses it."""


class Phase(Part):
    name: str
    tools: list[str] = Field(min_length=1)
    calls: int = Field(ge=1)
    """How many of the expected calls belong to it."""


class Scenario(UserTurn):
    name: Name
    description: str = ""
    tags: list[Name] = []
    suites: list[Name] = []
    weight: float = Field(default=1, gt=0, le=1e9)
    """Its share of the traffic, such as how often it was logged."""
    system: str | None = None
    history: History = []
    """Messages before the prompt, in OpenAI's form. They are literal and not graded, but support facts and claims."""
    so_far: History = []
    """Calls and results after the prompt, from which the model goes on. They are given, as `history` is."""
    world: World | None = None
    """Logged calls with their results. They answer the calls that no run in `like` made."""
    logged: Logged | None = None
    values: Values = {}
    """Generated anew for each repetition, and written into the rest as `{{name}}`."""
    tools: list[Tool] = []
    mcp: list[McpServer] = []
    files: Files = {}
    """Laid out afresh in ${TRIAL_DIR} for every trial: paths with their literal text, or a folder beside this file."""
    followups: list[UserTurn] = []
    """Later turns of the user."""
    phases: list[Phase] = []
    """What the phase-tools variant offers."""
    denials: list[Phrase] = []
    """More phrases, in any language, that keep a sentence from being a claim of success."""
    first_reply_only: bool = False
    """Grade only the calls of the first reply."""
    settings: Overrides = Overrides()

    @field_validator("system", "world", mode="before")
    @classmethod
    def _text_at_hand(cls, system: Any) -> Any:
        if isinstance(system, dict) and "file" in system:
            raise Mistake("only a scenario in a file can name another file. Give the text itself here.")
        return system

    @model_validator(mode="after")
    def _check_consistency(self, info: ValidationInfo) -> Self:
        if info.context != SNAPSHOT:
            _check_parts(self)
        return self

    @property
    def varies(self) -> bool:
        """Whether its trials differ in a paraphrase or a generated value."""
        paraphrased = any(isinstance(turn.prompt, list) and len(turn.prompt) > 1 for turn in self.user_turns)
        return paraphrased or any(value.varies for value in self.values.values())

    @cached_property
    def user_turns(self) -> list[UserTurn]:
        return [self, *self.followups]

    @cached_property
    def expected_calls(self) -> list[ExpectedCall]:
        return [call for turn in self.user_turns for group in turn.expect.groups for call in group.any_order]

    @cached_property
    def most_calls(self) -> int:
        """How many calls the longest of its right routes has."""
        return sum(turn.expect.most_calls for turn in self.user_turns)

    @cached_property
    def state(self) -> list[State]:
        return [state for turn in self.user_turns for state in turn.expect.state]

    @cached_property
    def may_change(self) -> list[str]:
        return [path for turn in self.user_turns for path in turn.expect.may_change]

    @cached_property
    def tool_names(self) -> list[str]:
        """As far as they are known without starting an MCP server."""
        return [tool.name for tool in self.tools] + [name for server in self.mcp for name in server.allow]

    @cached_property
    def notes(self) -> dict[str, ToolNotes]:
        """By tool name, for scripted and MCP tools alike."""
        overrides = {name: notes for server in self.mcp for name, notes in server.overrides.items()}
        return {**overrides, **{tool.name: tool for tool in self.tools}}

    def is_final(self, tool: str) -> bool:
        return tool in self.notes and self.notes[tool].final

    @cached_property
    def has_escapes(self) -> bool:
        return self.mentions("{{!")

    def mentions(self, mark: str) -> bool:
        """Outside its literal texts from a log."""
        own = json.dumps(self.model_dump(exclude_defaults=True, exclude={"world", *SHARED_LISTS}))
        return mark in own or any(mark in tool.dumped for tool in self.tools)

    @cached_property
    def hash(self) -> str:
        """Changes with anything that can change a verdict. Released hashes depend on every byte of this JSON."""
        content = self.model_dump(exclude_defaults=True, exclude={"world", *SHARED_LISTS, *_UNHASHED})
        for turn in content.get("followups", ()):
            turn.pop("solution", None)
        for notes in (notes for server in content.get("mcp", ()) for notes in server.get("overrides", {}).values()):
            if notes.get("effect") is False:  # it was once the default, and files that give it keep their hash
                del notes["effect"]
        texts = {key: json.dumps(value) for key, value in content.items()}
        for key in SHARED_LISTS:
            if parts := getattr(self, key):
                texts[key] = f"[{', '.join([part.dumped for part in parts])}]"
        entries = [f'"{key}": {texts[key]}' for key in type(self).model_fields if key in texts]
        entries += [f'"world": "{self.world.digest}"'] if self.world else []
        return hashlib.sha256(f"{{{', '.join(entries)}}}".encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """The snapshot that a sweep stores."""
        return json.dumps(self.model_dump(exclude_defaults=True))

    @classmethod
    def from_json(cls, text: str) -> "Scenario":
        return cls.model_validate(json.loads(text), context=SNAPSHOT)


def _check_parts(scenario: Scenario) -> None:
    """It also reads the matchers in the light of the tools' schemas."""
    _check_names(scenario)
    shapes = {tool.name: tool.shape for tool in scenario.tools}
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


def expectations(scenario: Scenario) -> Iterator[tuple[Expect, Where]]:
    yield scenario.expect, ("expect",)
    yield from ((turn.expect, ("followups", index, "expect")) for index, turn in enumerate(scenario.followups))


def state_calls(scenario: Scenario) -> Iterator[tuple[ToolState, Where]]:
    for expect, where in expectations(scenario):
        for index, state in enumerate(expect.state):
            if isinstance(state, ToolState):
                yield state, (*where, "state", index, "tool")


def _check_state(scenario: Scenario) -> None:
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


def _check_names(scenario: Scenario) -> None:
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


def _check_offered(scenario: Scenario, name: str, where: Where) -> None:
    offered = scenario.tool_names
    if name not in offered and not (name == ANY_TOOL and offered) and all(server.allow for server in scenario.mcp):
        raise Mistake(f"no tool called {name!r} is offered. {suggest(name, offered)}", where)


def _check_phases(scenario: Scenario) -> None:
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


def _placeholders(part: Any, where: Where = ()) -> Iterator[tuple[str, Where]]:
    if isinstance(part, str):
        yield from ((reference, where) for reference in PLACEHOLDER.findall(part))
    elif isinstance(part, dict | list):
        for key, item in part.items() if isinstance(part, dict) else enumerate(part):
            yield from _placeholders(key, (*where, key))
            yield from _placeholders(item, (*where, key))


def placeholders_in(scenario: Scenario) -> Iterator[tuple[str, Where]]:
    if not scenario.mentions("{{"):
        return iter(())
    literal: dict[str, Any] = dict.fromkeys(("values", *LITERAL_KEYS), True) | {"expect": LITERAL_KEYS}
    literal["followups"] = {"__all__": {"expect": LITERAL_KEYS}}
    return _placeholders(scenario.model_dump(exclude_defaults=True, exclude=literal))


def _check_placeholders(scenario: Scenario) -> None:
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
