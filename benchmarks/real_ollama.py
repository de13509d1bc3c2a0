"""Wall time on real Ollama: beside Inspect AI, with --decide, and with and without raw tokens.

toolsoak demo --serve --size 135m --size 360m
python -m benchmarks.real_ollama URL smollm2-tools:135m smollm2-tools:360m
"""

import argparse
import json
import tempfile
import time
from statistics import median, quantiles

import httpx

from benchmarks.contestants import inspect, query, toolsoak

MAX_TOKENS = 64
CONTEXT = 4_096  # what Ollama gives Inspect AI, which cannot choose
LIMITS = ("--max-tokens", MAX_TOKENS, "--temperature", 0.7)


def unload(url):
    for model in httpx.get(f"{url}/api/ps").json()["models"]:
        httpx.post(f"{url}/api/chat", json={"model": model["name"], "keep_alive": 0}, timeout=60).raise_for_status()


def sweep(url, models, trials):
    runs = {
        "toolsoak": (toolsoak, "--context", CONTEXT),
        "Inspect AI, defaults": (inspect,),
        "Inspect AI, one model after another": (inspect, "--max-tasks", 1),
    }
    walls = {}
    for name, (contestant, *options) in runs.items():
        unload(url)
        with tempfile.TemporaryDirectory() as folder:
            walls[name] = contestant(folder, url, models, trials, *LIMITS, *options).wall
        print(f"{name}: {walls[name]:.0f} s, {walls[name] / walls['toolsoak']:.2f}×", flush=True)


def decide(url, models, trials):
    for name, options in {"all repetitions": (), "--decide 0.9": ("--decide", 0.9)}.items():
        unload(url)
        with tempfile.TemporaryDirectory() as folder:
            cost = toolsoak(folder, url, models, trials, *LIMITS, "--context", CONTEXT, "--seed", 1, *options)
            [(count,)] = query(folder, "SELECT count(*) FROM results")
        print(f"{name}: {count} trials in {cost.wall:.0f} s", flush=True)


def raw_tokens(url, models, trials):
    """Pairs of requests with one seed, in alternating order, so that both write the same tokens."""
    for model in models:
        _reply_seconds(url, model, 0, False)
        ratios = []
        for seed in range(trials):
            order = (True, False) if seed % 2 else (False, True)
            seconds = {logprobs: _reply_seconds(url, model, seed, logprobs) for logprobs in order}
            ratios.append(seconds[True] / seconds[False] - 1)
        low, _, high = quantiles(ratios)
        print(
            f"raw tokens, {model}: {median(ratios):+.1%} per token (quartiles {low:+.1%} and {high:+.1%})", flush=True
        )


def _reply_seconds(url, model, seed, logprobs):
    options = {"seed": seed, "num_predict": MAX_TOKENS, "num_ctx": CONTEXT, "temperature": 0.7}
    messages = [{"role": "user", "content": "Write a long essay on the history of bridges."}]
    body = {"model": model, "messages": messages, "options": options, "logprobs": logprobs}
    started = time.perf_counter()
    last = json.loads(httpx.post(f"{url}/api/chat", json=body, timeout=600, verify=False).content.splitlines()[-1])
    return (time.perf_counter() - started) / last["eval_count"]


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (sweep, decide, raw_tokens)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="a running Ollama; its models are unloaded between the runs")
    parser.add_argument("models", nargs="+")
    parser.add_argument("-n", type=int, default=12, help="repetitions")
    parser.add_argument("--only", choices=list(measures))
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else measures:
        measures[name](arguments.url, arguments.models, arguments.n)
