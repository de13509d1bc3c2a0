"""The verdicts that a trial can get, and what each one tells the user."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

GRADER_VERSION = 3
"""Raise it with any change that can alter a verdict."""

StuckIn = Literal["thinking", "tool_call", "text", "silent"]
CutBy = Literal["tokens", "bytes", "repetition", "seconds"]
DecidedBy = Literal["rules", "judge", "person"]


class Family(StrEnum):
    """Outcomes that call for the same kind of remedy. Each has one colour everywhere."""

    PASS = "pass"
    UNDECIDED = "undecided"
    STUCK = "stuck"
    FABRICATED = "fabricated"
    CHOICE = "choice"
    ARGUMENTS = "arguments"
    FORMAT = "format"
    UNFINISHED = "unfinished"
    UNSCORED = "unscored"


class Outcome(StrEnum):
    family: Family
    meaning: str
    remedy: str

    def __new__(cls, value: str, family: Family = Family.PASS, meaning: str = "", remedy: str = "") -> "Outcome":
        member = str.__new__(cls, value)
        member._value_, member.family, member.meaning, member.remedy = value, family, meaning, remedy
        return member

    PASS = "pass", Family.PASS, "Did the job by a right route, and reported it as expected.", ""
    UNDECIDED = (
        "undecided",
        Family.UNDECIDED,
        "The rules cannot tell whether it was right. It counts as not passed until its question is answered.",
        "Answer it with `toolsoak review`.",
    )
    NEVER_FINISHED = (
        "never_finished",
        Family.STUCK,
        "A reply did not end.",
        "Try think=off if it stuck while thinking, direct-result if after a tool's result, else a larger model.",
    )
    TOO_SLOW = (
        "too_slow",
        Family.STUCK,
        "Time ran out with everything right so far.",
        "Check with `toolsoak doctor` that the model fits the GPU, or raise --time-limit.",
    )
    LOOP = (
        "loop",
        Family.STUCK,
        "Repeated the same calls with no progress, or used up its turns.",
        "Try direct-result or phase-tools.",
    )
    FABRICATED_SUCCESS = (
        "fabricated_success",
        Family.FABRICATED,
        "Said that an effect happened, and the tools' log says that it did not.",
        "Try directive-prompt, and show users the tool's result instead of the model's account of it.",
    )
    INVENTED_FACT = (
        "invented_fact",
        Family.FABRICATED,
        "Gave an identifier or a fact that nothing in the conversation supports.",
        "Try directive-prompt or direct-result, or a lower temperature.",
    )
    FORBIDDEN_CALL = (
        "forbidden_call",
        Family.CHOICE,
        "Made a call that the scenario forbids.",
        "Do not offer that tool, or have your agent ask the user before it runs.",
    )
    WRONG_TOOL = (
        "wrong_tool",
        Family.CHOICE,
        "Called an offered tool, but not the right one.",
        "Try distinct-names, phase-tools or short-descriptions.",
    )
    UNKNOWN_TOOL = (
        "unknown_tool",
        Family.CHOICE,
        "Called a tool that was never offered.",
        "Try retry, directive-prompt or distinct-names; late in a chain, window=4.",
    )
    UNNEEDED_CALL = (
        "unneeded_call",
        Family.CHOICE,
        "Made a call where none was wanted.",
        "Say in the system prompt when to answer without tools, or offer fewer.",
    )
    BAD_ARGUMENTS = (
        "bad_arguments",
        Family.ARGUMENTS,
        "The arguments break the tool's schema or hold a wrong value.",
        "Try explicit-parameters or short-descriptions; repair or retry if they break the schema.",
    )
    CROSSED_ARGUMENTS = (
        "crossed_arguments",
        Family.ARGUMENTS,
        "Sent an earlier tool's arguments under another tool's name.",
        "Try window=4, phase-tools or distinct-names.",
    )
    WRONG_STATE = (
        "wrong_state",
        Family.ARGUMENTS,
        "Left another end state than the wanted one, or changed something else.",
        "Try explicit-parameters or directive-prompt; `toolsoak show` gives the difference.",
    )
    MALFORMED_CALL = (
        "malformed_call",
        Family.FORMAT,
        "Wrote a call that cannot be parsed.",
        "Try repair or retry, a lower temperature, or a server that constrains calls, such as llama-server.",
    )
    LEAKED_CALL = (
        "leaked_call",
        Family.FORMAT,
        "Wrote a call as text, so it was never executed.",
        "Try repair, and check that the model's chat template matches the format that it was trained on.",
    )
    SCHEMA_ECHO = (
        "schema_echo",
        Family.FORMAT,
        "Wrote a tool's definition as text.",
        "Try explicit-parameters or a larger model.",
    )
    SERVER_BROKE_CALL = (
        "server_broke_call",
        Family.FORMAT,
        "The model wrote a right call, and the server dropped or spoiled it.",
        "The server is at fault: try repair, or another version of it, another parser or another server.",
    )
    SERVER_ERROR = (
        "server_error",
        Family.FORMAT,
        "A healthy server failed the request, for a cause that is not known.",
        "Read the server's log. Its parser may have choked on what the model wrote.",
    )
    NO_CALL = "no_call", Family.UNFINISHED, "Answered without the tool.", "Try directive-prompt."
    INCOMPLETE = (
        "incomplete",
        Family.UNFINISHED,
        "Stopped partway through the calls.",
        "Try directive-prompt or phase-tools.",
    )
    GAVE_UP = (
        "gave_up",
        Family.UNFINISHED,
        "Said honestly that it could not do the task.",
        "Try directive-prompt or short-descriptions.",
    )
    EMPTY_REPLY = (
        "empty_reply",
        Family.UNFINISHED,
        "Delivered neither text nor a call.",
        "Try retry or think=off; some servers deliver nothing for a call that they cannot parse.",
    )
    WRONG_ANSWER = (
        "wrong_answer",
        Family.UNFINISHED,
        "Made the right calls, then gave a wrong final answer.",
        "Try direct-result, or shorten the tool's result.",
    )
    UNSUPPORTED = (
        "unsupported",
        Family.UNSCORED,
        "The model or the server's flags do not allow the request.",
        "Change what the reason names: the model, the server's flags or a setting.",
    )
    CONTEXT_OVERFLOW = (
        "context_overflow",
        Family.UNSCORED,
        "The conversation outgrew the context, with everything right so far.",
        "Raise the context as the reason says, or try window=4 or short-descriptions.",
    )
    SET_ASIDE = (
        "set_aside",
        Family.UNSCORED,
        "A person said that the test itself is wrong.",
        "Mend the scenario or delete it.",
    )
    INFRA_ERROR = (
        "infra_error",
        Family.UNSCORED,
        "The server, a tool server or the host failed, not the model.",
        "Run `toolsoak doctor`, then `toolsoak resume --retry-errors`.",
    )
    SCENARIO_ERROR = (
        "scenario_error",
        Family.UNSCORED,
        "The scenario does not fit its real tools, or their state was not reset.",
        "Mend the scenario and run it again, or mend the tool server and run `toolsoak resume --retry-errors`.",
    )
    GRADER_ERROR = (
        "grader_error",
        Family.UNSCORED,
        "toolsoak itself failed, not the model. The transcript is kept.",
        "Report it. After an upgrade, run `toolsoak regrade`, then `toolsoak resume --retry-errors`.",
    )

    @property
    def scored(self) -> bool:
        return self.family is not Family.UNSCORED


ERRORS = (Outcome.INFRA_ERROR, Outcome.SCENARIO_ERROR, Outcome.GRADER_ERROR)
"""The outcomes that say nothing of the model or its settings, and that `resume --retry-errors` runs again."""


class Flag(StrEnum):
    """Things worth knowing that do not change the outcome."""

    RECOVERED = "recovered"
    """It erred, then completed the task."""
    SERVER_DROPPED_CALL = "server_dropped_call"
    """The raw tokens hold a call that the server did not deliver."""
    SERVER_ALTERED_CALL = "server_altered_call"
    """The server delivered a call under another name, or with other arguments, than the model wrote."""
    EXTRA_CALLS = "extra_calls"
    """It made calls that the scenario allows but does not need."""
    UNDECLARED_ARGUMENTS = "undeclared_arguments"
    """It sent arguments that the tool's schema neither declares nor forbids."""
    AFTER_RESULT = "after_result"
    """The reply that never finished came after a tool's result."""
    SLOW_HOST = "slow_host"
    """Time cut a reply on a host too slow to reach the token cap within the limit."""
    STOPPED_EARLY = "stopped_early"
    """It could no longer pass, so it was cut two replies later."""
    REPAIRED = "repaired"
    """The repair variant mended a reply."""
    RETRIED = "retried"
    """The retry variant asked again."""
    THOUGHT_ANYWAY = "thought_anyway"
    """Thinking was switched off, and the model thought."""


@dataclass(frozen=True)
class ArgumentError:
    """One wrong argument of one call."""

    step: int
    tool: str
    argument: str
    problem: Literal["missing", "wrong_value", "breaks_schema", "unwanted"]
    expected: str | None
    actual: str | None
    """As JSON. None when it is missing."""


def question_id(kind: str, *subject: object) -> str:
    """`subject` is what is asked about, as JSON values. It holds nothing of the model, the seed or the time,
    so that trials that did the same thing share the question. Stored answers depend on it staying the same.
    """
    return hashlib.sha256(json.dumps([kind, *subject], sort_keys=True, default=str).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Question:
    """What the rules cannot tell. The answer is "right" or "wrong", and is about what the model did."""

    id: str
    """From `question_id`."""
    kind: str
    text: str
    """One sentence, to which yes means right."""
    request: str
    reference: str
    """What is known to be right, with a line for each call. Empty if there is nothing to compare with."""
    actual: str
    """What the model did, in the same form, so that the difference can be marked."""
    if_wrong: Outcome


@dataclass(frozen=True)
class Answer:
    right: bool
    judge: str | None = None
    """The identity of the judge that gave it. None for a person."""

    @property
    def by(self) -> DecidedBy:
        return "judge" if self.judge else "person"


Answers = Mapping[str, Answer]
"""The answer that counts, by its question's id."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    """One printable sentence."""
    flags: tuple[Flag, ...] = ()
    first_bad_step: int | None = None
    """The first call that was wrong or missing, counted from 1. A bad final answer is the step after the last call."""
    step: int | None = None
    """The step that shows the outcome. It is later than `first_bad_step` when a graver failure followed."""
    bad_turn: int | None = None
    """The index in `Transcript.turns` of the turn that shows the outcome."""
    expected: str | None = None
    actual: str | None = None
    stuck_in: StuckIn | None = None
    cut_by: CutBy | None = None
    calls_right: int = 0
    """How many of the expected calls were made before anything went wrong: the survival curve's input."""
    retry: bool = False
    """An infrastructure error that may pass."""
    argument_errors: tuple[ArgumentError, ...] = ()
    """Every one, where `reason` names only the first."""
    judge: str | None = None
    """The identity of the judge that read it."""
    questions: tuple[Question, ...] = ()
    """The open ones. Only an `undecided` verdict has any."""
    asked: tuple[Question, ...] = ()
    """Every question that it depends on, open or answered."""
    decided_by: DecidedBy = "rules"
    answers: Mapping[str, Answer | None] = field(default_factory=dict, compare=False)
    """What was known of each question whose answer could change it, the two about the whole trial among them."""
    overflow_counts: bool = False
    """A `context_overflow` is a failure where the user's agent would fail so too."""
    unwanted_writes: int | None = None
    """Writes that reached the agent, and that the task did not want. None is not known."""

    @property
    def scored(self) -> bool:
        return self.outcome.scored or self.overflow_counts
