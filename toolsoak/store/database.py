"""Opening the database: its URL, its schema's version, and its outages."""

import atexit
import os
import sqlite3
import stat
import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from toolsoak.config import Config
from toolsoak.errors import InputError, UnavailableError
from toolsoak.installation import MIGRATIONS
from toolsoak.text import excerpt, redact

Item = TypeVar("Item")

_DRIVERS = {"postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg", "sqlite": "sqlite"}
_URL_FORMS = "Set TOOLSOAK_DATABASE_URL to postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///PATH."
# Without these, a connection across a partition waits for a quarter of an hour or more. The URL can override them.
_POSTGRES_OPTIONS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
    "application_name": "toolsoak",
    "client_encoding": "utf8",
}
# Connection, lost race for a lock, resources, shut-down, I/O, and missing privilege.
_POSTGRES_OUTAGES = ("08", "40", "53", "57P", "58", "42501")
_SQLITE_OUTAGES = ("BUSY", "LOCKED", "IOERR", "FULL", "CANTOPEN", "NOTADB", "CORRUPT", "READONLY")
_MIGRATION_LOCK = 0x746F6F6C
_engines = weakref.WeakSet[sa.Engine]()


class SchemaError(UnavailableError):
    """The database answers, but its schema is not this version's."""


def open_database(url: str | None = None) -> sa.Engine:
    """An engine on a current schema. Whenever the database cannot be used, it raises UnavailableError."""
    engine = _create_engine(url)
    version = _known_version(engine)
    if version == latest_version():
        return engine
    if engine.dialect.name == "sqlite":
        _migrate(engine)
        return engine
    found = f"has schema {version}, and this toolsoak needs {latest_version()}" if version else "has no tables yet"
    raise SchemaError(f"The database at {shown_url(engine)} {found}. Run `toolsoak db upgrade`.")


def upgrade(url: str | None = None) -> tuple[str | None, str]:
    """Bring the schema up to date. Returns its version before and after."""
    engine = _create_engine(url)
    try:
        before = _known_version(engine)
        if before != latest_version():
            _migrate(engine)
        return before, latest_version()
    finally:
        engine.dispose()


def latest_version() -> str:
    # Read from the file names, because importing alembic would slow every command.
    return max(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def shown_url(engine: sa.Engine) -> str:
    url = engine.url
    if engine.dialect.name == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def insert_into(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An insert that can say what happens on a conflict."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def insert_missing(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Insert the rows whose keys are not there yet."""
    connection.execute(insert_into(connection, table).on_conflict_do_nothing(), rows)


def in_batches(items: Collection[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """A statement takes only so many parameters."""
    every = list(items)
    return (every[start : start + size] for start in range(0, len(every), size))


def _parse_url(text: str) -> sa.URL:
    # The text is never quoted back: where it cannot be parsed, its password cannot be hidden.
    try:
        url = sa.make_url(text.strip())
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database URL cannot be read. {_URL_FORMS}") from None
    driver = _DRIVERS.get(url.get_backend_name())
    if driver is None:
        raise InputError(f"The database must be Postgres or SQLite. {_URL_FORMS}")
    if driver == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise InputError(f"An SQLite database needs a file. {_URL_FORMS}")
        return url.set(drivername=driver, database=str(Path(str(url.database)).expanduser().absolute()))
    if "@" in f"{url.host}{url.database}{url.query.keys()}":
        raise InputError("The database URL holds a stray @. In a password, write @ as %40.")
    return url.set(drivername=driver, query={**_POSTGRES_OPTIONS, **url.query})


def _create_engine(text: str | None) -> sa.Engine:
    url = _parse_url(text or Config().database_url)
    if url.drivername == "sqlite":
        file = Path(str(url.database))
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"Cannot make a folder for {url.database}: {error.strerror}. {_URL_FORMS}") from None
        with suppress(OSError):  # SQLite says what is wrong. Its other files get this one's permissions
            file.touch(0o600, exist_ok=False)
        _hide_from_others(file.resolve())
        engine = sa.create_engine(url, connect_args={"timeout": 30})
        # Without secure_delete, what `db prune` removes stays readable in the file.
        setup = ["PRAGMA foreign_keys = ON", "PRAGMA synchronous = NORMAL", "PRAGMA secure_delete = ON"]
    else:
        engine = sa.create_engine(url, pool_pre_ping=True)
        # A host that freezes inside a transaction must not keep its locks.
        setup = ["SET idle_in_transaction_session_timeout = '20s'"]

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _record: object) -> None:
        for statement in setup:
            connection.execute(statement)
        connection.commit()

    _close_when_dropped(engine)
    sa.event.listen(engine, "handle_error", _explain_outage)
    return engine


def _close_when_dropped(engine: sa.Engine) -> None:
    """Each call of the Python API opens an engine. The finalizer must not hold its pool, which would keep it alive."""
    opened: set[Any] = set()
    sa.event.listen(engine, "connect", lambda connection, _: opened.add(connection))
    sa.event.listen(engine, "close", lambda connection, _: opened.discard(connection))

    def close() -> None:
        for connection in opened:
            connection.close()

    weakref.finalize(engine, close).atexit = False  # at exit, another thread may still be using one
    _engines.add(engine)


@atexit.register
def _close_idle_connections() -> None:
    """So that SQLite folds its log into the one file that people copy."""
    for engine in list(_engines):
        engine.dispose()


def _explain_outage(context: ExceptionContext) -> UnavailableError | None:
    error = context.original_exception
    if context.is_pre_ping or context.engine is None or not isinstance(context.sqlalchemy_exception, sa.exc.DBAPIError):
        return None
    if isinstance(error, sqlite3.Error):
        outage = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_SQLITE_OUTAGES)
        fix = f"{_disk_advice(Path(shown_url(context.engine)))}, or set TOOLSOAK_DATABASE_URL to another file."
    else:
        state = getattr(error, "sqlstate", None) or ""
        outage = context.is_disconnect or context.connection is None or state.startswith(_POSTGRES_OUTAGES)
        fix = "Check that Postgres is running, and TOOLSOAK_DATABASE_URL."
    if not outage:
        return None
    cause = excerpt(redact(str(error).partition("\n")[0]), 300).rstrip(".")
    return UnavailableError(f"Cannot use the database at {shown_url(context.engine)}: {cause}. {fix}")


def _disk_advice(file: Path) -> str:
    """SQLite says only "disk I/O error" or "unable to open". Even to read, it writes files beside the database."""
    with suppress(OSError):
        disk = os.statvfs(file.parent)
        if disk.f_flag & os.ST_RDONLY:
            return "Its disk is read-only, and SQLite writes even to read. Copy the file to a writable disk"
        if disk.f_bavail * disk.f_frsize < 2**20 or (disk.f_files and not disk.f_favail):
            return "Its disk is full. Make room there"
    for path in (file.parent, file):
        if os.path.exists(path) and not os.access(path, os.W_OK):  # noqa: PTH110 (Path.exists can raise)
            return f"This user may not write to {path}. Change its permissions"
    return "Check that file and its disk"


def _known_version(engine: sa.Engine) -> str | None:
    with engine.connect() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        version: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if version is None or (version.isdigit() and version <= latest_version()):
        return version
    raise SchemaError(
        f"The database at {shown_url(engine)} has schema {version}, and this toolsoak knows only up to "
        f"{latest_version()}. Upgrade toolsoak on this machine, or point TOOLSOAK_DATABASE_URL at another database."
    )


def _migrate(engine: sa.Engine) -> None:
    from alembic import command, config

    settings = config.Config()
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        with _alone(engine) as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")
    except OSError as error:
        raise UnavailableError(f"Cannot lock {shown_url(engine)} for its upgrade: {error.strerror}.") from None
    except sa.exc.DBAPIError as error:
        raise UnavailableError(
            f"Cannot upgrade the database at {shown_url(engine)}: {excerpt(str(error.orig), 200)}. "
            "Nothing was changed. toolsoak needs a database of its own."
        ) from None


@contextmanager
def _alone(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction that no other migration runs beside."""
    if engine.dialect.name == "postgresql":
        with engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection
        return
    from filelock import FileLock

    # SQLite does not wait its turn to switch to WAL.
    with FileLock(f"{engine.url.database}.lock"), engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


def _hide_from_others(file: Path) -> None:
    """An earlier release, or a copy, leaves it readable by everyone. One shared with just its group stays so."""
    for path in (file, *(file.with_name(file.name + suffix) for suffix in ("-wal", "-shm"))):
        with suppress(OSError):
            if path.stat().st_mode & stat.S_IROTH:
                path.chmod(0o600)
