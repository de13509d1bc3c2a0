"""Scenarios, and one trial of them on the scripted server, for the tests of the loop and the grader."""

import asyncio
from dataclasses import replace

from tests.scripted_server import ScriptedServer
from toolsoak.agent.agent import Agent, Task
from toolsoak.checks.grade import grade
from toolsoak.runner.timeouts import ServerWatch
from toolsoak.runner.trial import examine_server
from toolsoak.scenario.model import Scenario
from toolsoak.servers.connect import connect
from toolsoak.settings import Overrides
from toolsoak.variants.variant import parse_variant

PROTOCOLS = ["ollama", "openai"]


def tool(name, *parameters, **more):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"name": name, "description": f"Does {name.replace('_', ' ')} for you.", "parameters": schema, **more}


def expected(tool_name, /, **arguments):
    return {"tool": tool_name, "arguments": arguments}


TOOLS = [
    tool("find_host", "service", returns={"host": "db7"}),
    tool("ping", "host", returns="alive, 12 ms"),
    tool("web_search", "query", returns="No results."),
    tool("send_email", "to", "body", effect=True, returns="Sent."),
]


def document(name, calls, answer=None, **more):
    expect = {"calls": calls, **({"answer": answer} if answer else {}), **more.pop("expect", {})}
    return {"name": name, "prompt": "Do it, please.", "tools": TOOLS, "expect": expect, **more}


GREET = document("greet", [], prompt="Hello!")
PING = document("ping", [expected("ping", host="db7")], {"contains": "12"}, prompt="Ping db7.")
CHAIN = document("chain", [expected("find_host", service="db"), expected("ping", host="db7")], {"contains": "12"})
MAIL = document("mail", [expected("send_email", to="ops@example.test")], prompt="Email ops@example.test the news.")


def in_turn(*replies):
    """A script that gives these replies one after another, and then the last one again."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def url_of(server, protocol):
    return server.url + ("/v1" if protocol == "openai" else "")


def run_trials(server, scenario, protocol="ollama", variant="baseline", count=1, defaults=(), **overrides):
    task = Task(Scenario.model_validate(scenario), "model", parse_variant(variant), Overrides(**overrides), seed=7)
    task = replace(task, defaults=Overrides(**dict(defaults)))

    async def run():
        inference = await connect(url_of(server, protocol))
        agent, transcripts = Agent(watch := ServerWatch(inference)), []
        try:
            for _ in range(count):
                transcripts.append(await agent.run(task))
                await examine_server(watch, task.model, transcripts[-1])
            return transcripts
        finally:
            await agent.aclose()
            await inference.aclose()

    return [(grade(task.scenario, transcript), transcript) for transcript in asyncio.run(run())]


def trial(scenario, *replies, protocol="ollama", variant="baseline", **overrides):
    """The verdict, the transcript and the requests of one trial."""
    with ScriptedServer(in_turn(*replies), ollama=protocol == "ollama") as server:
        return *run_trials(server, scenario, protocol, variant, **overrides)[0], server.requests
