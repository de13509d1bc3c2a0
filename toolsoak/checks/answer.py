"""The check of what the user is shown once every expected call has been made."""

from collections.abc import Iterator

from toolsoak.checks.finding import Finding
from toolsoak.checks.trial import Exchange, Trial
from toolsoak.matching.matchers import describe, matches, unmet
from toolsoak.outcome import Outcome
from toolsoak.scenario.part import Matcher
from toolsoak.text import excerpt
from toolsoak.transcript import Reply


def check(trial: Trial) -> Iterator[Finding]:
    for answer in trial.answers:
        if answer.after.pending:
            continue
        if answer.reply.text.strip():
            yield from _compare(answer, "answered", answer.reply.text)
        elif not any(run.answer == "" for run in answer.expect.like):
            what = f"delivered {nothing_delivered(answer.reply)} instead of an answer"
            yield Finding(Outcome.EMPTY_REPLY, answer.after, what, _wanted(answer.expect.answer), answer.reply.text)
    if (result := trial.direct_result) is not None:
        yield from _compare(trial.exchanges[-1], "showed the user the tool's result", result)


def _compare(exchange: Exchange, verb: str, text: str) -> Iterator[Finding]:
    if exchange.expect.answer is not None and not matches(exchange.expect.answer, text.strip()):
        wanted = _wanted(unmet(exchange.expect.answer, text.strip()))
        what = f'{verb} "{excerpt(text, 60)}", expected {excerpt(wanted, 60)}'
        yield Finding(Outcome.WRONG_ANSWER, exchange.after, what, wanted, text)


def _wanted(answer: Matcher) -> str:
    return "an answer" if answer is None else "exactly " * isinstance(answer, str) + describe(answer)


def nothing_delivered(reply: Reply) -> str:
    if reply.thinking.strip():
        return "only thinking"
    return f'nothing (it wrote "{excerpt(reply.raw, 40)}")' if reply.raw and reply.raw.strip() else "nothing"
