"""What --probe changes in a plan: each step of a scenario gets a cell of its own."""

from collections.abc import Sequence
from dataclasses import replace

from toolsoak.agent.probe import probe_steps, why_not_probed
from toolsoak.errors import InputError
from toolsoak.scenario.model import Scenario
from toolsoak.store.enqueue import Treatment
from toolsoak.sweep.spec import SweepSpec


def probed_scenarios(spec: SweepSpec, scenarios: Sequence[Scenario]) -> tuple[list[Scenario], list[str]]:
    """Those that have steps, and a warning for each other one."""
    if spec.decide:
        raise InputError("--decide judges whole trials, and --probe runs none. Leave one of them out.", "probe")
    kept = [scenario for scenario in scenarios if not why_not_probed(scenario)]
    warnings = [f"{each.name} cannot be probed: {why}." for each in scenarios if (why := why_not_probed(each))]
    if not kept:
        raise InputError(f"{warnings[0]} Choose a chain of calls, as with -s chains.", "probe")
    return kept, warnings


def step_by_step(treatments: Sequence[Treatment]) -> list[Treatment]:
    return [
        replace(each, probe_step=step)
        for each in treatments
        for step in ([1] if each.skipped else probe_steps(each.scenario, each.variant))
    ]
