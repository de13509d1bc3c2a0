"""Snapshots of scenarios, so that workers need no files and old trials can be graded again."""

import json
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import sqlalchemy as sa

from toolsoak.errors import InputError
from toolsoak.progress import tracked
from toolsoak.scenario.model import SHARED_LISTS, Scenario, Tool
from toolsoak.scenario.part import SNAPSHOT
from toolsoak.scenario.world import World
from toolsoak.store.database import in_batches, insert_into
from toolsoak.store.tables import cells, scenarios
from toolsoak.store.texts import SharedTexts, read_chain
from toolsoak.text import printable

_STORED = sa.select(scenarios).where(scenarios.c.hash == sa.bindparam("hash"))
_worlds = WeakValueDictionary[str, World]()
"""Those that some scenario in this process holds, by their hashes in `texts`. One can fill many megabytes."""
_GONE = "(pruned)"


def save_scenarios(connection: sa.Connection, given: Iterable[Scenario]) -> None:
    insert, shared = insert_into(connection, scenarios), SharedTexts()
    whole = {"document": insert.excluded.document, "shared": insert.excluded.shared, "pruned": False}
    upsert = insert.on_conflict_do_update(index_elements=["hash"], set_=whole, where=scenarios.c.pruned)
    # In one order, so that two submitters cannot deadlock.
    for batch in in_batches(sorted(given, key=lambda scenario: scenario.hash)):
        connection.execute(upsert, [_row(scenario, shared) for scenario in batch])
    shared.save(connection)


def _row(scenario: Scenario, shared: SharedTexts) -> dict[str, Any]:
    own = scenario.model_dump(exclude_defaults=True, exclude={"system", "world", *SHARED_LISTS})
    common: dict[str, Any] = {key: [part.dumped for part in getattr(scenario, key)] for key in SHARED_LISTS}
    if scenario.system is not None:
        common["system"] = _dumped(scenario.system)
    if scenario.world:
        common["world"] = scenario.world.dumped
        _worlds[shared.add([scenario.world.dumped])] = scenario.world
    calls = len(scenario.expected_calls)
    return {"hash": scenario.hash, "name": printable(scenario.name), "expected_calls": calls} | shared.columns(
        own, common
    )


_dumped = lru_cache(maxsize=4)(json.dumps)


def load_scenario(connection: sa.Connection, scenario_hash: str, *, or_outline: bool = False) -> Scenario:
    """Of a pruned one only an outline is left, which must never be run or graded against."""
    row = connection.execute(_STORED, {"hash": scenario_hash}).one()
    if row.pruned and not or_outline:
        raise InputError(f"The scenario {row.name} was removed by `db prune`. Start a new sweep from its file.")
    document = json.loads(row.document)
    for key, last in document.pop("shared", {}).items():
        if key == "world":
            document[key] = _world(connection, last)
        else:
            chain = read_chain(connection, last)
            document[key] = _tools(chain) if key == "tools" else _value(key, chain)
    return Scenario.model_validate(document, context=SNAPSHOT)


def _value(key: str, chain: tuple[str, ...]) -> Any:
    return [*map(json.loads, chain)] if key in SHARED_LISTS else json.loads(chain[0])


def _world(connection: sa.Connection, last: str) -> World:
    if (world := _worlds.get(last)) is None:
        _worlds[last] = world = _parsed_world(read_chain(connection, last)[0])
    return world


@lru_cache(maxsize=2)  # it outlives the scenarios of a command that loads one at a time
def _parsed_world(text: str) -> World:
    return World.model_validate(json.loads(text), context=SNAPSHOT)


@lru_cache(maxsize=4)
def _tools(chain: tuple[str, ...]) -> list[Tool]:
    return [Tool.model_validate(json.loads(text), context=SNAPSHOT) for text in chain]


def read_snapshots(engine: sa.Engine, hashes: Collection[str], *, whole: bool = False) -> dict[str, dict[str, Any]]:
    """As plain data, without the keys that have their defaults. Long prompts, tools and histories need `whole`.

    That leaves pruned scenarios out, and gives a world as its hash.
    """
    found = {}
    with engine.connect() as connection:
        for batch in in_batches(sorted(hashes)):
            query = sa.select(scenarios.c.hash, scenarios.c.document).where(scenarios.c.hash.in_(batch))
            for row in connection.execute(query.where(~scenarios.c.pruned) if whole else query).all():
                found[row.hash] = document = json.loads(row.document)
                ends = document.pop("shared", {})
                for key, last in ends.items() if whole else ():
                    document[key] = last if key == "world" else _value(key, read_chain(connection, last))
    return found


def pruned_in(engine: sa.Engine, sweep_id: int | None) -> set[str]:
    """The hashes of the pruned scenarios of that sweep, or of all."""
    query = sa.select(scenarios.c.hash).where(scenarios.c.pruned)
    of_sweep = scenarios.c.hash.in_(sa.select(cells.c.scenario_hash).where(cells.c.sweep_id == sweep_id))
    with engine.connect() as connection:
        return set(connection.scalars(query if sweep_id is None else query.where(of_sweep)))


def keep_only_outlines(connection: sa.Connection, hashes: list[str]) -> None:
    update = scenarios.update().where(scenarios.c.hash == sa.bindparam("key")).values(pruned=True, shared=None)
    for batch in tracked(list(in_batches(hashes)), "Removing scenarios"):
        rows = connection.execute(sa.select(scenarios).where(scenarios.c.hash.in_(batch))).all()
        connection.execute(update, [{"key": row.hash, "document": _outline(row.document)} for row in rows])


def _outline(stored: str) -> str:
    """What reports still ask of a scenario, with none of its words: what it checked, and how its trials varied."""
    document = json.loads(stored)
    document.pop("shared", None)
    scenario = Scenario.model_validate(document, context=SNAPSHOT)
    turns: list[dict[str, Any]] = []
    for turn in scenario.user_turns:
        expect = turn.expect
        checks_more = expect.answer is not None or expect.like or expect.state or expect.mail is not None
        checked = {"answer": _GONE} if checks_more else {"facts": [_GONE]} if expect.facts else {}
        calls = [{"tool": _GONE} for group in expect.groups for _ in group.any_order]
        prompt = [_GONE] * len(turn.prompt) if isinstance(turn.prompt, list) else _GONE
        turns.append({"prompt": prompt, "expect": {"calls": calls} | checked})
    values = {"pruned": {"integer": [0, 1]}} if scenario.varies else {}
    kept = scenario.model_dump(include={"name", "suites", "tags", "weight"})
    return json.dumps(kept | turns[0] | {"followups": turns[1:], "values": values})
