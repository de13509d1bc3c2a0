import socket

import psycopg
import pytest
import redis

from tests.conftest import _refuse_default_ports
from tests.services import Postgres, Redis, missing


def test_postgres_keeps_its_port_and_data_through_a_crash_and_leaves_nothing():
    with Postgres() as postgres:
        postgres.execute("CREATE TABLE kept AS SELECT 7 AS number")
        postgres.restart(crash=True)
        with psycopg.connect(postgres.url) as connection:
            assert connection.execute("SELECT number FROM kept").fetchall() == [(7,)]
    assert not postgres.folder.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", postgres.port))


def test_redis_comes_back_empty():
    with Redis() as broker, redis.Redis.from_url(broker.url) as client:
        client.set("ticket", 1)
        broker.restart()
        assert client.keys() == []


def test_a_missing_service_fails_in_ci_and_skips_elsewhere(monkeypatch):
    monkeypatch.setenv("CI", "true")
    with pytest.raises(pytest.fail.Exception):
        missing("no Redis")
    monkeypatch.delenv("CI")
    with pytest.raises(pytest.skip.Exception):
        missing("no Redis")


def test_default_ports_are_refused():
    with pytest.raises(pytest.fail.Exception):
        _refuse_default_ports("socket.connect", (None, ("127.0.0.1", 11434)))
