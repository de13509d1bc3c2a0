"""Looking at results changes nothing, so a reader needs no right to write."""

import sqlalchemy as sa

from tests.api.stored import MODELS, script
from tests.scripted_server import ScriptedServer
from toolsoak.store import tables
from toolsoak.store.database import open_database

PAGES = """/ /sweeps /sweeps/1 /sweeps/4 /cells/1 /trials /trials/1 /history /fleet /metrics /api/history?name=ordinary
    /api/sweeps/1/report /api/sweeps/1/recommendation /api/sweeps/1/export?format=html /api/compare?by=sweep&a=1&b=3"""
COMMANDS = [("gate",), ("report",), ("report", "ordinary", "--history", 5), ("recommend", 1), ("compare", 1, 3)]


def test_no_page_and_no_report_writes(client, cli, stored_url):
    with ScriptedServer(script, MODELS) as server:
        for _ in range(2):
            cli("run", "--server", server.url, "--name", "ordinary", "-m", "steady", "-s", "service-details", "-n", 2)
    with open_database(stored_url).begin() as connection:
        assert set(connection.scalars(sa.select(tables.sweeps.c.history_role))) == {"usual"}  # `run` stored them
        connection.execute(tables.sweeps.update().values(history_role=None))
    verbs = set()

    def note(_connection, _cursor, statement, *_):
        verbs.add(statement.split()[0].upper())

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        assert [path for path in PAGES.split() if client.get(path).status_code != 200] == []
        assert [command for command in COMMANDS if not cli(*command).stdout] == []
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
    assert "SELECT" in verbs
    assert verbs <= {"SELECT", "WITH", "PRAGMA", "BEGIN"}
