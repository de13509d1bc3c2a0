"""The definitions of variants, so that workers need no files and no two definitions pass for one."""

import json
from collections.abc import Iterable

import sqlalchemy as sa

from toolsoak.store import tables
from toolsoak.store.database import insert_missing
from toolsoak.variants.variant import Variant

_DEFINITION = sa.select(tables.variants.c.definition).where(tables.variants.c.hash == sa.bindparam("hash"))


def save_variants(connection: sa.Connection, variants: Iterable[Variant]) -> None:
    # In one order, so that two submitters cannot deadlock.
    ordered = sorted(variants, key=lambda variant: variant.hash)
    rows = [{"hash": variant.hash, "name": variant.name, "definition": variant.to_json()} for variant in ordered]
    insert_missing(connection, tables.variants, rows)


def load_variant(connection: sa.Connection, variant_hash: str) -> Variant:
    return Variant.of(json.loads(connection.execute(_DEFINITION, {"hash": variant_hash}).scalar_one()))


def variant_of_cell(engine: sa.Engine, cell_id: int) -> Variant:
    with engine.connect() as connection:
        query = sa.select(tables.cells.c.variant_hash).where(tables.cells.c.id == cell_id)
        return load_variant(connection, connection.execute(query).scalar_one())


def latest_kept_trial(engine: sa.Engine, cell_id: int, identity_hashes: Iterable[str]) -> int | None:
    """The cell's last scored trial on one of these identities that still has its transcript."""
    trials = tables.trials
    query = sa.select(sa.func.max(trials.c.id)).join_from(trials, tables.transcripts)
    query = query.where(trials.c.cell_id == cell_id, trials.c.scored, trials.c.identity_hash.in_(identity_hashes))
    with engine.connect() as connection:
        latest: int | None = connection.scalar(query)
    return latest
