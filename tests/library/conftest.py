import asyncio

import pytest

from tests.scripted_server import ScriptedServer
from toolsoak.agent.agent import Agent, Task
from toolsoak.checks.grade import grade
from toolsoak.servers.connect import connect
from toolsoak.settings import Overrides
from toolsoak.variants.variant import parse_variant


@pytest.fixture(scope="module")
def play():
    """Runs one trial of a scenario against a script, and gives the verdict and the requests."""
    with ScriptedServer() as server, asyncio.Runner() as runner:
        inference = runner.run(connect(server.url))

        def run(scenario, script, variant="baseline", seed=7):
            server.script, before = script, len(server.requests)
            task = Task(scenario, "model", parse_variant(variant), Overrides(stop_lost=False), seed)
            return grade(scenario, runner.run(Agent(inference).run(task))), server.requests[before:]

        yield run
        runner.run(inference.aclose())
