"""SmolLM2-135M on real servers. What it answers varies, so these check that every trial got a verdict of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from itertools import product

import psutil
import pytest
from platformdirs import user_cache_path

from tests.chats.logs import TOOLS, called, chat, user
from tests.recording import Recording
from tests.rig import eventually, gone
from tests.services import MODEL_LOCK, MODELS, real_ollama
from toolsoak.demo.ollama import PrivateOllama
from toolsoak.demo.programs import locked
from toolsoak.demo.weights import WEIGHTS, Weights
from toolsoak.errors import ToolsoakError

DEMO = [sys.executable, "-m", "toolsoak", "demo", "--size", "135m"]


@pytest.fixture
def demo_cache(monkeypatch):
    """The demo finds its downloads done."""
    with real_ollama():
        user_cache_path("toolsoak", ensure_exists=True).joinpath("demo").symlink_to(MODELS)
    monkeypatch.setattr("toolsoak.cli.demo._threads", lambda: 1)  # two threads crawl while other tests run
    with locked(MODEL_LOCK):
        yield


def reported(cli, *fields):
    cells = json.loads(cli("report", "--format", "json").stdout)["cells"]
    return [tuple(cell[field] for field in fields) for cell in cells]


@pytest.mark.real_model
def test_the_demo_runs_a_sweep_on_real_ollama(cli, demo_cache):
    before = set(psutil.Process().children(recursive=True))
    result = cli("demo", "--size", "135m", "-n", 1)
    assert result.exit_code == 0, result.output
    assert "n/a" in result.stdout
    assert set(psutil.Process().children(recursive=True)) <= before
    assert sorted(reported(cli, "model", "backend", "trials", "scored")) == [
        *[("smollm2-notools:135m", "ollama", 1, 0)] * 3,
        *[("smollm2-tools:135m", "ollama", 1, 1)] * 3,
    ]
    assert cli("show", 1).exit_code == 0


@pytest.mark.real_model
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_the_demo_keeps_serving_and_leaves_no_process(cli, demo_cache, ending):
    options = {"text": True, "start_new_session": True}
    with subprocess.Popen([*DEMO, "--serve"], stdout=subprocess.PIPE, **options) as demo:
        try:
            url = demo.stdout.readline().split()[3]
            assert cli("doctor", "--server", url, "-m", "smollm2-tools:135m", "--context", 512).exit_code == 0
            family = psutil.Process(demo.pid).children(recursive=True)
        finally:
            os.killpg(demo.pid, ending)
    assert len(family) >= 3  # Ollama, its runner, and the watcher
    eventually(lambda: all(map(gone, family)))


def test_what_record_writes_through_real_ollama_runs(cli, ollama_url, tmp_path):
    """The call is given, because so small a model may make none."""
    model, out = "smollm2-tools:135m", tmp_path / "out"
    with closing(Recording(ollama_url, out)) as recording:
        for number, (path, stream) in enumerate(product(["/api/chat", "/v1/chat/completions"], [True, False])):
            done = called("close_order", "Closed.", order_id=f"A-{number}")
            if path == "/api/chat":
                done[0]["tool_calls"][0]["function"]["arguments"] = {"order_id": f"A-{number}"}
            body = chat(user(f"Close order A-{number}."), done, tools=TOOLS[-1:])
            body |= {"model": model, "stream": stream, "max_tokens": 8, "options": {"num_predict": 8}}
            assert recording.client.post(path, json=body).status_code == 200
        assert "Wrote 4 scenarios from 4 requests" in recording.stop()
    result = cli("run", "--server", ollama_url, "-m", model, "-s", out, "-n", 1, "--max-tokens", 32, "--context", 1024)
    assert result.exit_code == 0, result.output
    assert reported(cli, "scored") == [(1,)] * 4


def test_a_sweep_on_real_llama_server(cli, llama_url):
    result = cli("run", "--server", llama_url, "-s", "services", "-n", 1, "--max-tokens", 64, "--seed", 1)
    assert result.exit_code == 0, result.output
    assert reported(cli, "model", "backend", "scored") == [("smollm2-tools:135m", "llama.cpp", 1)] * 3


def test_the_demo_says_what_it_would_download(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    program, model = PrivateOllama(tmp_path, 1, print).downloads([WEIGHTS["1.7b"]])
    assert program.startswith("Ollama, from conda-forge")
    assert model == "HuggingFaceTB/SmolLM2-1.7B-Instruct, from huggingface.co (3.42 GB)"


def test_the_demo_refuses_to_fill_the_disk(tmp_path):
    with pytest.raises(ToolsoakError, match="Make room"), PrivateOllama(tmp_path, 1, print).serve([Weights("x", 1e9)]):
        pass
