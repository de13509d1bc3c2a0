"""Throughput at several --slots, on a real server that batches.

llama-server -m MODEL.gguf --jinja --parallel 4 --ctx-size 16384 --port PORT
python -m benchmarks.real_slots http://127.0.0.1:PORT MODEL
"""

import argparse
import tempfile
from collections import Counter
from statistics import median

from benchmarks.contestants import query, toolsoak
from benchmarks.real_ollama import LIMITS

_HEADER = ["--slots", "Slots used (trials)", "Time", "Trials a minute", "Tokens a second", "Median trial", "Passed"]
_HEADER += ["Run again", "Verdicts unlike the first row's"]
_RESULTS = "SELECT outcome, seconds, output_tokens, slots, attempts FROM results ORDER BY scenario, repetition"


def run(arguments, slots, trials):
    """Every run has the same seeds. A server that batches may still answer them differently."""
    options = (*LIMITS, "--seed", 1, "--slots", slots)
    with tempfile.TemporaryDirectory() as folder:
        cost = toolsoak(folder, arguments.url, [arguments.model], trials, *options, scenario=arguments.scenario)
        return cost.wall, *zip(*query(folder, _RESULTS), strict=True)


def main(arguments):
    run(arguments, 1, 1)  # loads the model
    print(f"| {' | '.join(_HEADER)} |\n{'|---' * len(_HEADER)}|")
    first = None
    for slots in arguments.slots:
        wall, outcomes, seconds, tokens, used, attempts = run(arguments, slots, arguments.n)
        first = first or (wall, outcomes)
        row = [
            slots,
            ", ".join(f"{count} ({trials})" for count, trials in sorted(Counter(filter(None, used)).items())),
            f"{wall:.0f} s",
            f"{60 * len(outcomes) / wall:.1f}, {first[0] / wall:.2f}×",
            f"{sum(filter(None, tokens)) / wall:.1f}",
            f"{median(filter(None, seconds)):.1f} s",
            f"{outcomes.count('pass')}/{len(outcomes)}",
            sum(attempts) - len(attempts),
            sum(a != b for a, b in zip(first[1], outcomes, strict=True)),
        ]
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("-n", type=int, default=48, help="repetitions; auto spends about 12 on finding its number")
    parser.add_argument("-s", "--scenario", default="service-details")
    parser.add_argument("--slots", nargs="+", default=["1", "4", "auto"])
    main(parser.parse_args())
