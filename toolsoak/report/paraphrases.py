"""Whether a cell fails now and then, or always on one wording of its prompt. The two call for different remedies."""

from collections import defaultdict
from typing import Any

from toolsoak.report.samples import Sample
from toolsoak.report.shapes import Paraphrase
from toolsoak.stats.differences import Counts, p_worse
from toolsoak.stats.distributions import ALPHA
from toolsoak.text import excerpt


def paraphrases_of(sample: Sample, snapshot: dict[str, Any]) -> list[Paraphrase]:
    """Of the first of the user's turns that has any, as in the `results` view."""
    turns = (snapshot, *snapshot.get("followups", ()))
    prompts = next((turn["prompt"] for turn in turns if isinstance(turn["prompt"], list)), None)
    if prompts is None:
        return []
    results = {number: passes for number, passes in _by_paraphrase(sample).items() if number}

    def always_fails(passes: list[bool]) -> bool:
        if any(passes) or not sample.passed:
            return False
        against_the_rest = Counts(sample.passed, len(sample.scored) - len(passes), 0, len(passes))
        return p_worse([against_the_rest]) <= ALPHA / len(results)

    return [
        Paraphrase(
            number=number,
            prompt=excerpt(prompts[number - 1], 200),
            scored=len(passes),
            passed=sum(passes),
            always_fails=always_fails(passes),
        )
        for number, passes in sorted(results.items())
    ]


def is_flaky(sample: Sample) -> bool:
    return any(any(passes) and not all(passes) for passes in _by_paraphrase(sample).values())


def _by_paraphrase(sample: Sample) -> dict[int | None, list[bool]]:
    results = defaultdict(list)
    for trial in sample.scored:
        results[trial.paraphrase].append(trial.passed)
    return results
