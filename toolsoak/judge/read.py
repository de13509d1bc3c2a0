"""Having a judge read one trial: first its open questions, and then, if it passes, what it told the user."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from toolsoak.checks.grade import grade
from toolsoak.checks.judge import Judgement, statements, with_judge
from toolsoak.checks.overrule import TEST, TRIAL
from toolsoak.checks.trial import read_trial
from toolsoak.checks.unreviewed import UNREVIEWED
from toolsoak.judge.ask import Judge
from toolsoak.judge.prompts import Prompt, about_question, about_statement
from toolsoak.outcome import Answer, Outcome, Question, Verdict
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.values import bind
from toolsoak.store.answers import answer, grade_with_answers
from toolsoak.store.judging import new_answers, recall_reply, save_reply
from toolsoak.store.record import Steer
from toolsoak.transcript import Transcript


@dataclass(frozen=True)
class Judged:
    transcript: Transcript
    """With what the judge said of its statements."""
    verdict: Verdict
    answers: dict[Question, Answer]
    """The judge's, for `store_answers`."""


def has_work_for_judge(verdict: Verdict) -> bool:
    return verdict.outcome is Outcome.PASS or bool(_for_judge(verdict))


async def judge_trial(engine: sa.Engine, judge: Judge, name: str, scenario: Scenario, stored: Transcript) -> Judged:
    """`name` is the sweep's for the judge. Raises FaultError, and what was answered by then is not asked again."""
    identity, replies = await judge.load(), 0

    async def ask(prompt: Prompt) -> bool:
        nonlocal replies
        if (yes := await asyncio.to_thread(recall_reply, engine, identity, prompt.key)) is None:
            yes = await judge.ask(prompt)
            await asyncio.to_thread(save_reply, engine, identity, prompt.key, yes=yes)
        replies += 1
        return yes

    unread = with_judge(stored, None)
    verdict = await asyncio.to_thread(grade_with_answers, engine, scenario, unread, name)
    known = {key: each for key, each in verdict.answers.items() if each and each.by == "person"}
    given: dict[Question, Answer] = {}
    # Those that a person has answered too, which is what shows how far the judge can be trusted.
    for question in _for_judge(verdict):
        given[question] = Answer(await ask(about_question(question)), identity)
        if not known.setdefault(question.id, given[question]).right:
            break
    if given:
        verdict = await asyncio.to_thread(grade, scenario, unread, known)
    judgement = Judgement.of(stored).model_copy(update={"judge": identity})
    if verdict.outcome is Outcome.PASS:
        trial = read_trial(bind(scenario, stored.values), stored)
        for statement in statements(trial):
            if judgement.finds_fault(trial):
                break
            if not judgement.has_read(statement):
                judgement.add(statement, yes=await ask(about_statement(trial, statement)))
    if not (replies or any(each.judge == identity for each in judgement.answers)):
        await judge.check()  # with nothing to ask, a judge that is down would seem to have read it
    transcript = judgement.put_into(stored)
    return Judged(transcript, await asyncio.to_thread(grade, scenario, transcript, known), given)


def store_answers(engine: sa.Engine, name: str, given: Mapping[Question, Answer], steer: Steer) -> None:
    """Each is stored once, and then settles every trial that hangs on it in the sweeps that name this judge."""
    if new := new_answers(engine, name, given):
        answer(engine, new, steer, name)


def _for_judge(verdict: Verdict) -> list[Question]:
    """Only a person overturns a whole trial, sets a test aside, or knows what their agent takes."""
    return [question for question in verdict.asked if question.kind not in (TRIAL, TEST, UNREVIEWED, "schema")]
