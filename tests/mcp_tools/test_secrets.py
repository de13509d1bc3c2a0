"""What mcp.json holds must reach neither the model nor the database."""

import base64
import html
import json
import shlex
from urllib.parse import quote, quote_plus

import pytest

from tests.mcp_tools.test_mcp import NOTES
from tests.scripted_server import call
from tests.sweeps import rows
from toolsoak.environments.mcp.launch import Launch
from toolsoak.store.transcript_documents import uncompressed

# Each holds `zq`, which nothing else in a trial does.
ENV = {
    "PG_PWD": 'say "zq"\\now',
    "FORGE_PAT": "frg_zq81hd72",
    "PASSWORT": "zq-schlüssel-🔑",
    "UPSTREAM": "postgresql://app:zq%40pool@db.example.test/app",
    "LICENCE": "zq-plain-words",
    "SIGNING_KEY": "-----BEGIN KEY-----\nzqMIIEvQIBADAN\n-----END KEY-----",
}
SPELLINGS = [
    str,
    json.dumps,
    lambda value: json.dumps(json.dumps(value)),
    lambda value: json.dumps(value, ensure_ascii=False).replace("/", "\\/"),
    repr,
    ascii,
    lambda value: repr(value.encode()),
    quote,
    quote_plus,
    html.escape,
    shlex.quote,
]


def hidden(text, **entry):
    return Launch(**entry).secrets().hide(text)


def test_a_tool_that_echoes_its_environment(configure, cli, engine, server, tmp_path):
    def script(request):
        name = next(name for name in request.tools if name.startswith("settings"))
        return "Here." if request.results else call(name, save_as="settings.txt")

    configure(NOTES | {"env": ENV | {"NOTES": str(tmp_path)}, "cwd": "${TRIAL_DIR}"})
    scenario = {"name": "a", "prompt": "Go.", "mcp": [{"server": "notes"}]}
    scenario["expect"] = {"state": [{"file": "settings.txt", "content": {"contains": "LICENCE"}}]}
    (tmp_path / "a.yaml").write_text(json.dumps(scenario))
    server.script = script
    output = cli("run", "--server", server.url, "-s", tmp_path / "a.yaml", "-n", 1).output
    assert rows(engine, "SELECT outcome FROM results") == [("pass",)]
    documents = [uncompressed(row[0]) for row in rows(engine, "SELECT document FROM transcripts")]
    stored, sent = str(documents + rows(engine, "SELECT text FROM texts")), str([each.body for each in server.requests])
    for text in (stored, sent):
        assert all(kept in text for kept in ("PG_PWD", str(tmp_path), "db.example.test"))
    assert "zq" not in stored + sent + output


@pytest.mark.parametrize("secret", ["pä\"ss\\w'ord <&>/+🔑", "two\nlines\there"])
@pytest.mark.parametrize("spell", SPELLINGS)
def test_every_spelling_is_hidden(spell, secret):
    assert hidden(spell(secret), env={"X": secret}).strip("b'\"\\") == "***"


@pytest.mark.parametrize(
    ("entry", "secret"),
    [
        ({"env": {"PIN": "4711"}}, "4711"),
        ({"env": {"AWS": "/8fJ2kd+Qw/zz1"}}, "/8fJ2kd+Qw/zz1"),
        ({"env": {"HOOK": "https://chat.example.test/services/T01/x8Fq2LmN77pQ"}}, "x8Fq2LmN77pQ"),
        ({"env": {"API": "https://example.test/v1?code=opensesame"}}, "opensesame"),
        ({"env": {"DB": "Host=db;Password=opensesame;Port=5"}}, "opensesame"),
        ({"env": {"HEADERS": '{"Authorization": "Bearer opensesame"}'}}, "opensesame"),
        ({"headers": {"X-Custom": "opensesame"}}, "opensesame"),
        ({"headers": {"Cookie": "a=opensesame; b=c"}}, "opensesame"),
        ({"headers": {"Authorization": f"Basic {base64.b64encode(b'me:opensesame').decode()}"}}, "opensesame"),
        ({"env": {"X": "opensesame"}}, base64.b64encode(b"opensesame").decode()),
        ({"args": ["--token", "opensesame"]}, "opensesame"),
        ({"args": ["--header", "X-Api-Key: opensesame"]}, "opensesame"),
        ({"url": "https://me:opensesame@example.test/mcp"}, "opensesame"),
    ],
)
def test_a_secret_is_found_wherever_it_is_configured(entry, secret):
    assert hidden(f"It is {secret}.", **entry) == "It is ***."


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ({"env": {"NOTES_DIR": "/srv/test-notes"}}, "/srv/test-notes/a.md"),
        ({"env": {"VAULT": "/usr/share"}}, "/usr/share/a.md"),
        ({"env": {"TZ": "Europe/Oslo", "LOG_LEVEL": "warning"}}, "A warning in Europe/Oslo"),
        ({"env": {"USE_AUTH": "true", "RETRIES": "3"}}, "3 are true"),
        ({"env": {"PIN": "4711"}}, "Order 947110"),
        ({"env": {"BOARD": "roadmap"}, "not_secret": ["BOARD"]}, "roadmap"),
        ({"args": ["--folder", "test-notes"]}, "test-notes"),
    ],
)
def test_what_the_model_needs_is_kept(entry, text):
    assert hidden(text, **entry) == text
