"""Follows the manual's pages as a reader would: saves the files that they show, and runs their commands."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.infra.conftest import hook as hook
from tests.manual.models import DOCS, LOGGED, MODELS, script, tutorial_script
from tests.recording import Proxy, Recording
from tests.rig import WorkerProcess, eventually
from tests.scripted_server import Model, ScriptedServer
from toolsoak.store.clock import now
from toolsoak.store.database import open_database
from toolsoak.store.tables import schedules

FRAMEWORKS_PYTHON = os.environ.get("TOOLSOAK_FRAMEWORKS_PYTHON")


class Reader(ExitStack):
    """`stand_ins` replace the addresses in a page, so that nothing reaches a server that the test did not start."""

    def __init__(self, cli, patch, stand_ins):
        super().__init__()
        self._cli, self._patch, self.stand_ins = cli, patch, stand_ins
        self.relay = None

    def follow(self, page, start="", end=None, failing=()):
        """What each command printed, on one line. `failing` names those that must exit with 1."""
        text = (DOCS / page).read_text(encoding="utf-8")
        text = text[text.index(start) : end and text.index(end)]
        printed = []
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language in ("yaml", "python") and (file := re.match(r"# (\S+)", block)):
                Path(file[1]).write_text(block)
            elif language == "python":
                exec(block, {})
            elif language == "sh":
                printed += [self._type(line, failing) for line in block.replace("\\\n", "").splitlines()]
        return printed

    def _type(self, line, failing):
        line = re.sub(r"localhost:\d+|https://\S+", lambda address: self.stand_ins[address[0]], line)
        match shlex.split(line, comments=True):
            case ["export", setting]:
                self._patch.setenv(*setting.split("=", 1))
            case ["toolsoak", "worker", *options, "&"]:
                self.enter_context(closing(WorkerProcess("box", options, {}, Path("worker.log").absolute())))
            case ["toolsoak", "serve"]:
                pass  # it would take a default port; tests/api starts it on a free one
            case ["toolsoak", "record", "--server", server, "--port", port, "--out", out]:
                return self._listen(Recording(server, out), port)
            case ["toolsoak", "proxy", "--server", server, "--port", port]:
                return self._listen(Proxy(server), port)
            case ["python", *arguments]:
                return subprocess.check_output([FRAMEWORKS_PYTHON, *arguments], text=True).strip()
            case ["toolsoak", *arguments, ">", file]:
                Path(file).write_text(self._run(arguments, failing).stdout)
            case ["toolsoak", *arguments]:
                result = self._run(arguments, failing)
                return " ".join((result.stderr + result.stdout).split())
            case _:
                pytest.fail(f"Cannot run: {line}")
        return ""

    def _listen(self, relay, port):
        """It took a free port, which now stands in for the page's."""
        self.relay = self.enter_context(closing(relay))
        self.stand_ins[f"localhost:{port}"] = f"127.0.0.1:{relay.url.port}"
        return " ".join(relay.printed)

    def _run(self, arguments, failing):
        result = self._cli(*arguments)
        assert result.exit_code == int(arguments[0] in failing), f"{arguments}\n{result.output}"
        return result


@pytest.fixture
def server():
    with ScriptedServer(script, MODELS) as server:
        yield server


@pytest.fixture
def reader(cli, server, sqlite_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    with Reader(cli, monkeypatch, {"localhost:11434": server.url.removeprefix("http://")}) as reader:
        yield reader


def test_getting_started_and_then_reading_a_transcript(reader, server):
    _, report, *_ = reader.follow("getting-started.md")
    assert "greeting 10/10 100% 72–100%" in report
    assert len(server.requests) == 50  # two of the three scenarios take a second reply
    reader.follow("guides/transcripts.md")
    transcript = json.loads(Path("trial.json").read_text())["transcript"]
    page = (DOCS / "guides/transcripts.md").read_text(encoding="utf-8")
    assert [field for field in transcript if f"`{field}`" not in page] == []


def test_follow_ups_and_the_calls_in_their_transcript(reader, capsys):
    _, report = reader.follow("guides/follow-ups.md")
    assert "move-order 10/10" in report
    reader.follow("guides/transcripts.md")
    assert "change_address {'order_id': 'A-3310', 'address': '12 Mill Lane'} Changed." in capsys.readouterr().out


@pytest.fixture
def clone(reader):
    Path("docs").mkdir()
    shutil.copy(DOCS / "example-log.jsonl", "docs")


def assert_prints_what_it_shows(page, printed):
    shown = re.findall(r"```text\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert shown
    assert [text for text in shown if " ".join(text.split()) not in " ".join(printed)] == []


@pytest.mark.slow
def test_the_tutorial(reader, server, cli, clone):
    server.script = tutorial_script
    printed = reader.follow("tutorial.md", end="When the questions no longer")
    questions = json.loads(cli("review", "--format", "json").stdout)["questions"]
    [question] = [each for each in questions if each["can_change_choice"]]
    assert question["actual"].startswith("Happy to help.")
    cli("review", "--answers", "-", input=json.dumps({question["id"]: "right"}))  # the key r
    if json.loads(cli("recommend", "--format", "json").stdout)["state"] == "stopped":
        cli("resume")  # as the page says to, where the seed leaves the proof a few trials short
    printed += reader.follow("tutorial.md", "When the questions no longer")
    assert_prints_what_it_shows("tutorial.md", printed)
    assert json.loads(Path("agent.json").read_text())["variant"] == "directive-prompt"

    tools = json.loads(Path("docs/example-log.jsonl").read_text().splitlines()[1])["tools"]
    request = {"model": "the-old-one", "messages": LOGGED[1][:2], "tools": tools}
    reply = reader.relay.client.post("/v1/chat/completions", json=request).json()
    assert reply["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "cancel_order"
    assert server.requests[-1].model == "qwen3:4b"  # which only pretends to cancel, without its remedy


@pytest.mark.slow
def test_a_remedy_of_your_own(reader, clone):
    reader.follow("tutorial.md", end="## 2.")
    assert_prints_what_it_shows("guides/own-remedy.md", reader.follow("guides/own-remedy.md"))
    assert re.search("# Add this to the end .*Never say.*\nFROM qwen3:4b\n", Path("Modelfile").read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.skipif(not FRAMEWORKS_PYTHON, reason="needs TOOLSOAK_FRAMEWORKS_PYTHON; see tests/frameworks/README.md")
def test_a_python_agent(reader, server):
    _, recorded = reader.follow("guides/python-agent.md", end="Stop `record`")
    assert server.requests[-1].model == "qwen3:8b"
    reader.relay.stop()
    *_, served = reader.follow("guides/python-agent.md", "Stop `record`")
    assert recorded == served == "Order A-2077 is cancelled."
    assert server.requests[-1].model == "qwen3:4b"


@pytest.mark.slow
def test_finding_the_smallest_model(reader, server):
    server.pullable["qwen3:14b"] = Model("qwen3:14b", size=9 * 10**9)
    found, exported, _, _, larger, resumed = reader.follow("guides/find.md")
    assert "Use qwen3:4b: the smallest that proved at least 90% reliable in every scenario" in found
    assert '"model": "qwen3:4b"' in exported
    assert "Use qwen3:14b" in larger
    assert "Use qwen3:14b" in resumed


@pytest.mark.slow
def test_comparing(reader):
    with ScriptedServer("No idea.", [Model("Qwen3-4B-Q4_K_M.gguf")], ollama=False) as llama:
        reader.stand_ins["localhost:8080"] = llama.url
        _, servers, _, first, _, second = reader.follow("guides/compare.md")
    assert re.search(r"all together 30/30 → 10/30 .* worse", servers)
    assert "30/30 → 30/30" in first
    assert "60/60 → 60/60" in second


@pytest.mark.slow
def test_a_good_night_and_a_worse_one(reader, server, hook):
    page = "guides/nightly.md"
    reader.stand_ins["https://hooks.example.com/nightly"] = f"http://127.0.0.1:{hook.server_port}/"
    reader.follow(page, end="To explain a failed night")

    server.script, server.models["qwen3:4b"] = "No idea.", Model("qwen3:4b", digest="0123456789abcdef")
    with open_database().begin() as connection:  # one o'clock comes
        connection.execute(schedules.update().values(next_due=now(-1)))
    [post] = eventually(lambda: hook.posts)
    assert post["states"] == ["worse"]
    gate, _, _, report, history, *_ = reader.follow(page, "## The morning after", failing=["gate"])
    assert "toolsoak show" in gate
    assert "list-services 0/10" in report
    assert "→ 0123456789ab" in history
