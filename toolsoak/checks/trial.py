"""A transcript laid along its scenario's route, which is what every check reads. Nothing is judged here."""

from dataclasses import dataclass, field
from typing import Any

from toolsoak.checks.finding import Place
from toolsoak.dialects.raw import CallVersions, calls_of
from toolsoak.dialects.thinking import split_thinking
from toolsoak.matching.scalars import as_text
from toolsoak.route import Route, Standing
from toolsoak.scenario.model import Expect, Scenario
from toolsoak.transcript import Call, Offer, Reply, ToolResult, Transcript, Turn


@dataclass(frozen=True)
class Move:
    """One call, and what it was to the route."""

    at: Place
    user_turn: int
    shown: Call
    """Under the name that the model used."""
    call: Call
    """Under its tool's real name."""
    standing: Standing
    too_early: bool
    """It is wrong now, and its tool is expected later."""
    result: ToolResult | None = None
    succeeded: bool = False


@dataclass(frozen=True)
class Discrepancy:
    """A call that the model wrote, and the server dropped or delivered as another."""

    written: Move
    """As it would have stood."""
    delivered: Move | None


@dataclass(frozen=True)
class Exchange:
    """One reply of the model's."""

    user_turn: int
    reply: Reply
    expect: Expect
    offered: frozenset[str]
    """Every name that had been on offer by then."""
    moves: list[Move]
    discrepancies: list[Discrepancy]
    after: Place
    """Where the trial stood once its calls were made."""
    made: int
    """How many of this user turn's expected calls had been made by then."""
    split_parallel: bool
    final: bool = False
    """It called a final tool, whose arguments stand as the reply's text."""

    @property
    def is_answer(self) -> bool:
        return self.reply.end == "stop" and (self.final or not self.reply.calls)


@dataclass
class Trial:
    scenario: Scenario
    """With this repetition's values filled in."""
    transcript: Transcript
    tools: dict[str, Offer]
    """By their real names."""
    exchanges: list[Exchange] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    """The calls that the server delivered."""
    complete: bool = False
    """Every expected call was made."""

    @property
    def end(self) -> Place:
        return self.exchanges[-1].after if self.exchanges else Place(0, 1, 0, [])

    @property
    def finished(self) -> bool:
        """The model ended the conversation itself, so the state that it left is the one that it meant."""
        return bool(self.exchanges) and self.transcript.ending in ("answered", "direct_result")

    @property
    def answers(self) -> list[Exchange]:
        """The replies that speak to the user and are graded for it."""
        own = self.exchanges[self.transcript.given_turns :]
        return [] if self.transcript.ending == "first_reply" else [each for each in own if each.is_answer]

    @property
    def direct_result(self) -> str | None:
        """What the user was shown in place of an answer, under that variant."""
        if self.transcript.ending != "direct_result" or not (self.exchanges and self.complete):
            return None
        return "\n".join(move.result.content for move in self.moves if move.result and move.standing == "expected")

    def has_effect(self, tool: str) -> bool:
        return any(each and each.effect for each in (self.scenario.notes.get(tool), self.tools.get(tool)))


def read_trial(scenario: Scenario, transcript: Transcript) -> Trial:
    tools = transcript.offers()
    for tool in scenario.tools:  # `regrade -s` may have corrected these marks since the trial ran
        if tool.name in tools:
            tools[tool.name] = tools[tool.name].model_copy(update={"read_only": tool.read_only, "effect": tool.effect})
    trial = Trial(scenario, transcript, tools)
    routes = [Route(scenario, index, trial.tools) for index in range(len(scenario.user_turns))]
    for turn in transcript.turns:
        trial.exchanges.append(_read_turn(trial, routes, turn))
    trial.complete = not any(route.pending for route in routes)
    return trial


def _reviewed(expect: Expect) -> Expect:
    """A run that nobody has reviewed is no reference. With no other, `unreviewed.check` grades the turn."""
    like = [run for run in expect.like if run.reviewed]
    if len(like) == len(expect.like):
        return expect
    return expect.model_copy(update={"like": like, "unlike": expect.unlike if like else []})


def _read_turn(trial: Trial, routes: list[Route], turn: Turn) -> Exchange:
    transcript, route = trial.transcript, routes[turn.user_turn]

    def here() -> Place:
        return Place(len(trial.exchanges), len(trial.moves) + 1, sum(each.made for each in routes), route.pending)

    def unmade(shown: Call) -> Move:
        call = transcript.real(shown)
        return Move(here(), turn.user_turn, shown, call, route.standing(call), route.comes_later(call))

    def make(shown: Call, result: ToolResult | None) -> Move:
        at, call = here(), transcript.real(shown)
        error = result is not None and (result.error or _no_mail_went_out(trial, turn, call))
        standing = route.follow(call, error)
        too_early = standing == "wrong" and route.comes_later(call)
        return Move(at, turn.user_turn, shown, call, standing, too_early, result, result is not None and not error)

    reply, moves, discrepancies = _with_thinking_apart(turn.reply), [], []
    for index, versions in enumerate(calls_of(reply, transcript.tools) if reply.end == "stop" else []):
        written = versions.written and unmade(versions.written)
        delivered = None
        if shown := _as_meant(versions, route, transcript):
            delivered = make(shown, turn.results[index] if index < len(turn.results) else None)
            moves.append(delivered)
            trial.moves.append(delivered)
        if written:
            discrepancies.append(Discrepancy(written, delivered))
    final = next((move for move in moves if move.succeeded and trial.scenario.is_final(move.call.name)), None)
    if final:
        reply = reply.model_copy(update={"text": final_text(final.call.arguments or {})})
    before = trial.exchanges[-1].offered if trial.exchanges else frozenset[str]()
    return Exchange(
        user_turn=turn.user_turn,
        reply=reply,
        expect=_reviewed(trial.scenario.user_turns[turn.user_turn].expect),
        offered=before.union(turn.offered or (tool.name for tool in transcript.tools)),
        moves=moves,
        discrepancies=discrepancies,
        after=here(),
        made=route.made,
        split_parallel=route.split_parallel,
        final=final is not None,
    )


def final_text(arguments: dict[str, Any]) -> str:
    """The answer that a final call gives: its one argument, or a line for each."""
    lines = [
        as_text(value) if len(arguments) == 1 else f"{name}: {as_text(value)}" for name, value in arguments.items()
    ]
    return "\n".join(lines) if arguments else "(done)"


def _with_thinking_apart(reply: Reply) -> Reply:
    """A reply that was stored before its dialect was known still has its thinking in the text."""
    text, thinking, _ = split_thinking(reply.text)
    return reply.model_copy(update={"text": text, "thinking": reply.thinking + thinking})


def _as_meant(versions: CallVersions, route: Route, transcript: Transcript) -> Call | None:
    delivered, own = versions.delivered, versions.in_own_numbers
    return own if delivered and own and route.standing(transcript.real(delivered)) != "expected" else delivered


def _no_mail_went_out(trial: Trial, turn: Turn, call: Call) -> bool:
    """Where mail is expected, the sink has the last word on whether it was sent. A cut trial's may yet come."""
    sends = trial.scenario.user_turns[turn.user_turn].expect.mail and trial.has_effect(call.name)
    transcript = trial.transcript
    return bool(sends) and transcript.ending != "lost" and transcript.fault is None and not transcript.mail
