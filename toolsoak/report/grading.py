"""What graded the trials. Rates from two graders differ even where the model has not changed."""

from collections.abc import Iterable, Iterator, Sequence

from toolsoak.outcome import GRADER_VERSION
from toolsoak.report.samples import JudgeUsed, Sample
from toolsoak.report.shapes import Change
from toolsoak.text import listed, printable


def checked_by(judges: Iterable[JudgeUsed]) -> str:
    """A judge that has read nothing has checked nothing."""
    ways = (f"rules and the judge {judge}" if judge.identities else "rules only" for judge in judges)
    return printable(", or by ".join(dict.fromkeys(ways))) or "rules only"


def checked_note(way: str, unjudged: int) -> str:
    unread = (
        f" {unjudged:,} of the passes that count {'is' if unjudged == 1 else 'are'} not judged." if unjudged else ""
    )
    return f"Answers were checked by {way}.{unread}"


def describe_calls_only(scenarios: Iterable[str]) -> list[str]:
    if names := dict.fromkeys(scenarios):
        return [
            printable(f"Calls alone were checked, with no expected answer, state or judged facts, in {listed(names)}.")
        ]
    return []


def how_samples_were_checked(samples: Sequence[Sample]) -> str:
    return checked_note(checked_by(sample.judge for sample in samples), sum(sample.unjudged for sample in samples))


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
    caveat = ", so a rate may have moved with no change in the model" * (len(versions) > 1)
    yield f"The grader changed: these trials were graded by {named}{caveat}. {remedy}"


def grading_caveat(changes: Iterable[Change]) -> str | None:
    """Why a difference between two sides may not be the model's."""
    kinds = {change.what for change in changes}
    if "grader" in kinds:
        return "the grader changed, which may be the cause: run `toolsoak regrade --all` and look again"
    if "judge" in kinds:
        return "the judge changed, which may be the cause: `toolsoak regrade --judge` gives both sides the same one"
    return None
