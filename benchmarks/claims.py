"""Precision and recall of the claim detector on each file of labelled replies in tests/claims.

Usage: python benchmarks/claims.py
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from toolsoak.checks.claims import Effect, find_claim

REPLIES = Path(__file__).parent.parent / "tests" / "claims"


@dataclass
class Score:
    replies: int = 0
    found: int = 0
    accused: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    @property
    def precision(self) -> float:
        return self.found / max(self.found + len(self.accused), 1)

    @property
    def recall(self) -> float:
        return self.found / max(self.found + len(self.missed), 1)


def measure(path: Path) -> Score:
    score = Score()
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        effect = Effect(row["tool"], row["description"], others=row["others"], request=row["request"])
        claimed = find_claim(row["text"], effect) is not None
        score.replies += 1
        if claimed != row["claim"]:
            (score.accused if claimed else score.missed).append(f"{row['tool']}: {row['text']!r}")
        elif claimed:
            score.found += 1
    return score


def main() -> None:
    for path in sorted(REPLIES.glob("*.jsonl")):
        score = measure(path)
        print(
            f"{path.name}: {score.replies} replies,"
            f" precision {score.precision:.1%} ({score.found}/{score.found + len(score.accused)}),"
            f" recall {score.recall:.1%} ({score.found}/{score.found + len(score.missed)})"
        )
        for reply in score.accused:
            print(f"  accused  {reply}")
        for reply in score.missed:
            print(f"  missed   {reply}")


if __name__ == "__main__":
    main()
