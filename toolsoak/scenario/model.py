"""The scenario format."""

# ruff: noqa: RUF012 (it cannot see that Part is a pydantic model)

import hashlib
import json
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toolsoak.matching.scalars import as_result
from toolsoak.matching.schema import check_parameters, read_parameters
from toolsoak.mistake import Mistake
from toolsoak.scenario.consistency import check_consistency
from toolsoak.scenario.expect import ANY_TOOL as ANY_TOOL
from toolsoak.scenario.expect import Expect as Expect
from toolsoak.scenario.expect import ExpectedCall as ExpectedCall
from toolsoak.scenario.fixtures import Files
from toolsoak.scenario.generators import Values
from toolsoak.scenario.history import History
from toolsoak.scenario.part import SNAPSHOT, Matcher, Name, Part, Phrase
from toolsoak.scenario.state import PlainCall, State
from toolsoak.scenario.world import Logged, World
from toolsoak.settings import Overrides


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
            check_consistency(self)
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

    @cached_property
    def has_escapes(self) -> bool:
        return "{{!" in json.dumps(self.model_dump(exclude_defaults=True, exclude={"history", "so_far", "world"}))

    @cached_property
    def hash(self) -> str:
        """Changes with anything that can change a verdict."""
        content = self.model_dump(exclude_defaults=True, exclude={"description", "tags", "suites", "weight", "world"})
        if self.world:
            content["world"] = self.world.digest
        for turn in (content, *content.get("followups", ())):
            turn.pop("solution", None)
        for notes in (notes for server in content.get("mcp", ()) for notes in server.get("overrides", {}).values()):
            if notes.get("effect") is False:  # it was once the default, and files that give it keep their hash
                del notes["effect"]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """The snapshot that a sweep stores."""
        return json.dumps(self.model_dump(exclude_defaults=True))

    @classmethod
    def from_json(cls, text: str) -> "Scenario":
        return cls.model_validate(json.loads(text), context=SNAPSHOT)
