"""The database's clock. Hosts disagree about the time, so leases, back-offs and deadlines use only this one."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from toolsoak.store.tables import Moment


class _FromNow(FunctionElement[datetime]):
    type = Moment()
    inherit_cache = True


@compiles(_FromNow, "postgresql")
def _on_postgres(element: _FromNow, compiler: SQLCompiler, **options: Any) -> str:
    return f"(statement_timestamp() + make_interval(secs => {compiler.process(element.clauses, **options)}))"


@compiles(_FromNow, "sqlite")
def _on_sqlite(element: _FromNow, compiler: SQLCompiler, **options: Any) -> str:
    # Moments are compared as text, so this is padded to the six decimals that SQLAlchemy writes.
    seconds = compiler.process(element.clauses, **options)
    return f"strftime('%Y-%m-%d %H:%M:%f000', julianday('now') + {seconds} / 86400.0)"


def now(plus_seconds: float | sa.ColumnElement[float] = 0.0) -> sa.ColumnElement[datetime]:
    """The present moment, as an SQL expression."""
    return _FromNow(plus_seconds)


def current_time(engine: sa.Engine) -> datetime:
    with engine.connect() as connection:
        return connection.execute(sa.select(now())).scalar_one()
