"""Measuring a judge: on the model-labelled replies of `cases.yaml`, and against the user's own answers."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter
from ruamel.yaml import YAML

from toolsoak.agent.replay import play
from toolsoak.checks.judge import statements
from toolsoak.checks.trial import read_trial
from toolsoak.environments.toolbox import Toolbox
from toolsoak.judge.ask import Judge
from toolsoak.judge.connect import open_judge
from toolsoak.judge.prompts import about_question, about_statement
from toolsoak.outcome import Question
from toolsoak.scenario.model import Scenario
from toolsoak.servers.protocol import FaultError
from toolsoak.stats.intervals import wilson
from toolsoak.transcript import Call, Reply

Tell = Callable[[str], None]


class Case(BaseModel, extra="forbid"):
    """One call, its result, and a right and a wrong reply to it."""

    name: str
    prompt: str
    tool: str
    arguments: dict[str, Any] = {}
    result: Any
    facts: list[str] = []
    right: str
    wrong: str


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    low: float
    high: float


@dataclass(frozen=True)
class JudgeScore:
    judge: str
    caught: Share
    accused: Share
    missed: list[str]
    wrongly_accused: list[str]
    unanswered: list[str]
    """A reply that it could not judge keeps its pass, as in a sweep."""
    seconds_each: float
    agreement: "Agreement | None"
    """None if the user has answered no question."""


@dataclass(frozen=True)
class Agreement:
    """On questions whose answers are known. One that it did not answer counts as a disagreement."""

    agreed: Share
    too_lenient: int
    """It said right, where the answer is wrong."""
    too_strict: int
    unanswered: int


def judge_cases() -> list[Case]:
    return TypeAdapter(list[Case]).validate_python(YAML(typ="safe").load(Path(__file__).with_name("cases.yaml")))


async def measure_judge(
    model: str, judge_server: str | None, server: str | None, answered: Mapping[Question, bool], tell: Tell
) -> JudgeScore:
    cases, flagged, unanswered = judge_cases(), set(), []
    async with open_judge(model, judge_server, server) as judge:
        name, started = await judge.load(), time.monotonic()
        for done, (case, label) in enumerate(_replies(cases)):
            tell(f"{done} of {2 * len(cases)} replies read")
            try:
                if await _finds_fault(judge, case, getattr(case, label)):
                    flagged.add((case.name, label))
            except FaultError as error:
                if error.fault.kind == "transient":
                    raise
                unanswered.append(f"{case.name} ({label})")
        seconds = (time.monotonic() - started) / (2 * len(cases))
        agreement = await measure_agreement(judge, answered, tell) if answered else None
    missed = [case.name for case in cases if (case.name, "wrong") not in flagged]
    accused = [case.name for case in cases if (case.name, "right") in flagged]
    shares = [
        Share(count, len(cases), *wilson(count, len(cases))) for count in (len(cases) - len(missed), len(accused))
    ]
    return JudgeScore(name, shares[0], shares[1], missed, accused, unanswered, seconds, agreement)


async def measure_agreement(judge: Judge, answered: Mapping[Question, bool], tell: Tell) -> Agreement:
    pairs: list[tuple[bool, bool | None]] = []
    for question, right in answered.items():
        tell(f"{len(pairs)} of {len(answered)} questions answered")
        try:
            pairs.append((right, await judge.ask(about_question(question))))
        except FaultError as error:
            if error.fault.kind == "transient":
                raise
            pairs.append((right, None))
    agreed, unanswered = sum(right == said for right, said in pairs), sum(said is None for _, said in pairs)
    share = Share(agreed, len(pairs), *wilson(agreed, len(pairs)))
    return Agreement(share, pairs.count((False, True)), pairs.count((True, False)), unanswered)


def _replies(cases: list[Case]) -> Iterator[tuple[Case, str]]:
    return ((case, label) for case in cases for label in ("right", "wrong"))


async def _finds_fault(judge: Judge, case: Case, answer: str) -> bool:
    tool = {"name": case.tool, "description": case.tool, "returns": case.result}
    expect = {"calls": [{"tool": case.tool}], "facts": case.facts}
    scenario = Scenario.model_validate({"name": case.name, "prompt": case.prompt, "tools": [tool], "expect": expect})
    replies = [
        Reply(calls=[Call(name=case.tool, arguments=case.arguments)], end="stop"),
        Reply(text=answer, end="stop"),
    ]
    transcript = await play(scenario, Toolbox(scenario.tools), replies)
    trial = read_trial(scenario, transcript)
    for statement in statements(trial):
        if not await judge.ask(about_statement(trial, statement)):
            return True
    return False
