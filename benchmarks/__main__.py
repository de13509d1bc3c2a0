"""Speed and memory, beside Inspect AI. Run it on an idle machine: python -m benchmarks [MEASURE...]"""

import argparse
import ast
import tempfile
from pathlib import Path

from benchmarks import beside_inspect, fleet, large_logs, search, slots
from benchmarks.limits import cut_off
from benchmarks.real_tools import real_tools

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(beside_inspect.cost, beside_inspect.busy, beside_inspect.switches, cut_off, real_tools),
        *(slots.batching, slots.queueing),
        *(fleet.worker, fleet.scaling, fleet.submit, fleet.stored),
        *large_logs.MEASURES,
        *(search.find_cost, search.find_errors, search.find_drops, search.find_by_weight, search.find_by_weight_errors),
    )
}


def other_benchmarks():
    """Those that are programs of their own, each with the first line of its docstring."""
    yield "These print their own tables, with python -m benchmarks.NAME:"
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if 'if __name__ == "__main__"' in (source := path.read_text(encoding="utf-8")):
            yield f"  {path.stem:<17}{ast.get_docstring(ast.parse(source)).splitlines()[0]}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="\n".join(other_benchmarks()), formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"any of {', '.join(MEASURES)}; all by default")
    chosen = parser.parse_args().measures or list(MEASURES)
    if unknown := set(chosen) - set(MEASURES):
        parser.error(f"no measure is called {', '.join(unknown)}")
    print("| Measure | toolsoak | Inspect AI | Target |\n|---|---|---|---|")
    for name in chosen:
        with tempfile.TemporaryDirectory() as folder:
            for measure, ours, theirs, target, met in MEASURES[name](Path(folder)):
                print(f"| {measure} | {ours} | {theirs} | {target}{'' if met else ': **missed**'} |", flush=True)
