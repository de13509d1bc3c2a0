"""The check of what a judge has said of a pass, and the statements that it is asked about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from toolsoak.checks.finding import Finding
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.english.clauses import clauses
from toolsoak.english.sentences import sentence_spans, sentences
from toolsoak.outcome import Outcome
from toolsoak.text import excerpt
from toolsoak.transcript import Transcript

OBSERVATION = "judge"
_MOST_STATEMENTS = 8
_COURTESY = re.compile(
    r"\b(?:hello|hi|sure|of course|certainly|(?:happy|glad) to help"
    r"|thanks|thank you|you.re welcome|no problem|sorry)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Statement:
    """A part of an answer that the conversation must support, or a fact that the answer must agree with."""

    about: Exchange
    kind: Literal["statement", "fact"]
    text: str
    shown: str
    """What the user read: the reply, or under `direct-result` the tools' results."""


class StatementAnswer(BaseModel, frozen=True):
    judge: str
    turn: int
    """The index in `Transcript.turns` of the reply that was asked about."""
    kind: Literal["statement", "fact"]
    text: str
    yes: bool


class Judgement(BaseModel):
    """The observation. It keeps every judge's answers, and they hold however replies are split into statements."""

    judge: str | None = None
    """The identity of the one whose answers count."""
    answers: list[StatementAnswer] = []

    @classmethod
    def of(cls, transcript: Transcript) -> "Judgement":
        return cls.model_validate(transcript.observations.get(OBSERVATION, {}))

    def put_into(self, transcript: Transcript) -> Transcript:
        """Returns a copy."""
        return transcript.model_copy(
            update={"observations": transcript.observations | {OBSERVATION: self.model_dump()}}
        )

    def add(self, statement: Statement, *, yes: bool) -> None:
        turn, kind, text = statement.about.after.turn, statement.kind, statement.text
        self.answers.append(StatementAnswer(judge=self.judge or "", turn=turn, kind=kind, text=text, yes=yes))

    def has_read(self, statement: Statement) -> bool:
        read = [each.text for each in self._about(statement.about, statement.kind)]
        if statement.kind == "fact":
            return statement.text in read
        in_one = " ".join(read)
        return all(sentence in in_one for sentence in sentences(statement.text) if _states_something(sentence))

    def finds_fault(self, trial: Trial) -> bool:
        return any(self.faults(trial))

    def faults(self, trial: Trial) -> Iterator[Finding]:
        for exchange in trial.answers:
            for text in (each.text for each in self._about(exchange, "statement") if not each.yes):
                what = f'said "{excerpt(text, 200)}", which the judge found unsupported'
                yield Finding(Outcome.INVENTED_FACT, exchange.after, what, "only what the conversation supports", text)
        for fact in _facts(trial):
            if any(each.text == fact.text and not each.yes for each in self._about(fact.about, "fact")):
                what = f'answered "{excerpt(fact.shown, 100)}", in which the judge missed "{excerpt(fact.text, 200)}"'
                yield Finding(Outcome.WRONG_ANSWER, fact.about.after, what, fact.text, fact.shown)

    def _about(self, exchange: Exchange, kind: str) -> list[StatementAnswer]:
        asked = self.judge, exchange.after.turn, kind
        return [each for each in self.answers if (each.judge, each.turn, each.kind) == asked]


def check(trial: Trial) -> Iterator[Finding]:
    """For a trial that the rules pass."""
    if OBSERVATION in trial.transcript.observations:
        yield from Judgement.of(trial.transcript).faults(trial)


def judged_by(trial: Trial, *, whole: bool = True) -> str | None:
    """The judge that has read it: every statement if `whole`, or up to a fault."""
    if OBSERVATION not in trial.transcript.observations:
        return None
    judgement = Judgement.of(trial.transcript)
    is_read = not whole or judgement.finds_fault(trial) or all(map(judgement.has_read, statements(trial)))
    return judgement.judge if is_read else None


def with_judge(transcript: Transcript, judge: str | None) -> Transcript:
    """A copy in which that judge's answers count, or nobody's."""
    return Judgement.of(transcript).model_copy(update={"judge": judge}).put_into(transcript)


def statements(trial: Trial) -> Iterator[Statement]:
    for answer in trial.answers:
        yield from (Statement(answer, "statement", text, answer.reply.text) for text in _split(answer.reply.text))
    yield from _facts(trial)


def _facts(trial: Trial) -> Iterator[Statement]:
    shown = [(answer, answer.reply.text) for answer in trial.answers]
    if (result := trial.direct_result) is not None:
        shown.append((trial.exchanges[-1], result))
    return (Statement(exchange, "fact", fact, text) for exchange, text in shown for fact in exchange.expect.facts)


def _states_something(sentence: str) -> bool:
    """Asked whether a question or a courtesy is accurate, a judge says no."""
    only_asks = sentence.rstrip().endswith("?") and not any(clause.stated for clause in clauses(sentence))
    return bool(re.search(r"\w", _COURTESY.sub("", sentence))) and not only_asks


def _split(text: str) -> list[str]:
    """Into sentences, with a list or a table left whole. A long reply's are joined, so that none goes unread."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        goes_on = spans and text[spans[-1][1] : start].count("\n") == 1 and text[spans[-1][1] - 1] not in ".!?。！？"
        spans.append((spans.pop()[0] if goes_on else start, end))
    parts = [text[start:end] for start, end in spans if _states_something(text[start:end])]
    size = -(-len(parts) // _MOST_STATEMENTS) or 1
    return list(dict.fromkeys(" ".join(parts[start : start + size]) for start in range(0, len(parts), size)))
