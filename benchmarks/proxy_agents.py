"""Whether unchanged agents get, behind the proxy, the rate that a sweep measured.

python -m benchmarks.proxy_agents PYTHON --server http://127.0.0.1:11434 -m MODEL

PYTHON has pydantic-ai and LangGraph; see tests/frameworks/README.md. Without --server, a scripted model plays.
The agents' replies are graded as a trial's are, and an agent that raises has failed.
"""

import argparse
import asyncio
import json
import random
import subprocess
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.contestants import TOOLSOAK, measure, query
from tests.recording import Proxy
from tests.scripted_server import ScriptedServer, call, think
from toolsoak.agent.replay import play, right_replies
from toolsoak.checks.grade import grade
from toolsoak.environments.toolbox import Toolbox
from toolsoak.scenario.catalog import find_scenarios
from toolsoak.scenario.values import bind, draw
from toolsoak.stats.intervals import wilson
from toolsoak.transcript import Reply
from toolsoak.trial_settings import resolve_settings
from toolsoak.wire.values import parse_call

FRAMEWORKS = ("pydantic-ai", "langgraph")


def scripted(scenarios):
    """It writes half of its calls as text. A fifth of its replies are wrong at a low temperature, and else half."""
    right, chance = {each.prompt: list(right_replies(each)) for each in scenarios}, random.Random(1).random

    def script(request):
        reply = right[request.prompts[0]][min(len(request.results), len(right[request.prompts[0]]) - 1)]
        if chance() < (0.2 if (request.temperature or 1) < 0.5 else 0.5):
            return "I cannot do that."
        written = "".join(json.dumps({"name": each.name, "arguments": each.arguments}) for each in reply.calls)
        calls = written if chance() < 0.5 else [call(each.name, each.arguments) for each in reply.calls]
        return [think("Let me see."), reply.text, calls]

    return script


async def outcome(agent, scenario, seed, max_tokens):
    def exchange(message):
        print(json.dumps(message), file=agent.stdin, flush=True)
        return json.loads(agent.stdout.readline())

    bound = bind(scenario, values := draw(scenario, seed))
    tools, toolbox = (
        [each.model_dump(include={"name", "description", "parameters"}) for each in bound.tools],
        Toolbox.of(bound),
    )
    limits = {"max_tokens": max_tokens, "max_turns": resolve_settings(bound, bound.settings, None).max_turns}
    said = exchange({"system": bound.system, "prompt": bound.prompt, "tools": tools} | limits)
    while "tool" in said:
        said = exchange((await toolbox.call(said["tool"], said["arguments"])).content)
    replies = [
        Reply(
            text=each["text"],
            calls=[parse_call(*made) for made in each["calls"]],
            end="tokens" if each["cut"] else "stop",
        )
        for each in said["replies"]
    ]
    transcript = await play(bound, Toolbox.of(bound), replies, seed)
    transcript.values = values
    return f"raised {said['error'].partition('(')[0]}" if said["error"] else str(grade(scenario, transcript).outcome)


def row(who, outcomes, sweep=None):
    passed, interval = outcomes.count("pass"), wilson(outcomes.count("pass"), len(outcomes))
    inside = "" if sweep is None else "yes" if sweep.low <= passed / len(outcomes) <= sweep.high else "**no**"
    failures = ", ".join(f"{name} {count}" for name, count in Counter(outcomes).most_common() if name != "pass")
    rate = f"{passed}/{len(outcomes)} | {interval.low:.0%} to {interval.high:.0%}"
    print(f"| {who} | {rate} | {inside} | {failures} |", flush=True)
    return interval


def play_agents(arguments, scenarios, url, model, where, sweep):
    for framework in FRAMEWORKS:
        command = [arguments.python, "-P", Path(__file__).with_name("framework_agent.py"), framework, url, model]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as agent:
            tasks = [(each, seed) for each in scenarios for seed in range(arguments.n)]
            row(
                f"{framework}, {where}",
                [asyncio.run(outcome(agent, *task, arguments.max_tokens)) for task in tasks],
                sweep,
            )


def main(arguments):
    scenarios = find_scenarios(arguments.scenarios)
    if others := [
        each.name
        for each in scenarios
        if each.mcp or each.followups or each.history or each.so_far or each.first_reply_only
    ]:
        raise SystemExit(f"These agents play one whole turn with scripted tools, and so not {', '.join(others)}.")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = arguments.server or stack.enter_context(ScriptedServer(scripted(scenarios), [arguments.model])).url
        database = {"TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/toolsoak.db"}
        chosen = ["-m", arguments.model, "--variant", arguments.variant]
        limits = ["-n", arguments.n, "--max-tokens", arguments.max_tokens, "--slots", 1]
        measure(
            [TOOLSOAK, "run", "--server", url, *chosen, *limits, *(f"-s{each}" for each in arguments.scenarios)],
            database,
        )
        print("| Who | Passed | 95% interval | In the sweep's | Failures |\n|---|---|---|---|---|")
        sweep = row("the sweep", [each for [each] in query(folder, "SELECT outcome FROM results WHERE scored")])
        proxy = stack.enter_context(closing(Proxy(url, 1, *chosen, **database)))
        play_agents(arguments, scenarios, str(proxy.url), "the-large-model", "behind the proxy", sweep)
        if arguments.direct:
            play_agents(arguments, scenarios, f"{url.removesuffix('/v1')}/v1", arguments.model, "direct", sweep)
        print(f"\n{proxy.counts()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--server")
    parser.add_argument("-m", "--model", default="model")
    parser.add_argument("--variant", default="repair+temperature=0.3")
    parser.add_argument("-s", "--scenario", dest="scenarios", action="append", help="default: the suite services")
    parser.add_argument("-n", type=int, default=10, help="repetitions of each scenario")
    parser.add_argument("--max-tokens", type=int, default=256, help="the sweep's cap, which the agents send too")
    parser.add_argument("--direct", action="store_true", help="also without the proxy, on the server's /v1")
    given = parser.parse_args()
    given.scenarios = given.scenarios or ["services"]
    main(given)
