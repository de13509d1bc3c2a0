"""What a trial did in one turn of the user's, in the terms in which references are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolsoak.checks.finding import Place, show_call
from toolsoak.checks.like.arguments import Context, signature
from toolsoak.checks.like.values import Values, scalars, values_in_all
from toolsoak.checks.trial import Exchange, Move, Trial
from toolsoak.matching.schema import inline_refs
from toolsoak.scenario.expect import Run, RunCall
from toolsoak.transcript import Call


def show_run(run: Run) -> str:
    calls = (show_call(Call(name=each.tool, arguments=each.arguments)) + " failed" * each.error for each in run.calls)
    return "\n".join([*calls, run.answer or ""]).strip()


@dataclass
class TrialTurn:
    trial: Trial
    index: int
    exchanges: list[Exchange]

    @cached_property
    def moves(self) -> list[Move]:
        return [move for each in self.exchanges for move in each.moves if move.call.name in self.trial.tools]

    @cached_property
    def answer(self) -> Exchange | None:
        return next((each for each in self.trial.answers if each is self.exchanges[-1]), None)

    @property
    def one_step(self) -> bool:
        return self.trial.transcript.ending == "first_reply"

    @property
    def end(self) -> Place:
        return self.exchanges[-1].after

    @cached_property
    def run(self) -> Run:
        def kept(move: Move) -> RunCall:
            logged = move.result and move.result.source not in ("gap", "similar")
            result = move.result.content if move.result and logged else None
            failed = bool(move.result and move.result.error)
            return RunCall(tool=move.call.name, arguments=move.call.arguments or {}, result=result, error=failed)

        return Run(calls=list(map(kept, self.moves)), answer=self.answer.reply.text.strip() if self.answer else None)

    @cached_property
    def seen(self) -> Values:
        return values_in_all(self.texts)

    @cached_property
    def texts(self) -> list[str]:
        """All that the model had before it."""
        results = [move.result.content for move in self.moves if move.result]
        return [*Context.of(self.trial.scenario, self.index, Run()).texts, *results, self.manual]

    @cached_property
    def manual(self) -> str:
        return "\n".join(text for tool in self.trial.tools.values() for text in scalars(tool.model_dump()))

    def schema(self, tool: str) -> dict[str, Any]:
        return inline_refs(self.trial.tools[tool].parameters) if tool in self.trial.tools else {}

    def is_final(self, tool: str) -> bool:
        return self.trial.scenario.is_final(tool)

    def counts(self, tool: str) -> bool:
        """Whether such a call is part of the job. A single step has nothing else to show."""
        return not self.is_final(tool) and (self.one_step or self.trial.has_effect(tool))

    def done(self, run: Run) -> list[RunCall]:
        made = (call for call in run.calls if self.counts(call.tool))
        return [call for call in made if self.one_step or not (call.error or call.rejected)]

    def signatures(self, calls: Sequence[RunCall]) -> list[str]:
        return [signature(call.tool, call.arguments, self.schema(call.tool)) for call in calls]

    def equals(self, run: Run) -> bool:
        ours, theirs = ([(call.tool, call.arguments) for call in each.calls] for each in (self.run, run))
        ended_by_call = self.one_step or self.exchanges[-1].final
        return ours == theirs and (ended_by_call or (run.answer or "").strip() == self.run.answer)
