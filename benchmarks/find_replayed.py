"""Import a log, `find` and `review`, with real runs of real models standing in for the models.

One model's right runs are the log. A model's true rate is the share of the logged tasks that its data set marks as
right. Each question that can change the choice is answered with the label of its first trial. It needs ../shared/runs.
"""

import argparse
import json
import lzma
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.replays import RUNS

_GLM_BILLIONS = 30
"""The one name that does not give its size."""


def _billions(model: str) -> int:
    told = re.search(r"-e?(\d+)b", model)
    return int(told[1]) if told else _GLM_BILLIONS


def measure(runs_file: Path, logged: str, reliability: float, folder: Path) -> str:
    def toolsoak(*command: object) -> Any:
        environment = os.environ | {"TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/find.db"}
        arguments = [sys.executable, "-m", "toolsoak", *map(str, command)]
        done = subprocess.run(arguments, env=environment, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(done.stdout) if "json" in command else None

    replay = runpy.run_path(str(RUNS / "replay_runs.py"))
    with lzma.open(runs_file, "rt", encoding="utf-8") as file:
        every = [json.loads(line) for line in file]
    log = {run["task"]: run for run in every if run["model"] == logged and run["right"]}
    lines = (json.dumps({"messages": run["messages"], "tools": run["tools"]}) + "\n" for run in log.values())
    (folder / "log.jsonl").write_text("".join(lines), encoding="utf-8")
    toolsoak("import", "chats", "log.jsonl", "--out", "imported")

    others = [run for run in every if run["task"] in log and run["model"] != logged]
    asked: dict[tuple[str, int], Any] = {}
    server = replay["serve"]({(run["model"], replay["key_of"](log[run["task"]])): run for run in others}, asked)
    # This server tells no sizes, so the models are tried in the order given.
    models = sorted({run["model"] for run in others}, key=lambda model: (_billions(model), model))
    options = [part for model in models for part in ("-m", model)]
    options += ["--server", f"http://127.0.0.1:{server.server_port}/v1", "--variant", "baseline", "--no-stop-lost"]
    toolsoak("find", "-s", "./imported", "--reliability", reliability, "--seed", 1, *options)
    answers = 0
    while True:
        found = toolsoak("recommend", "--format", "json")
        if found["open_questions"]:
            rows = toolsoak("sql", "--format", "json", "SELECT trial_id, model, seed FROM results")
            right = {row["trial_id"]: asked.get((row["model"], row["seed"]), {}).get("right") for row in rows}
            questions = [
                each for each in toolsoak("review", "--format", "json")["questions"] if each["can_change_choice"]
            ]
            words = {each["id"]: "right" if right[each["trial_ids"][0]] else "wrong" for each in questions}
            (folder / "answers.json").write_text(json.dumps(words))
            toolsoak("review", "--answers", "answers.json")
            answers += len(words)
        elif found["state"] == "stopped":
            toolsoak("resume")
        else:
            break
    server.shutdown()

    true = {model: sum(run["right"] for run in others if run["model"] == model) / len(log) for model in models}
    smallest = next((model for model in models if true[model] >= reliability), None)
    chosen = found["choice"] and found["choice"]["model"]
    named = (f"{model}, {true[model]:.1%}" if model else "none" for model in (chosen, smallest))
    missed = ": **missed**" * (true[chosen] < reliability if chosen else bool(smallest))
    return (
        f"| {logged} | {len(log)} | {reliability:.0%} | {' | '.join(named)} | {found['trials']:,} | {answers}{missed} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=RUNS, metavar="DIR", help="the folder of the sets")
    parser.add_argument("--log", action="append", metavar="MODEL", help="the logged model; repeatable")
    parser.add_argument("--reliability", type=float, default=0.9)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for the tests and the database")
    options = parser.parse_args()
    print("| Logged model | Tasks | Goal | Choice, and its true rate | Smallest that reaches it | Trials | Answers |")
    print("|---|--:|--:|---|---|--:|--:|")
    for logged in options.log or ("gemma4-26b-a4b", "gpt-oss-20b"):
        with tempfile.TemporaryDirectory() as temporary:
            folder = (options.keep / logged).absolute() if options.keep else Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            print(measure(options.runs / "home-commands.jsonl.xz", logged, options.reliability, folder), flush=True)


if __name__ == "__main__":
    main()
