"""Sweeps for the API's tests, run through the real loop against a scripted server."""

from click.testing import CliRunner

from tests.scripted_server import Model, ScriptedServer, call
from toolsoak.cli import main
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import Scenario
from toolsoak.store.database import open_database
from toolsoak.sweep.spec import SweepSpec
from toolsoak.sweep.submit import create_sweep

HOSTILE = "=1+1;@x|</title></svg><img src=x onerror=document.title='owned'>\"'*b* [l](//x) `c` {{7*7}}\\"
HOSTILE_REPLY = f"{HOSTILE}</pre><script>document.title='owned'</script>\x00\x1b[2J\u202e\ud800"
MODELS = [
    Model("steady", parameters=7 * 10**9, size=4 * 10**9),
    Model("muddled", parameters=10**9),
    Model("plain", tools=False),
    Model(HOSTILE, parameters=2 * 10**9),
]
_STEPS = [{"tool": "step", "arguments": {"n": n}} for n in (1, 2, 3)]
_TOOLS = [{"name": "step", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}, "returns": "ok"}]


def script(request):
    """`muddled` fails everything at the default temperature, and nothing at a low one."""
    muddled = request.model == "muddled" and request.temperature != 0.2
    if request.model == HOSTILE:
        return HOSTILE_REPLY if request.results else [HOSTILE_REPLY, call(HOSTILE, **{HOSTILE: HOSTILE})]
    if "step" in request.tools:
        done = len(request.results)
        return call("step", n=9 if muddled and done == 1 else done + 1) if done < 3 else "Walked."
    if request.results:
        return "It runs on port 11434."
    return call("web_search", query="ollama") if muddled else call("get_service_details", service_name="ollama")


def store_sweeps(database_url):
    """Sweep 1 is ordinary. In sweep 2, every text that a user or a model can choose is hostile."""
    engine = open_database(database_url)
    chain = Scenario(name="walk", prompt="Walk.", tools=_TOOLS, expect={"calls": _STEPS})
    tools = [{**_TOOLS[0], "description": HOSTILE}]
    texts = dict.fromkeys(["name", "prompt", "system", "description"], HOSTILE.replace("{{7*7}}", ""))
    hostile = Scenario(**texts, tools=tools, expect={"calls": _STEPS})
    variants = ["baseline", "temperature=0.2"]
    with ScriptedServer(script, MODELS) as server:
        for spec, scenarios in (
            (
                SweepSpec(name="ordinary", models=["steady", "muddled", "plain"], variants=variants, repetitions=6),
                [*find_builtin(["service-details"]), chain],
            ),
            (SweepSpec(name=HOSTILE, models=[HOSTILE, "steady"], variants=variants, repetitions=1), [hostile]),
        ):
            sweep = create_sweep(engine, spec, scenarios, server=server.url)
            result = CliRunner().invoke(
                main, ["resume", str(sweep.id)], env={"TOOLSOAK_DATABASE_URL": database_url}, catch_exceptions=False
            )
            assert result.exit_code == 0, result.output
    engine.dispose()
