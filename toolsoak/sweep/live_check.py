"""`check --live`: a scenario played against its real tools, once rightly and once doing nothing."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from toolsoak.agent.replay import play, right_replies
from toolsoak.checks.grade import grade
from toolsoak.checks.state import unmet
from toolsoak.environments.protocol import MisfitError
from toolsoak.environments.state_calls import LeftoverStateError
from toolsoak.environments.toolbox import Environments
from toolsoak.mistake import Where
from toolsoak.outcome import Outcome
from toolsoak.scenario.model import Scenario, state_calls
from toolsoak.scenario.values import bind, draw
from toolsoak.servers.protocol import FaultError
from toolsoak.transcript import Reply


@dataclass(frozen=True)
class LiveProblem:
    where: Where
    message: str
    is_error: bool = True


def live_problems(scenarios: Sequence[Scenario]) -> list[list[LiveProblem]]:
    """Those of each scenario. Their calls are really made."""

    async def check_all() -> list[list[LiveProblem]]:
        async with aclosing(Environments()) as environments:
            return [[problem async for problem in _problems(each, environments)] for each in scenarios]

    return asyncio.run(check_all())


async def _problems(scenario: Scenario, environments: Environments) -> AsyncIterator[LiveProblem]:
    scenario = bind(scenario, draw(scenario, 1))
    try:
        found = [await attempt(scenario, environments) for attempt in (_do_nothing, _do_the_job)]
        for problem in filter(None, found if any(found) else [await _look_again(scenario, environments)]):
            yield problem
    except MisfitError as error:
        yield LiveProblem(error.where, f"does not fit its tools: {error}")
    except FaultError as error:
        yield LiveProblem(("mcp",), f"cannot be checked: {error}")


async def _do_nothing(scenario: Scenario, environments: Environments) -> LiveProblem | None:
    async with environments.open(scenario) as toolbox:
        replies = [Reply(text="Here is my answer.", end="stop") for _ in scenario.user_turns]
        transcript = await play(scenario, toolbox, replies)
    has_job = any(turn.expect.any_route for turn in scenario.user_turns)
    if has_job and grade(scenario, transcript).outcome is Outcome.PASS:
        return LiveProblem(
            ("expect", "state"), "is passed by doing nothing. Add a `state` that only the job brings about."
        )
    if has_job and scenario.state and not any(unmet(scenario, transcript.observations)):
        return LiveProblem(("expect", "state"), "has a `state` that holds before anything is done.", is_error=False)
    return None


async def _look_again(scenario: Scenario, environments: Environments) -> LiveProblem | None:
    """As the next trial would."""
    if not any(state_calls(scenario)):
        return None
    try:
        async with environments.open(scenario, require_undone=True):
            return None
    except LeftoverStateError as error:
        return LiveProblem(error.where, f"can be run only once, and this check has done that. {error}")


async def _do_the_job(scenario: Scenario, environments: Environments) -> LiveProblem | None:
    async with environments.open(scenario) as toolbox:
        with_real_tools = scenario.model_copy(update={"tools": toolbox.tools})
        transcript = await play(scenario, toolbox, right_replies(with_real_tools))
    verdict = grade(scenario, transcript)
    if verdict.outcome is Outcome.PASS:
        return None
    ending = f"ends as {verdict.outcome}: {verdict.reason}"
    if any(turn.solution for turn in scenario.user_turns):
        return LiveProblem(("solution",), f"is not passed by its solution, which {ending}")
    if not scenario.expected_calls and verdict.outcome is Outcome.WRONG_STATE:
        return LiveProblem(
            ("expect", "state"), "has no `solution`, so nothing shows that it can be passed.", is_error=False
        )
    return LiveProblem(
        ("expect",), f"cannot be passed: making its expected calls {ending} Give a `solution` if it can."
    )
