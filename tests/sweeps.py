"""Small sweeps for the tests of the store, the queue and the commands that run them."""

import threading

import sqlalchemy as sa

from tests.scripted_server import call
from toolsoak.outcome import Outcome, Verdict
from toolsoak.runner.steering import steer
from toolsoak.scenario.model import Scenario
from toolsoak.settings import Settings
from toolsoak.store.record import record, save_transcript
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep
from toolsoak.transcript import Call, Identity, Offer, Reply, ToolResult, Transcript, Turn

SETTINGS = Settings(temperature=0.7, max_tokens=64, max_bytes=4096, context=4096, time_limit=60, max_turns=5)


def scenario(name="ping", tool="ping", **fields):
    tools = [{"name": tool, "description": "Ping a host.", "returns": "pong"}]
    return Scenario(name=name, prompt=f"Do {name}.", tools=tools, expect={"calls": [{"tool": tool}]}, **fields)


def passing(request):
    """A script that passes `scenario()`."""
    return "It said pong." if request.results else call(request.tools[0])


def together(count, script=passing):
    """Holds the script's first replies until that many trials are asking."""
    arrived, enough = set(), threading.Event()

    def held(request):
        arrived.add(request.seed)
        if len(arrived) >= count:
            enough.set()
        assert enough.wait(60)
        return script(request)

    return held


def sweep_of(engine, *models, scenarios=None, n=1, server=None, expires_at=None, **spec):
    spec = SweepSpec(models=list(models or ["model"]), repetitions=n, **spec)
    return create_sweep(engine, spec, scenarios or [scenario()], server=server, expires_at=expires_at)


def passed_transcript():
    calling = Reply(calls=[Call(name="ping", arguments={})], end="stop", prompt_tokens=100, output_tokens=7)
    answer = Reply(text="It said pong.", end="stop", prompt_tokens=120, output_tokens=4)
    return Transcript(
        identity=Identity(backend="ollama", served_model="model"),
        settings=SETTINGS,
        seed=1,
        prompts=["Do ping."],
        tools=[Offer(name="ping", description="", parameters={})],
        turns=[Turn(user_turn=0, reply=calling, results=[ToolResult(content="pong")]), Turn(user_turn=0, reply=answer)],
        seconds=2,
    )


def finish(engine, claim, outcome=Outcome.PASS):
    save_transcript(engine, claim, passed_transcript())
    return record(engine, claim, passed_transcript(), Verdict(outcome, "Because."), steer)


def rows(engine, query):
    with engine.begin() as connection:
        result = connection.execute(sa.text(query) if isinstance(query, str) else query)
        return [tuple(row) for row in result] if result.returns_rows else None


def column(engine, query):
    return [value for (value,) in rows(engine, query)]
