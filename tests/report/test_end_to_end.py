"""From `toolsoak run` on the scripted server to what the reports say."""

import json
import random

from tests.scripted_server import ScriptedServer, call
from tests.trials import PING, document, expected, tool


def saved(tmp_path, scenario):
    path = tmp_path / f"{scenario['name']}.json"
    path.write_text(json.dumps(scenario))
    return path


def test_a_model_that_breaks_with_7_results_in_view(cli, read, words, tmp_path):
    pages = [f"p{number}" for number in range(10)]
    cases = [{"when": {"page": page}, "returns": then} for page, then in zip(pages, [*pages[1:], "end"], strict=True)]
    tools = [tool("read_page", "page", cases=cases), tool("search", "query", returns="end")]
    chain = document("chain", [expected("read_page", page=page) for page in pages], tools=tools)

    def script(request):
        if request.results[-1:] == ["end"]:
            return "That was the last page."
        if len(request.results) >= 7:
            return call("search", query="pages")
        return call("read_page", page=request.results[-1] if request.results else "p0")

    with ScriptedServer(script) as server:
        variants = "--variant", "baseline", "--variant", "window=4"
        assert cli("run", "--server", server.url, "-s", saved(tmp_path, chain), *variants, "-n", 6).exit_code == 0
    baseline, window = (cell["survival"] for cell in read("report")["cells"])
    assert [step["rate"] for step in baseline["steps"]] == [1] * 7 + [0] * 4
    assert (baseline["break_step"], window["break_step"]) == (8, None)
    assert 0 < baseline["context_used"] < baseline["context_available"] == 4096
    table = words("report")
    assert "model in chain Breaks at call 8, from 100% to 0% (6 wrong_tool)" in table
    assert "model with window=4 in chain Holds for all 10 calls" in table
    assert "baseline → window=4 chain 0/6 → 6/6 +100" in table
    assert "better removed 6 wrong_tool" in table


def at_its_rate(request):
    if request.results:
        return "12 ms"
    return call("ping", host="db7") if random.Random(request.seed).random() < int(request.model) / 100 else "Hello."


def test_decide_uses_at_most_a_fifth_of_the_trials(cli, read, tmp_path):
    with ScriptedServer(at_its_rate, models=["100", "70", "30", "0"]) as server:
        cli("run", "--server", server.url, "-s", saved(tmp_path, PING), "--decide", 0.9, "-n", 200, "--seed", 1)
    cells = {cell["model"]: cell for cell in read("report")["cells"]}
    assert {name.removesuffix(":latest"): cell["decision"] for name, cell in cells.items()} == {
        **{"100": "above"},
        **dict.fromkeys(["70", "30", "0"], "below"),
    }
    assert sum(cell["trials"] for cell in cells.values()) == sum(not each.results for each in server.requests) <= 160


def test_scenarios_do_not_share_seeds(cli, tmp_path):
    """Every test across scenarios takes them to be independent, and a seed fixes the sampler's luck."""
    scenarios = [saved(tmp_path, PING | {"name": name}) for name in ("one", "two")]
    with ScriptedServer("Hello.", models=["a", "b"]) as server:
        cli("run", "--server", server.url, "-s", scenarios[0], "-s", scenarios[1], "-n", 3)
    a, b = ({request.seed for request in server.requests if request.model == model} for model in "ab")
    assert a == b
    assert len(a) == 6
