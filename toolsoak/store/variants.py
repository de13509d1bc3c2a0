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
