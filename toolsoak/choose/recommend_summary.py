"""A recommendation in a few sentences, with what to do next."""

import shlex
from collections.abc import Sequence

from toolsoak.choose.ranking import Ranking
from toolsoak.choose.recommendation import (
    Candidate,
    rivals,
    scenarios_left_out,
    times_compare,
)
from toolsoak.render.notes import describe_repeats
from toolsoak.report.names import subject_names
from toolsoak.report.shapes import SweepReport
from toolsoak.text import listed, percent, size

_MOST_NAMED = 8
"""Scenarios in a command that is still fit to read."""


def describe_choice(name: str, candidates: Sequence[Candidate], ranking: Ranking, goal: str, verb: str) -> str:
    choice, others = next(each for each in candidates if each.status == "recommended"), rivals(candidates)
    title, bound = ranking.title(choice, others), f"(lower bound {percent(choice.lower_bound)})"
    text = f"Use {name}: {title} that {verb} {goal} {bound}."
    if choice.identical_repeats:
        text = f"{name} is {title} that passed, but is not proved {goal} {bound}."
        text += f" {describe_repeats(choice.identical_repeats)}"
    return " ".join([text, *ranking.caveats(choice, others)])


def summarize(
    candidates: list[Candidate], ranking: Ranking, floor: float, max_memory: int | None, report: SweepReport
) -> str:
    goal = f"at least {100 * floor:g}% reliable in every scenario{f' within {size(max_memory)}' if max_memory else ''}"
    names = dict(zip(map(id, candidates), subject_names(candidates), strict=True))
    choice = next((each for each in candidates if each.status == "recommended"), None)
    smaller = candidates[: candidates.index(choice)] if choice else candidates
    hopeful = next((each for each in smaller if each.repetitions_needed), None)
    more = hopeful and f"`toolsoak resume {report.sweep_id} -n {hopeful.repetitions_needed}` adds the trials"
    again = _use_find(floor) if report.decide else more
    if choice:
        text = describe_choice(names[id(choice)], candidates, ranking, goal, "is")
        if not ranking.size(choice):
            text += (
                " Its server tells no sizes, so it was chosen as the fastest."
                if times_compare(candidates)
                else " Its server tells no sizes, and times at different slots do not compare, so another that "
                "qualifies may be faster. --slots 1 would tell."
            )
        elif max_memory and not choice.memory_bytes:
            text += " Only its weights were checked against the limit: its server does not tell the memory in use."
        if hopeful:
            text += f" {'The smaller ' * ranking.compares(choice, hopeful)}{names[id(hopeful)]} may do too: {again}."
        return text
    if hopeful:
        return (
            f"The evidence is too thin to say which model is {goal}. "
            f"The {'smallest' if ranking.size(hopeful) else 'first'} on course is {names[id(hopeful)]}: {again}."
        )
    for each in candidates:
        if each.status == "unmeasured" and each.worst_scored and (left_out := scenarios_left_out(report, each)):
            return f"No model was shown to be {goal}. {_way_on(report, each.variant, left_out, floor)}"
    if any(each.status in ("too_few_trials", "unmeasured") for each in candidates):
        text = f"No model was shown to be {goal}. The evidence is too thin to rule them all out, but none is on course."
        return f"{text} {_use_find(floor)}." if report.decide else text
    return f"No model is {goal}."


def _way_on(report: SweepReport, variant: str, left_out: set[str], floor: float) -> str:
    text = (
        f"{variant} changes nothing in {listed(sorted(left_out))}, so it was not run there. "
        "Run the sweep again with `--variant baseline` too, whose trials count there."
    )
    ran = sorted({cell.scenario for cell in report.cells} - left_out)
    command = ["toolsoak", "recommend", str(report.sweep_id), "--reliability", f"{floor:g}"]
    command += [part for name in ran for part in ("-s", name)]
    return f"{text} `{shlex.join(command)}` answers for the rest." if 0 < len(ran) <= _MOST_NAMED else text


def _use_find(floor: float) -> str:
    """--decide stops each cell before there is enough evidence to choose among them."""
    return f"`toolsoak find --reliability {floor:g}` runs just the trials that settle it"
