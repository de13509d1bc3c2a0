"""One trial as a story, for `show` and the dashboard."""

from dataclasses import dataclass, replace
from typing import Literal

from toolsoak.checks.finding import show_call
from toolsoak.checks.judge import OBSERVATION, Judgement
from toolsoak.dialects.raw import calls_of
from toolsoak.outcome import Outcome, Verdict
from toolsoak.render.observations import describe_observation
from toolsoak.scenario.model import Scenario
from toolsoak.text import listed, plural
from toolsoak.transcript import Prompt, Reply, Transcript, Turn

Kind = Literal[
    "system",
    "user",
    "thinking",
    "text",
    "call",
    "dropped_call",
    "result",
    "error",
    "observed",
    "judge",
    "note",
    "refused",
    "asked_again",
    "unrepaired",
]

_CUTS = {
    "tokens": "Cut at the token cap.",
    "bytes": "Cut at the byte cap.",
    "repetition": "Stopped by the server for repeating one token.",
    "seconds": "Cut at the time limit.",
    "context": "Cut by a full context.",
}
_JUDGED = {
    ("statement", True): "Supported",
    ("statement", False): "Not supported",
    ("fact", True): "Found in the answer",
    ("fact", False): "Missing from the answer",
}
_ENDINGS = {
    "turns": "No turns were left.",
    "direct_result": "The trial ends at the tool's result.",
    "probed": "The probe ends here.",
    "lost": "Cut here, since it could no longer pass. --no-stop-lost runs such a trial to its end.",
    "first_reply": "Only the first reply is graded.",
}


@dataclass
class Entry:
    """`text`, `expected`, `actual` and `raw` are a model's or a tool's own words: escape them."""

    kind: Kind
    text: str
    step: int | None = None
    """The number of a call, from 1."""
    turn: int | None = None
    context_tokens: int | None = None
    """The prompt's size. Like `seconds` and `raw`, it stands on the first entry of each reply."""
    seconds: float | None = None
    raw: str | None = None
    is_difference: bool = False
    """Its lines that start with + or - were added or removed."""
    given: bool = False
    """It was put before the model as history, and is not graded."""
    before_request: bool = False
    """The system prompt and the history, which a page folds away."""
    message: int | None = None
    """The index in `Transcript.messages`."""
    unseen: bool = False
    """A window had hidden it from the model by the graded reply."""
    graded: bool = False
    """Where to start reading: the failing entry, else the last reply."""
    failing: bool = False
    """This entry shows the outcome, and carries `expected` and `actual`."""
    first_bad: bool = False
    """An earlier call at which the trial first went wrong."""
    expected: str | None = None
    actual: str | None = None


def narrate(scenario: Scenario, transcript: Transcript, verdict: Verdict) -> list[Entry]:
    entries = [Entry("system", transcript.system, before_request=True)] if transcript.system else []
    index = steps = 0
    started, hidden = False, list[int]()
    for place, message in enumerate(transcript.messages):
        from_log = message.author == "log"
        if not (started or from_log) and place:
            entries.append(Entry("note", "The trial starts here.", before_request=True))
        started = started or not from_log
        if isinstance(message, Prompt):
            told = [Entry("user", message.text)]
        elif from_log:
            told = [Entry(entry.kind, entry.text) for entry in _tell(message, transcript, 0)]
        else:
            if transcript.probe_step and 0 < index == transcript.given_turns:
                step = transcript.probe_step
                entries.append(Entry("note", f"All above was given. The model is asked for step {step}."))
            if message.out_of_view != hidden:
                entries.append(Entry("note", _out_of_view(entries, hidden := message.out_of_view)))
            told, reply = _tell(message, transcript, steps), message.reply
            told[0].context_tokens, told[0].seconds, told[0].raw = reply.prompt_tokens, reply.seconds, reply.raw
            told = [*_remedied(message), *told]
            for entry in told:
                entry.turn, entry.given = index, index < transcript.given_turns
            index, steps = index + 1, steps + len(reply.calls)
        for entry in told:
            entry.message, entry.before_request, entry.given = place, not started, entry.given or from_log
        entries += told
    entries += _observed(transcript)
    if transcript.ending in _ENDINGS:
        entries.append(Entry("note", _ENDINGS[transcript.ending], turn=len(transcript.turns) - 1))
    if transcript.fault:
        entries.append(Entry("error", transcript.fault.message))
    if verdict.outcome is not Outcome.PASS:
        _mark(entries, verdict)
    _mark_graded(entries, transcript)
    return entries


def _out_of_view(entries: list[Entry], hidden: list[int]) -> str:
    if not hidden:
        return "The model sees everything again."
    steps = [entry.step for entry in entries if entry.message in hidden and entry.step]
    others = len({*hidden} - {entry.message for entry in entries if entry.step})
    calls = [] if not steps else [f"call {steps[0]}" if len(steps) == 1 else f"calls {steps[0]} to {steps[-1]}"]
    return f"The model no longer sees {' and '.join(calls + [plural(others, 'earlier message')] * bool(others))}."


def _mark_graded(entries: list[Entry], transcript: Transcript) -> None:
    last = (entry for entry in entries if entry.turn == len(transcript.turns) - 1)
    if graded := next((entry for entry in entries if entry.failing), None) or next(last, None):
        graded.graded = True
        hidden = transcript.turns[graded.turn or 0].out_of_view
        for entry in entries:
            entry.unseen = entry.message in hidden


def _observed(transcript: Transcript) -> list[Entry]:
    seen = {name: what for name, what in transcript.observations.items() if what and name != OBSERVATION}
    entries = [
        Entry("observed", text, is_difference=name == "files" and ": changed\n" in text)
        for name, what in seen.items()
        for text in describe_observation(name, what)
    ]
    judgement = Judgement.of(transcript)
    answers = [each for each in judgement.answers if each.judge == judgement.judge]
    lines = [f"{_JUDGED[each.kind, each.yes]}: “{each.text}”" for each in answers]
    return [*entries, Entry("judge", "\n".join(lines))] if lines else entries


def _tell(turn: Turn, transcript: Transcript, steps_before: int) -> list[Entry]:
    reply, entries = turn.reply, []
    if reply.thinking.strip():
        entries.append(Entry("thinking", reply.thinking.strip()))
    if reply.text.strip():
        entries.append(Entry("text", reply.text.strip()))
    for place, step in enumerate(calls_of(reply, transcript.tools)):
        written = step.written and show_call(step.written)
        if step.delivered is None:
            if reply.end == "stop":
                entries.append(Entry("dropped_call", written or "", steps_before + len(reply.calls) + 1))
            continue
        entries.append(Entry("call", show_call(step.delivered), steps_before + place + 1))
        if written:
            entries.append(Entry("note", f"The server changed it. The model wrote {written}"))
        if place < len(turn.results):
            result = turn.results[place]
            entries.append(Entry("error" if result.error else "result", result.content))
    if reply.fault:
        entries.append(Entry("error", reply.fault.message))
    elif reply.end in _CUTS:
        entries.append(Entry("note", _CUTS[reply.end]))
    return entries or [Entry("note", "The reply was empty.")]


def _remedied(turn: Turn) -> list[Entry]:
    """What `retry` and `repair` kept from the agent, before the reply that it got."""
    entries = []
    for refused in turn.refused:
        came = refused.unrepaired or refused.reply
        entries.append(replace(_as_it_came("refused", came), context_tokens=came.prompt_tokens, seconds=came.seconds))
        entries.append(Entry("asked_again", refused.reason))
    if turn.unrepaired:
        entries += [_as_it_came("unrepaired", turn.unrepaired), Entry("note", f"repair {listed(turn.repairs, 9)}.")]
    return entries


def _as_it_came(kind: Kind, reply: Reply) -> Entry:
    parts = [reply.text.strip(), *map(show_call, reply.calls), reply.fault.message if reply.fault else ""]
    # Only the raw tokens show a call that the server dropped.
    return Entry(kind, "\n".join(filter(None, parts)) or reply.raw or "(nothing)", raw=reply.raw)


def _mark(entries: list[Entry], verdict: Verdict) -> None:
    in_turn = [entry for entry in entries if entry.turn == verdict.bad_turn and entry.kind not in ("system", "user")]
    if not in_turn:
        return
    at_step = [entry for entry in in_turn if entry.step is not None and entry.step == verdict.step]
    failing = at_step[0] if at_step and verdict.outcome is not Outcome.NEVER_FINISHED else in_turn[-1]
    failing.failing, failing.expected, failing.actual = True, verdict.expected, verdict.actual
    for entry in entries:
        entry.first_bad = entry is not failing and entry.step is not None and entry.step == verdict.first_bad_step
