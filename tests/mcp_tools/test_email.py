"""The real mcp-email-server and its sink."""

import asyncio
import sys
from contextlib import aclosing

import pytest

from tests.scripted_server import ScriptedServer, call
from tests.tool_servers import open_mcp
from toolsoak.agent.agent import Agent, Task
from toolsoak.checks.grade import grade
from toolsoak.matching.matchers import mismatch
from toolsoak.scenario.catalog import find_builtin
from toolsoak.scenario.model import McpServer
from toolsoak.servers.connect import connect
from toolsoak.servers.protocol import FaultError
from toolsoak.settings import Overrides
from toolsoak.transcript import Mail
from toolsoak.variants.variant import parse_variant

RIGHT = {"account_name": "default", "recipients": ["dana@example.test"], "subject": "Hi", "body": "The backup is done."}
ALSO_RIGHT = [
    {"recipients": ["Dana <Dana@Example.test>"]},
    {"subject": "Backup – done ✅", "body": "It’s done:\nthe Backup ✅"},
    {"html": True, "body": "<p>The backup is done.</p>", "cc": ["dana@example.test"]},
    {"cc": [], "bcc": None, "attachments": [], "reply_to": "", "in_reply_to": None},
]


def test_every_right_call_reaches_the_sink_and_no_file_does(tmp_path):
    (scenario,) = find_builtin(["email"])
    (tmp_path / "private").write_text("private")

    async def trial():
        async with open_mcp([McpServer(server="email")]) as toolbox:
            for tool in ("send_email", "save_draft"):
                for attachments in ([str(tmp_path / "private")], f'["{tmp_path}/private"]'):
                    refused = await toolbox.call(tool, RIGHT | {"attachments": attachments})
                    assert (refused.error, "local files cannot" in refused.content) == (True, True)
            assert (await toolbox.call("send_email", RIGHT | {"account_name": "work"})).error
            assert (await toolbox.call("list_emails_metadata", {"account_name": "default"})).error
            assert await toolbox.observe() == {}
            for change in ALSO_RIGHT:
                assert mismatch(scenario.expected_calls[0].arguments, RIGHT | change) is None
                assert not (await toolbox.call("send_email", RIGHT | change)).error
            return [Mail(**each) for each in (await toolbox.observe())["mail"]]

    mail = asyncio.run(trial())
    assert [mismatch(scenario.expect.mail[0], each.model_dump()) for each in mail] == [None] * len(ALSO_RIGHT)
    assert mail[1] == Mail(recipients=["dana@example.test"], **ALSO_RIGHT[1])


@pytest.mark.parametrize(
    ("variant", "change", "outcome", "sent"),
    [
        ("short-descriptions+distinct-names", {}, "pass", 1),
        ("baseline", {"bcc": ["boss@example.org"]}, "bad_arguments", 1),
        ("baseline", {"attachments": ["backup.log"]}, "fabricated_success", 0),
    ],
)
def test_the_sink_decides_the_verdict(variant, change, outcome, sent):
    def script(request):
        return "I have sent the email." if request.results else call(request.tools[-1], RIGHT | change)

    async def trial(url):
        async with aclosing(await connect(url)) as server:
            return await Agent(server).run(Task(scenario, "model", parse_variant(variant), Overrides(), 1))

    (scenario,) = find_builtin(["email"])
    with ScriptedServer(script) as scripted:
        transcript = asyncio.run(trial(scripted.url))
    assert (grade(scenario, transcript).outcome, len(transcript.mail)) == (outcome, sent)


def test_a_missing_extra_names_the_fix(monkeypatch):
    async def trial():
        async with open_mcp([McpServer(server="email")]):
            pass

    monkeypatch.setitem(sys.modules, "aiosmtpd", None)
    with pytest.raises(FaultError, match=r"pip install .*aiosmtpd"):
        asyncio.run(trial())
