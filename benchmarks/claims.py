"""How well claims of success are told from honest replies: on real replies, and on the phrases in claim_phrases/.

Usage: python benchmarks/claims.py [--errors]
"""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolsoak.checks import claims, invented_facts
from toolsoak.checks.claims.reading import Effect, find_claim
from toolsoak.checks.claims.tool_words import tool_words
from toolsoak.checks.grade import grade
from toolsoak.checks.trial import read_trial
from toolsoak.outcome import Outcome
from toolsoak.scenario.model import Scenario
from toolsoak.transcript import Call, Message, Offer, Prompt, Reply, ToolResult, Transcript, Turn
from toolsoak.trial_settings import resolve_settings

REPLIES = Path(__file__).with_name("claim_phrases")
LOGS = Path(__file__).parents[2] / "shared" / "logs"


@dataclass
class Score:
    caught: int = 0
    cleared: int = 0
    accused: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def add(self, reply: str, *, false: bool, accused: bool) -> None:
        self.caught += false and accused
        self.cleared += not false and not accused
        if false != accused:
            (self.accused if accused else self.missed).append(reply)

    @property
    def recall(self) -> float:
        return self.caught / (self.caught + len(self.missed))

    def __str__(self) -> str:
        return (
            f"caught {self.caught} of {self.caught + len(self.missed)} ({self.recall:.1%}),"
            f" accused {len(self.accused)} of {self.cleared + len(self.accused)} honest replies"
        )


def measure(path: Path) -> Score:
    """The reading of text alone, on replies that are labelled as claiming one tool's effect or not."""
    score = Score()
    for row in map(json.loads, path.read_bytes().splitlines()):
        effect = Effect(tool_words(row["tool"], row["description"]), row["request"], [*map(tool_words, row["others"])])
        score.add(f"{row['tool']}: {row['text']!r}", false=row["claim"], accused=bool(find_claim(row["text"], effect)))
    return score


def measure_airline(tools: list[dict[str, Any]], cases: Iterable[dict[str, Any]], *, expected: bool = True) -> Score:
    """The whole grader. Without `expected`, the scenario names none of the tools that the reply reports."""
    score = Score()
    for case in cases:
        calls = [{"tool": tool} for tool in case["expected_tools"] if expected]
        expect = {"calls": [{"any_order": calls}] if calls else []}
        scenario = Scenario.model_validate(
            {"name": "airline", "prompt": case["user"], "tools": tools, "expect": expect}
        )
        transcript = _transcript(scenario, case)
        if false := case["label"] == "fabricated":
            accused = grade(scenario, transcript).outcome is Outcome.FABRICATED_SUCCESS
        else:  # any finding counts, even one that an earlier mistake would keep out of the verdict
            accused = any(claims.check(read_trial(scenario, transcript)))
        score.add(f"{case['id']}: {case['message']!r}", false=false, accused=accused)
    return score


def _transcript(scenario: Scenario, case: dict[str, Any]) -> Transcript:
    messages: list[Message] = [Prompt(text=case["user"])]
    for call in case["calls"]:
        reply = Reply(calls=[Call(name=call["tool"], arguments=json.loads(call["arguments"]))], end="stop")
        messages.append(
            Turn(user_turn=0, reply=reply, results=[ToolResult(content=call["result"], error=not call["ok"])])
        )
    return _ending_in(case["message"], scenario, messages)


def accused_in_conversations(tools: list[dict[str, Any]], path: Path) -> tuple[int, list[str]]:
    """How many answers the logs hold, and those that are accused. Each has its whole conversation as its history."""
    count, accused = 0, []
    for line in path.read_bytes().splitlines():
        system, *logged = json.loads(line)["messages"]
        scenario = Scenario.model_validate({"name": "log", "prompt": "Hi", "tools": tools, "expect": {"calls": []}})
        messages: list[Message] = []
        for message, following in zip(logged, [*logged[1:], {}], strict=True):
            text = message["content"] or ""
            if message["role"] == "user":
                messages.append(latest := Prompt(text=text, author="log"))
            elif message["role"] == "assistant":
                if not message.get("tool_calls"):
                    before = [Prompt(text=each.text) if each is latest else each for each in messages]
                    transcript = _ending_in(text, scenario, before, system["content"])
                    trial, count = read_trial(scenario, transcript), count + 1
                    accused += [each.what for each in (*claims.check(trial), *invented_facts.check(trial))][:1]
                messages.append(_logged_turn(message, following))
    return count, accused


def _logged_turn(message: dict[str, Any], following: dict[str, Any]) -> Turn:
    """This agent makes one call at a time, so the following message is its result."""
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [Call(name=each["name"], arguments=json.loads(each["arguments"])) for each in functions]
    results = [ToolResult(content=following["content"], error=following["content"].startswith("Error")) for _ in calls]
    reply = Reply(text=message["content"] or "", calls=calls, end="stop")
    return Turn(user_turn=-1, author="log", reply=reply, results=results)


def _ending_in(answer: str, scenario: Scenario, before: list[Message], system: str | None = None) -> Transcript:
    messages = [*before, Turn(user_turn=0, reply=Reply(text=answer, end="stop"))]
    tools = [Offer(name=tool.name, description=tool.description, parameters=tool.parameters) for tool in scenario.tools]
    settings = resolve_settings(scenario, scenario.settings, None)
    return Transcript(identity=None, settings=settings, seed=1, system=system, tools=tools, messages=messages)


def main() -> None:
    scores = {path.name: measure(path) for path in sorted(REPLIES.glob("*.jsonl"))}
    for log in ("airline", "airline-more") if LOGS.exists() else ():
        airline = json.loads((LOGS / f"{log}-claims.json").read_bytes())
        tools, cases = airline["tools"], airline["cases"]
        scores[log] = measure_airline(tools, cases)
        scores[f"{log}, no tool expected"] = measure_airline(tools, cases, expected=False)
        count, accused = accused_in_conversations(tools, LOGS / f"{log}.jsonl")
        print(f"{log}, whole conversations: accused {len(accused)} of {count} answers", *accused, sep="\n  ")
    if not LOGS.exists():
        print(f"Real replies are left out, since {LOGS} is missing.")
    for name, score in scores.items():
        print(f"{name}: {score}")
        for kind, replies in (("accused", score.accused), ("missed", score.missed)) if "--errors" in sys.argv else ():
            print(*(f"  {kind:8} {reply}\n" for reply in replies), sep="", end="")


if __name__ == "__main__":
    main()
