"""The built-in `email` server: the real mcp-email-server, whose only mail host is a sink on loopback."""

import asyncio
import base64
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from toolsoak.environments.mcp.launch import Launch, refusal
from toolsoak.environments.mcp.server import McpTools
from toolsoak.environments.protocol import failure
from toolsoak.environments.workspace import Workspace
from toolsoak.installation import has_extra, install_command
from toolsoak.scenario.model import McpServer
from toolsoak.text import excerpt, redact
from toolsoak.transcript import Mail, ToolResult

_LOOPBACK = "127.0.0.1"
_SERVER = "mcp-email-server==1.13.3"


class MailSink(McpTools):
    def __init__(self, server: McpServer, workspace: Workspace) -> None:
        super().__init__(server, workspace)
        self._received: list[Mail] = []
        self._sink = AsyncExitStack()

    async def reset(self) -> None:
        await self.start(await self._sink.enter_async_context(_open_sink(self._received)))

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        if _touches_local_files(arguments):
            return failure("local files cannot be attached or saved here. Nothing was sent.")
        return await super().call(name, _with_encoded_subject(arguments))

    async def observe(self) -> dict[str, Any]:
        return {"mail": [mail.model_dump() for mail in self._received]} if self._received else {}

    async def aclose(self) -> None:
        async with self._sink:
            await super().aclose()


def _touches_local_files(arguments: dict[str, Any]) -> bool:
    """With these arguments the server would read or write a path that the model chose."""
    return bool(arguments.get("attachments") or arguments.get("save_path"))


def _with_encoded_subject(arguments: dict[str, Any]) -> dict[str, Any]:
    """The server fails on a subject outside ASCII, such as one with a dash or an emoji. That is no model's fault."""
    subject = arguments.get("subject")
    if not isinstance(subject, str) or subject.isascii() or "\n" in subject or "\r" in subject:
        return arguments
    return arguments | {"subject": f"=?utf-8?b?{base64.b64encode(subject.encode(errors='replace')).decode()}?="}


class _Sink:
    def __init__(self, received: list[Mail]) -> None:
        self._received = received

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        message = message_from_bytes(envelope.original_content, policy=policy.default)
        part = message.get_body(("plain", "html"))
        body = part.get_content().replace("\r\n", "\n").removesuffix("\n") if part else ""
        recipients = list(dict.fromkeys(envelope.rcpt_tos))
        self._received.append(Mail(recipients=recipients, subject=str(message["subject"] or ""), body=body))
        return "250 OK"


async def _refuse_imap(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Tools that read mail get a quick error, and never reach a real IMAP server on this machine."""
    with closing(writer):
        writer.write(b"* OK [CAPABILITY IMAP4rev1] ready\r\n")
        while words := (await reader.readline()).split():
            capability = words[1:] == [b"CAPABILITY"]
            answer = b"* CAPABILITY IMAP4rev1\r\n%s OK\r\n" if capability else b"%s NO this account has no mailbox\r\n"
            writer.write(answer % words[0])


@asynccontextmanager
async def _open_sink(received: list[Mail]) -> AsyncIterator[Launch]:
    """Yields how to start the email server so that it delivers into `received`."""
    if not has_extra("email"):
        raise refusal(f"The built-in email server is not installed. Run: {install_command('email')}")
    from aiosmtpd.smtp import SMTP, AuthResult

    python = await asyncio.to_thread(_installed_server)

    def session() -> SMTP:
        return SMTP(
            _Sink(received),
            hostname="sink.test",
            enable_SMTPUTF8=True,
            auth_require_tls=False,
            authenticator=lambda *_: AuthResult(success=True),
        )

    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns about itself at every login.
    with (
        closing(await asyncio.get_running_loop().create_server(session, _LOOPBACK, 0)) as smtp,
        closing(await asyncio.start_server(_refuse_imap, _LOOPBACK, 0)) as imap,
        tempfile.TemporaryDirectory(prefix="toolsoak-") as home,
    ):
        yield _launch(python, home, smtp.sockets[0].getsockname()[1], imap.sockets[0].getsockname()[1])


def _installed_server() -> Path:
    """The Python of an environment that holds only the server, which needs an older MCP SDK than toolsoak's."""
    name = _SERVER.replace("==", "-")
    folder = Path(sys.prefix, name)
    if not ((folder / ".complete").exists() or os.access(sys.prefix, os.W_OK)):
        folder = user_cache_path("toolsoak") / name
    python, complete = folder / "bin/python", folder / ".complete"
    if not complete.exists():  # a worker may be unable to write even the lock
        with FileLock(folder / ".lock"):
            if not complete.exists():
                _install(sys.executable, "-m", "venv", str(folder))
                _install(str(python), "-m", "pip", "install", "--quiet", _SERVER)
                complete.touch()
    return python


def _install(*command: str) -> None:
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    )
    if done.returncode:
        cause = (done.stderr or done.stdout).strip().rpartition("\n")[2]
        raise refusal(f"Could not install {_SERVER}: {excerpt(redact(cause), 300)}")


def _launch(python: Path, home: str, smtp_port: int, imap_port: int) -> Launch:
    account = {
        "EMAIL_ADDRESS": "assistant@example.test",
        "PASSWORD": "unused-by-the-sink",
        "CREDENTIAL_STORAGE": "plaintext",
        "SMTP_HOST": _LOOPBACK,
        "SMTP_PORT": str(smtp_port),
        "SMTP_SSL": "false",
        "IMAP_HOST": _LOOPBACK,
        "IMAP_PORT": str(imap_port),
        "IMAP_SSL": "false",
        "SAVE_TO_SENT": "false",
        "ALLOWED_RECIPIENTS": "*@*",  # The sink relays nothing, and a wrong address is evidence.
    }
    # A home of its own keeps it from the user's real accounts.
    env = {"HOME": home, **{f"MCP_EMAIL_SERVER_{name}": value for name, value in account.items()}}
    start = "from mcp_email_server.cli import app; app()"
    return Launch(command=str(python), args=["-c", start, "stdio"], env=env, cwd=home, not_secret=list(env))
