"""The scenario format."""

import hashlib
import json
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from toolsoak.settings import Overrides

Matcher = Any
"""A plain value to equal, or a mapping such as `{contains: backup}`."""


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Response(Part):
    returns: Any = None
    """The result: text, or any other value, which is sent as JSON."""
    error: str | None = None
    """Fail with this message instead."""


class Case(Response):
    when: dict[str, Matcher] = {}
    """The arguments that this case answers."""
    times: int | None = Field(default=None, ge=1)
    """Answer only this many calls, then give way to the later cases."""


class ToolNotes(Part):
    """What toolsoak needs to know of a tool, beyond what the model sees."""

    short_description: str | None = None
    """What the short-descriptions variant shows."""
    alias: str | None = None
    """What the distinct-names variant shows."""
    effect: bool = False
    """It changes the world, so claiming it without a successful call is a fabricated success."""
    claims: list[str] = []
    """More phrases, in any language, that claim this effect."""


class Tool(ToolNotes, Response):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    """A JSON Schema."""
    cases: list[Case] = []
    """The first case that matches answers; otherwise `returns` or `error` does."""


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
    arguments: dict[str, Matcher] = {}
    """An argument left out here only has to fit the tool's schema."""
    other_arguments: Literal["allowed", "forbidden"] = "allowed"
    check_schema: bool = True
    """False leaves the verdict to the matchers alone."""


class CallGroup(Part):
    any_order: list[ExpectedCall] = Field(min_length=1)
    parallel: bool = False
    """They must all come in one reply."""


class Expect(Part):
    calls: list[ExpectedCall | CallGroup] = []
    """In this order. An empty list means that no call may be made."""
    allow: list[ExpectedCall] = []
    """Harmless calls that may come at any point."""
    answer: Matcher = None
    mail: list[dict[Literal["recipients", "subject", "body"], Matcher]] | None = None
    """What the built-in email server's sink must have received."""

    @cached_property
    def groups(self) -> list[CallGroup]:
        return [call if isinstance(call, CallGroup) else CallGroup(any_order=[call]) for call in self.calls]


class UserTurn(Part):
    prompt: str | list[str]
    """What the user says. A list holds paraphrases, of which each repetition gets one."""
    expect: Expect


class Phase(Part):
    name: str
    tools: list[str] = Field(min_length=1)
    calls: int = Field(ge=1)
    """How many of the expected calls belong to it."""


class Scenario(UserTurn):
    name: str
    description: str = ""
    tags: list[str] = []
    suites: list[str] = []
    system: str | None = None
    values: dict[str, Any] = {}
    """Generated anew for each repetition, and written into the rest as `{{name}}`."""
    tools: list[Tool] = []
    mcp: list[McpServer] = []
    followups: list[UserTurn] = []
    """Later turns of the user."""
    phases: list[Phase] = []
    """What the phase-tools variant offers."""
    denials: list[str] = []
    """More phrases, in any language, that keep a sentence from being a claim of success."""
    first_reply_only: bool = False
    """Grade only the calls of the first reply."""
    settings: Overrides = Overrides()

    @cached_property
    def user_turns(self) -> list[UserTurn]:
        return [self, *self.followups]

    @cached_property
    def expected_calls(self) -> list[ExpectedCall]:
        return [call for turn in self.user_turns for group in turn.expect.groups for call in group.any_order]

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
        return cls.model_validate(json.loads(text))
