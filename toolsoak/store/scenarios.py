"""Snapshots of scenarios, so that workers need no files and old trials can be graded again."""

from collections.abc import Sequence

import sqlalchemy as sa

from toolsoak.scenario.model import Scenario
from toolsoak.store import tables
from toolsoak.store.database import insert_missing
from toolsoak.text import printable

_DOCUMENT = sa.select(tables.scenarios.c.document).where(tables.scenarios.c.hash == sa.bindparam("hash"))


def save_scenarios(connection: sa.Connection, scenarios: Sequence[Scenario]) -> None:
    rows = [
        {
            "hash": scenario.hash,
            "name": printable(scenario.name),
            "document": scenario.to_json(),
            "expected_calls": len(scenario.expected_calls),
        }
        # In one order, so that two submitters cannot deadlock.
        for scenario in sorted(scenarios, key=lambda scenario: scenario.hash)
    ]
    insert_missing(connection, tables.scenarios, rows)


def load_scenario(connection: sa.Connection, scenario_hash: str) -> Scenario:
    return Scenario.from_json(connection.execute(_DOCUMENT, {"hash": scenario_hash}).scalar_one())
