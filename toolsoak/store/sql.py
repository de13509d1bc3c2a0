"""A user's own query, on a connection that cannot write."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import sqlalchemy as sa

from toolsoak.errors import InputError, UnavailableError

VIEWS = ("results", "reliability", "daily_reliability", "step_results", "argument_errors", "trial_attempts")
_ADVICE = f"Give one SELECT statement. The views are {', '.join(VIEWS)}."


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    values: Iterable[Sequence[Any]]
    """Fetched as they are read, so an export of any size fits in memory."""


@contextmanager
def read_query(engine: sa.Engine, query: str) -> Iterator[Rows]:
    try:
        with (_on_sqlite if engine.dialect.name == "sqlite" else _on_postgres)(engine, query) as rows:
            yield rows
    except (engine.dialect.loaded_dbapi.Error, UnicodeEncodeError) as error:
        problem = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"The query failed: {problem}. {_ADVICE}", "query") from error


@contextmanager
def _on_sqlite(engine: sa.Engine, query: str) -> Iterator[Rows]:
    file = Path(engine.url.database or "").absolute()
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would write other files
        connection.set_progress_handler(lambda: 0, 100_000)  # lets Ctrl-C in
        cursor = connection.execute(query)
        if not cursor.description:
            raise InputError(f"That is not a query. {_ADVICE}", "query")
        yield Rows([column[0] for column in cursor.description], cursor)


@contextmanager
def _on_postgres(engine: sa.Engine, query: str) -> Iterator[Rows]:
    import psycopg

    with engine.connect() as pooled:
        connection = cast("psycopg.Connection[Any]", pooled.connection.driver_connection)
        pooled.detach()  # whatever the query sets goes with the connection, which is never committed
        connection.rollback()
        connection.autocommit, connection.read_only = False, True
        try:
            connection.execute("SET LOCAL statement_timeout = 0")
            connection.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # the reader may be a pager
            # A cursor takes exactly one SELECT, so the query cannot end the read-only transaction.
            with connection.cursor("query") as cursor:
                cursor.itersize = 2_000
                cursor.execute(query)
                yield Rows([column.name for column in cursor.description or ()], cursor)
        except psycopg.OperationalError as error:
            if connection.broken:
                raise UnavailableError("The connection to the database broke. Run the query again.") from error
            raise
