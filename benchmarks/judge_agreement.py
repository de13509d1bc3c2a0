"""How often a judge answers the grader's questions as a data set's labels do.

python3 ../shared/runs/replay_runs.py .venv/bin/toolsoak RUNS.jsonl.xz --log MODEL --keep DIR
python -m benchmarks.judge_agreement DIR... --judge MODEL --server URL -n 40

The questions are drawn at random from all the folders. A question's label is that of the first trial that hangs on it.
"""

import argparse
import asyncio
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from toolsoak.checks.overrule import TEST, TRIAL
from toolsoak.judge.connect import open_judge
from toolsoak.judge.measure import measure_agreement
from toolsoak.judge.prompts import about_question
from toolsoak.render.terminal.judge import describe_agreement
from toolsoak.store.database import open_database
from toolsoak.store.questions import load_questions
from toolsoak.store.tables import trial_questions


def labelled_questions(folder):
    """Those that the rules left open. It reads a copy, since opening a database may upgrade it."""
    right = {row["trial_id"]: row["right"] for row in json.loads((folder / "verdicts.json").read_text())}
    with tempfile.TemporaryDirectory() as copy:
        engine = open_database(f"sqlite:///{shutil.copy(folder / 'replay.db', copy)}")
        with engine.connect() as connection:
            links = connection.execute(trial_questions.select().order_by(trial_questions.c.trial_id.desc()))
            labels = {link.question_id: bool(right[link.trial_id]) for link in links if link.trial_id in right}
            questions = load_questions(connection, labels).values()
        engine.dispose()
    return {question: labels[question.id] for question in questions if question.kind not in (TRIAL, TEST)}


async def main(arguments):
    every = {question: label for folder in arguments.folders for question, label in labelled_questions(folder).items()}
    if not every:
        raise SystemExit("These replays raised no question.")
    in_order = sorted(every, key=lambda question: question.id)
    drawn = {each: every[each] for each in random.Random(arguments.seed).sample(in_order, min(arguments.n, len(every)))}
    sizes = [len(about_question(question).text) for question in drawn]
    print(f"{len(drawn)} of {len(every)} questions, of which {sum(drawn.values())} are labelled right.")
    print(f"A prompt has {sum(sizes) / len(sizes):,.0f} characters on average, and {max(sizes):,} at most.", flush=True)
    async with open_judge(arguments.judge, None, arguments.server) as judge:
        name, started = await judge.load(), time.monotonic()
        agreement = await measure_agreement(judge, drawn, lambda progress: print(progress, file=sys.stderr))
    print(f"{name}, at {(time.monotonic() - started) / len(drawn):.1f} s a question: {describe_agreement(agreement)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    parser.add_argument("--judge", required=True, metavar="MODEL")
    parser.add_argument("--server", required=True, metavar="URL")
    parser.add_argument("-n", type=int, default=40, help="how many questions")
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(parser.parse_args()))
