"""What many scenarios and transcripts have in common, stored once: a prompt, a tool list, a conversation.

A shared value is a chain of JSON texts, each stored under a hash of itself and of all before it. So two histories from
one conversation share rows as far as they agree. A document names the last hash of each chain under its key `shared`.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa

from toolsoak.store.database import in_batches, insert_missing
from toolsoak.store.tables import scenarios, texts, transcripts

_WORTH_SHARING = 200
_REMEMBERED = 32
_chains: dict[str, tuple[str, ...]] = {}

_last = sa.select(texts, sa.literal(0).label("back")).where(texts.c.hash == sa.bindparam("last")).cte(recursive=True)
_links = _last.union_all(sa.select(texts, _last.c.back + 1).where(texts.c.hash == _last.c.previous))
_CHAIN = sa.select(_links.c.previous, _links.c.text).order_by(_links.c.back.desc())
_PRESENT = sa.select(texts.c.hash).where(texts.c.hash.in_(sa.bindparam("hashes", expanding=True)))


class SharedTexts:
    """Collects the shared values of some documents, to be saved in the same transaction as they are."""

    def __init__(self) -> None:
        self._hashes: dict[tuple[str | None, str], str] = {}
        self._ends: set[str] = set()

    def columns(self, own: dict[str, Any], common: Mapping[str, str | Sequence[str]]) -> dict[str, str | None]:
        """`document` and `shared`, for a document with these keys. `common` has each value, or its items, as JSON."""
        ends, short = {}, {}
        for key, value in common.items():
            chain = [value] if isinstance(value, str) else value
            if sum(map(len, chain)) >= _WORTH_SHARING:
                ends[key] = self.add(chain)
            elif chain:
                short[key] = json.loads(value) if isinstance(value, str) else [*map(json.loads, value)]
        document = own | short | ({"shared": ends} if ends else {})
        return {"document": json.dumps(document, separators=(",", ":")), "shared": " ".join(ends.values()) or None}

    def add(self, chain: Sequence[str]) -> str:
        """Returns its last hash."""
        last = None
        for text in chain:
            if (link := (last, text)) not in self._hashes:
                self._hashes[link] = hashlib.sha256(f"{last} {text}".encode()).hexdigest()[:24]
            last = self._hashes[link]
        self._ends.add(str(last))
        return str(last)

    def save(self, connection: sa.Connection) -> None:
        """Call it after writing the documents: that locks out `delete_unused` until the transaction ends."""
        missing = set(self._ends)
        for batch in in_batches(sorted(self._ends)):
            missing.difference_update(connection.scalars(_PRESENT, {"hashes": batch}))
        links, needed = {key: link for link, key in self._hashes.items()}, set[str]()
        for last in missing:
            _follow(last, lambda key: links[key][0], needed)
        # In one order, so that two writers cannot deadlock.
        for batch in in_batches(sorted(needed)):
            insert_missing(
                connection, texts, [{"hash": h, "previous": links[h][0], "text": links[h][1]} for h in batch]
            )


def read_chain(database: sa.Engine | sa.Connection, last: str) -> tuple[str, ...]:
    """Raises ValueError if the database lacks it."""
    if (chain := _chains.pop(last, None)) is None:
        with database.connect() if isinstance(database, sa.Engine) else nullcontext(database) as connection:
            rows = connection.execute(_CHAIN, {"last": last}).all()
        if not rows or rows[0].previous:
            raise ValueError("a text that it shares with others is missing from the database")
        chain = tuple(row.text for row in rows)
    _chains[last] = chain
    for oldest in list(_chains)[:-_REMEMBERED]:
        _chains.pop(oldest, None)
    return chain


def lock_documents(connection: sa.Connection) -> None:
    """Until the transaction ends, nobody else writes a scenario or a transcript."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10min'")
        connection.exec_driver_sql("LOCK TABLE scenarios, transcripts IN SHARE ROW EXCLUSIVE MODE")
    else:
        connection.exec_driver_sql("BEGIN IMMEDIATE")


def delete_unused(connection: sa.Connection) -> None:
    """Call it under `lock_documents`."""
    previous = {row.hash: row.previous for row in connection.execute(sa.select(texts.c.hash, texts.c.previous))}
    used: set[str] = set()
    for table in (scenarios, transcripts):
        for ends in connection.scalars(sa.select(table.c.shared).where(table.c.shared.is_not(None)).distinct()):
            for last in ends.split():
                _follow(last, previous.get, used)
    for batch in in_batches(sorted(previous.keys() - used)):
        connection.execute(texts.delete().where(texts.c.hash.in_(batch)))


def _follow(key: str | None, previous: Callable[[str], str | None], reached: set[str]) -> None:
    while key and key not in reached:
        reached.add(key)
        key = previous(key)
