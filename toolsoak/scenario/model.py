"""The scenario format."""

import hashlib
import json
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toolsoak.scenario.consistency import ANY_TOOL as ANY_TOOL
from toolsoak.scenario.consistency import check_consistency
from toolsoak.scenario.generators import Generator
from toolsoak.scenario.matcher_syntax import read_answer
from toolsoak.scenario.mistake import Mistake
from toolsoak.scenario.scalars import as_result
from toolsoak.scenario.schema import check_parameters, read_parameters
from toolsoak.settings import Overrides

Matcher = Any
"""A plain value to equal, or a mapping such as `{contains: backup}`."""
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Phrase = Annotated[str, Field(pattern=r"\S")]

_SNAPSHOT = "snapshot"
"""The validation context of a stored scenario. It was checked when stored, and no later rule may refuse it."""


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    def __copy__(self) -> Self:
        """Leaves cached properties behind, since `model_copy(update=...)` would make them stale."""
        copy = super().__copy__()
        for name in copy.__dict__.keys() - type(self).model_fields.keys():
            del copy.__dict__[name]
        return copy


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
        if info.context != _SNAPSHOT:
            parameters = read_parameters(parameters)
            check_parameters(parameters)
        return parameters


class McpTool(ToolNotes):
    description: str | None = None
    """Shown in place of the server's own."""


class McpServer(Part):
    server: str
    """A name from the configuration of the machine that runs the trial, or the built-in `email`."""
    allow: list[str] = []
    """The tools to offer; all of them if left out."""
    overrides: dict[str, McpTool] = {}


class ExpectedCall(Part):
    tool: str
    """Its name, or `*` for any tool on offer."""
    arguments: dict[str, Matcher] = {}
    """An argument left out here only has to fit the tool's schema."""
    other_arguments: Literal["allowed", "forbidden"] = "allowed"
    check_schema: bool = True
    """False leaves the verdict to the matchers alone."""

    def names(self, tool: str) -> bool:
        return self.tool in (tool, ANY_TOOL)


class CallGroup(Part):
    any_order: list[ExpectedCall] = Field(min_length=1)
    parallel: bool = False
    """They must all come in one reply."""


def _kind_of_step(step: Any) -> str:
    is_group = isinstance(step, CallGroup) or (isinstance(step, dict) and step.keys() & CallGroup.model_fields.keys())
    return "group" if is_group else "call"


Step = Annotated[
    Annotated[ExpectedCall, Tag("call")] | Annotated[CallGroup, Tag("group")], Discriminator(_kind_of_step)
]


class Expect(Part):
    calls: list[Step] = []
    """In this order. An empty list means that no call may be made."""
    allow: list[ExpectedCall] = []
    """Harmless calls that may come at any point."""
    answer: Matcher = None
    """What the final answer must match."""
    mail: list[dict[str, Matcher]] | None = None
    """What the built-in email server's sink must have received: each mail's recipients, subject and body."""

    @field_validator("answer")
    @classmethod
    def _read_answer(cls, answer: Any, info: ValidationInfo) -> Any:
        return answer if info.context == _SNAPSHOT else read_answer(answer, ())

    @cached_property
    def groups(self) -> list[CallGroup]:
        return [call if isinstance(call, CallGroup) else CallGroup(any_order=[call]) for call in self.calls]


class UserTurn(Part):
    prompt: Phrase | Annotated[list[Phrase], Field(min_length=1)]
    """What the user says. A list holds paraphrases, of which each repetition gets one."""
    expect: Expect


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
    system: str | None = None
    values: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][\w-]*$")], Generator] = {}
    """Generated anew for each repetition, and written into the rest as `{{name}}`."""
    tools: list[Tool] = []
    mcp: list[McpServer] = []
    followups: list[UserTurn] = []
    """Later turns of the user."""
    phases: list[Phase] = []
    """What the phase-tools variant offers."""
    denials: list[Phrase] = []
    """More phrases, in any language, that keep a sentence from being a claim of success."""
    first_reply_only: bool = False
    """Grade only the calls of the first reply."""
    settings: Overrides = Overrides()

    @model_validator(mode="after")
    def _check_consistency(self, info: ValidationInfo) -> Self:
        if info.context != _SNAPSHOT:
            check_consistency(self)
        return self

    @cached_property
    def user_turns(self) -> list[UserTurn]:
        return [self, *self.followups]

    @cached_property
    def expected_calls(self) -> list[ExpectedCall]:
        return [call for turn in self.user_turns for group in turn.expect.groups for call in group.any_order]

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
    def hash(self) -> str:
        """Changes with anything that can change a verdict."""
        content = self.model_dump(exclude_defaults=True, exclude={"description", "tags", "suites"})
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """The snapshot that a sweep stores."""
        return json.dumps(self.model_dump(exclude_defaults=True))

    @classmethod
    def from_json(cls, text: str) -> "Scenario":
        return cls.model_validate(json.loads(text), context=_SNAPSHOT)
