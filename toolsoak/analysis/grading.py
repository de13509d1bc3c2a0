"""What graded the trials. Rates from two graders differ even where the model has not changed."""

from collections.abc import Iterable, Iterator

from toolsoak.analysis.samples import Sample
from toolsoak.outcome import GRADER_VERSION
from toolsoak.text import listed

RULES_ONLY = "rules only"


def checked_note(checked_by: str) -> str:
    return f"Answers were checked by {checked_by}."


def versions_of(samples: Iterable[Sample]) -> set[tuple[int, int]]:
    """Each sweep's id with each version of the grader that scored some of its trials."""
    return {(sample.cell.sweep_id, version) for sample in samples for version in sample.grader_versions}


def grader_notes(graded: set[tuple[int, int]]) -> Iterator[str]:
    """From sweeps' ids with their graders' versions."""
    versions = sorted({version for _, version in graded})
    stale = sorted({sweep for sweep, version in graded if version != GRADER_VERSION})
    if not stale:
        return
    named = f"version{'s' * (len(versions) > 1)} {' and '.join(map(str, versions))}"
    sweeps = f"sweep{'s' * (len(stale) > 1)} {listed(map(str, stale), 5)}"
    if versions[-1] > GRADER_VERSION:
        remedy = f"This toolsoak has version {GRADER_VERSION}: upgrade it, then run `toolsoak regrade --all`."
    else:
        command = f"toolsoak regrade {stale[0] if len(stale) == 1 else '--all'}"
        remedy = f"`{command}` grades {sweeps} again with today's version {GRADER_VERSION}, without a model."
    doubt = ", so a rate may have moved with no change in the model" * (len(versions) > 1)
    yield f"The grader changed: these trials were graded by {named}{doubt}. {remedy}"
