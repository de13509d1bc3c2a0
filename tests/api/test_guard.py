import socket
from contextlib import closing

import httpx
import pytest
import sqlalchemy as sa

from tests.dashboard import serving
from tests.relay import Relay
from tests.rig import eventually
from tests.services import Postgres
from toolsoak.store.database import upgrade
from toolsoak_api import access, monitoring
from toolsoak_api.access import COOKIE, MAX_BODY_BYTES, MAX_URL_BYTES, Token

TOKEN = "a long and secret token"
BEARER = {"authorization": f"Bearer {TOKEN}"}
PAGES = ["/", "/sweeps", "/sweeps/1", "/cells/1", "/trials", "/trials/1", "/history", "/fleet"]


@pytest.fixture
def locked(connect, stored_url):
    return connect(stored_url, token=TOKEN)


def operations(client):
    paths = client.get("/api/openapi.json", headers=BEARER).json()["paths"]
    for path, methods in paths.items():
        yield from ((method, path.format(sweep=1, trial=1, name="nightly")) for method in methods)


def test_with_a_token_only_healthz_is_open(locked):
    requests = [*operations(locked), *(("get", path) for path in [*PAGES, "/api/openapi.json", "/login", "/nothing"])]
    assert [path for method, path in requests if locked.request(method, path).status_code != 401] == ["/healthz"]
    assert all(locked.get(path, headers=BEARER).status_code == 200 for path in [*PAGES, "/metrics", "/api/sweeps"])


@pytest.mark.parametrize(
    "value", ["Bearer", "Bearer wrong", f"Basic {TOKEN}", TOKEN, f"Bearer {TOKEN}x", b"Bearer \xff"]
)
def test_a_wrong_token_is_refused(locked, value):
    response = locked.get("/api/sweeps", headers={"authorization": value})
    assert (response.status_code, response.json()["field"]) == (401, "Authorization")


def test_a_browser_logs_in_and_out(locked):
    assert 'name="then" value="/sweeps/1?page=1"' in locked.get("/sweeps/1?page=1").text
    wrong = locked.post("/login", data={"token": "guess"})
    assert wrong.status_code == 401 and "not the token" in wrong.text and not locked.cookies

    response = locked.post("/login", data={"token": f"{TOKEN} ", "then": "/sweeps/1?page=1"}, follow_redirects=False)
    cookie = response.headers["set-cookie"]
    assert response.headers["location"] == "/sweeps/1?page=1"
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "secret" not in cookie
    assert locked.get("/api/sweeps").status_code == 200
    assert locked.post("/logout").status_code == locked.get("/api/sweeps").status_code == 401


def test_a_cookie_works_only_from_its_login_until_its_logout_or_its_end(locked, monkeypatch):
    def log_in():
        cookie = locked.post("/login", data={"token": TOKEN}, follow_redirects=False).cookies[COOKIE]
        locked.cookies.clear()
        return cookie

    def status(cookie, method="GET", path="/api/sweeps"):
        return locked.request(
            method, path, headers={"cookie": f"{COOKIE}={cookie}"}, follow_redirects=False
        ).status_code

    first, second = log_in(), log_in()
    monkeypatch.setattr(access, "LOGIN_SECONDS", -1)
    assert [*map(status, [first, second, locked.app.state.token.log_in(), Token(TOKEN).log_in(), "", "9" * 5000])] == [
        200,
        200,
        *[401] * 4,
    ]
    assert status(first, "POST", "/logout") == 303
    assert (status(first), status(second)) == (401, 200)


@pytest.mark.parametrize("then", ["//other.example", "/\\other.example", "https://other.example", "/\t/other.example"])
def test_logging_in_never_leads_off_the_site(locked, then):
    response = locked.post("/login", data={"token": TOKEN, "then": then}, follow_redirects=False)
    assert response.headers["location"] == "/"


def test_without_a_token_the_host_must_be_loopback(client, locked):
    def status(host):
        return client.get("/api/sweeps", headers={"host": host}).status_code

    assert {status(host) for host in ["localhost:81", "LOCALHOST", "127.0.0.1:81", "[::1]:81"]} == {200}
    assert {status(host) for host in ["other.example", "localhost.other.example", "127.0.0.1.example", "[", ""]} == {
        403
    }
    assert locked.get("/api/sweeps", headers={"host": "gpu-box.example", **BEARER}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "http://localhost:81"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_another_site_can_neither_read_nor_submit(client, locked, headers):
    locked.post("/login", data={"token": TOKEN})
    for visitor in client, locked:
        for response in (
            visitor.get("/api/sweeps", headers=headers),
            visitor.post("/api/sweeps/1/cancel", headers=headers),
        ):
            assert (response.status_code, response.json()["field"]) == (403, "Origin")
            assert "access-control-allow-origin" not in response.headers


def test_its_own_pages_and_links_from_elsewhere_work(client):
    assert client.post("/api/sweeps/1/cancel", headers={"origin": "http://localhost"}).status_code == 200
    response = client.get("/sweeps/1", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert response.status_code == 200
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_size_limits(client):
    def post(content):
        return client.post("/api/sweeps", content=content, headers={"content-type": "application/json"})

    assert post(b"{}".ljust(MAX_BODY_BYTES)).json()["field"] == "models"
    assert post(b"{}".ljust(MAX_BODY_BYTES + 1)).status_code == 413
    assert post(iter([b" " * MAX_BODY_BYTES, b"{}"])).status_code == 413
    assert client.get("/api/trials?model=" + "x" * MAX_URL_BYTES).status_code == 414


def test_serve_refuses_other_addresses_without_a_token(cli, monkeypatch):
    for token in "", "  ":
        monkeypatch.setenv("TOOLSOAK_API_TOKEN", token)
        for host in "0.0.0.0", "::", "":
            result = cli("serve", "--host", host, "--port", 0)
            assert result.exit_code == 2 and "TOOLSOAK_API_TOKEN" in result.stderr


def test_serve_names_a_port_that_is_taken(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "--port" in result.stderr


def test_an_outage_is_a_503_that_passes_and_shows_no_password():
    with Postgres() as postgres:
        url = postgres.create_database().replace("toolsoak@", "toolsoak:hunter2@")
        upgrade(url)
        with serving(url, TOOLSOAK_API_TOKEN=TOKEN) as site, httpx.Client(base_url=site, timeout=120) as client:
            assert (client.get("/healthz").status_code, client.get("/api/sweeps").status_code) == (200, 401)
            postgres.stop(crash=True)
            assert client.get("/healthz").json() == {"detail": "The database does not answer.", "field": None}
            for path in [
                *PAGES,
                "/healthz",
                "/metrics",
                "/api/sweeps",
                "/api/trials",
                "/api/sweeps/1/export?format=jsonl",
            ]:
                response = client.get(path, headers=BEARER)
                assert response.status_code == 503 and "hunter2" not in response.text, path
            postgres.start()
            assert client.get("/api/sweeps", headers=BEARER).json() == {"sweeps": [], "next": None}


def test_health_answers_while_postgres_is_frozen(connect, postgres_url, monkeypatch):
    upgrade(postgres_url)
    with closing(Relay(sa.make_url(postgres_url).port)) as relay:
        client = connect(relay.via(postgres_url))
        assert client.get("/healthz").status_code == 200
        relay.cut()
        with monkeypatch.context() as patch:
            patch.setattr(monitoring, "HEALTH_SECONDS", 0.2)
            assert [client.get("/healthz").status_code for _ in range(3)] == [503] * 3
        relay.heal()
        eventually(lambda: client.get("/healthz").status_code == 200)
