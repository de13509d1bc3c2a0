"""Scripted replies through the real loop and grader, with no server."""

import asyncio

from toolsoak.agent.replay import play
from toolsoak.checks.grade import grade
from toolsoak.environments.toolbox import Toolbox
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Call, Reply


def calls(name, /, **arguments):
    return Reply(calls=[Call(name=name, arguments=arguments)], end="stop")


def transcript_of(scenario, *replies):
    """A reply is an answer's text, or what `calls` gives."""
    script = [Reply(text=each, end="stop") if isinstance(each, str) else each for each in replies]
    return asyncio.run(play(scenario, Toolbox.of(scenario), script))


def verdict_of(document, *replies):
    scenario = Scenario.model_validate(document)
    return grade(scenario, transcript_of(scenario, *replies))
