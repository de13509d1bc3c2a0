"""Repetitions that are one trial repeated, and so no evidence of a rate."""

from collections.abc import Sequence

from sqlalchemy import Engine

from toolsoak.report.samples import Sample
from toolsoak.store.results import read_settings
from toolsoak.store.scenarios import load_scenario
from toolsoak.text import listed


def identical_cells(engine: Engine, samples: Sequence[Sample]) -> set[int]:
    """The ids of those that ran at temperature 0, in a scenario that never varies."""
    cells = [sample.cell for sample in samples if len(sample.scored) > 1]
    # A temperature comes from the sweep, the variant or the scenario, so one model's cells tell for all.
    asked = {(cell.scenario_hash, cell.variant): cell.id for cell in cells}
    settings = read_settings(engine, asked.values())
    greedy = {
        key
        for key, cell_id in asked.items()
        if any((each | each.get("options", {})).get("temperature") == 0 for each in settings.get(cell_id, ()))
    }
    with engine.connect() as connection:
        fixed = {key for key in greedy if not load_scenario(connection, key[0]).varies}
    return {cell.id for cell in cells if (cell.scenario_hash, cell.variant) in fixed}


def describe_repeats(scenarios: Sequence[str]) -> str:
    return (
        f"At temperature 0 the repetitions of {listed(scenarios)} were identical, so the bound proves no rate. "
        "Vary the prompts with `values`, or raise the temperature, and run it again."
    )
