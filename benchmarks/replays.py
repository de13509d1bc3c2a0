"""How often a test from a log is wrong about other models' real runs, by their data sets' own verdicts.

One model's right runs are imported as a log. The other models' runs are then replayed through `toolsoak run`, and each
question is answered with the label of its first trial. It needs ../shared/runs, whose README names the sources.
"""

import argparse
import hashlib
import json
import lzma
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

RUNS = Path(__file__).parents[2] / "shared" / "runs"
LOGS = (
    ("home-commands", "gemma4-26b-a4b"),
    ("home-commands", "gpt-oss-20b"),
    ("home-questions", "gemma4-26b-a4b"),
    ("agentdojo", "claude-3.5-sonnet"),
)
HEADER = """\
| Set | Logged model | Runs | Right failed plus wrong passed | Wrong runs that pass | Undecided | Questions \
| Points off after the answers |
|---|---|--:|--:|--:|--:|--:|--:|"""


def is_held_out(task: str) -> bool:
    """The third of the tasks that had one blind run."""
    return hashlib.sha256(task.encode()).digest()[0] % 3 == 0


TASKS: dict[str, Callable[[str], bool]] = {
    "all": lambda task: True,
    "development": lambda task: not is_held_out(task),
    "held-out": is_held_out,
}


def replay(runs: Path, model: str, chosen: Callable[[str], bool], keep: Path | None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, lzma.open(runs, "rt", encoding="utf-8") as every:
        subset = Path(folder, runs.name)
        with lzma.open(subset, "wt", encoding="utf-8", preset=0) as file:
            file.writelines(line for line in every if chosen(json.loads(line)["task"]))
        program = Path(sys.executable).with_name("toolsoak")
        command: list[str | Path] = [sys.executable, RUNS / "replay_runs.py", program, subset, "--log", model]
        command += ["--keep", keep / f"{runs.name.partition('.')[0]}-{model}"] if keep else []
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    figures: dict[str, Any] = json.loads(output.splitlines()[-1])
    return figures


def row(name: str, model: str, figures: dict[str, Any]) -> str:
    rules, commands = figures["by_rules"], name == "home-commands"

    def share(count: int, total: int, target: int) -> str:
        percent = 100 * count / max(total, 1)
        return f"{percent:.1f}% ({count} of {total})" + ": **missed**" * (percent > target)

    off = figures["reviewed"]["points_off"]
    cells = [
        f"`{name}`",
        model,
        str(rules["runs"]) + (f", and {left} with no test" if (left := figures["without_a_test"]) else ""),
        share(rules["right_failed"] + rules["wrong_passed"], rules["runs"], 3 if commands else 5),
        share(rules["wrong_passed"], rules["runs"] - rules["right"], 15),
        share(rules["undecided"], rules["runs"], 15 if commands else 40),
        str(figures["questions"]),
        f"{off}" + ": **missed**" * (off > 3),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", choices=TASKS, default="all")
    parser.add_argument("--set", choices=sorted({name for name, _ in LOGS}), help="only this set")
    parser.add_argument("--runs", type=Path, default=RUNS, metavar="DIR", help="the folder of the sets")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the tests and the verdicts")
    options = parser.parse_args()
    if not RUNS.is_dir():
        parser.error(f"there is no folder {RUNS}")
    print(HEADER)
    for name, model in (each for each in LOGS if options.set in (None, each[0])):
        figures = replay(options.runs / f"{name}.jsonl.xz", model, TASKS[options.tasks], options.keep)
        print(row(name, model, figures), flush=True)


if __name__ == "__main__":
    main()
