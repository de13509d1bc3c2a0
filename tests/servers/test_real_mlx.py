"""Sweeps on a real mlx_lm.server. CI has no MLX, and replays this test's streams from tests/captures instead.

pip install "mlx[cpu]" mlx-lm
mlx_lm.convert --hf-path HuggingFaceTB/SmolLM2-135M-Instruct --mlx-path smol --dtype float32
MLX_PYTHON=that/environment/bin/python MLX_MODEL=smol pytest tests/servers/test_real_mlx.py
"""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.servers.forced_replies import DETAILS, MAX_TOKENS, MLX_PLAYS
from tests.sweeps import rows
from toolsoak.store.database import open_database

PYTHON, MODEL = os.environ.get("MLX_PYTHON"), os.environ.get("MLX_MODEL")
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(not (PYTHON and MODEL), reason="needs MLX_PYTHON and MLX_MODEL"),
]

# MLX chooses its parser by the words `<tool_call>` and `tool_call.name`.
TEMPLATE = """<|im_start|>system
{% if tools %}Tools: {{ tools | tojson }}
Call one as <tool_call>{"name": "...", "arguments": {}}</tool_call>{% endif %}<|im_end|>
{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}{% set tool_call = call.function %}
<tool_call>{"name": "{{ tool_call.name }}", "arguments": {{ tool_call.arguments | tojson }}}</tool_call>
{% endfor %}<|im_end|>
{% endfor %}<|im_start|>assistant
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlx")
    for made in ("hub", "with-tools"):
        (folder / made).mkdir()
    for file in Path(MODEL).resolve().iterdir():
        if file.name != "chat_template.jinja":
            (folder / "with-tools" / file.name).symlink_to(file)
    (folder / "with-tools" / "chat_template.jinja").write_text(TEMPLATE)
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [PYTHON, "-P", Path(__file__).with_name("forced_mlx_server.py"), folder, "--port", str(port)]
    command += ["--model", folder / "with-tools", "--adapter-path", folder / "adapter"]
    alone = {"HF_HOME": str(folder), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=os.environ | alone) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def sweep(cli, folder, url, tmp_path, monkeypatch):
    def sweep(scenario, replies, *options):
        monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"sqlite:///{tmp_path}/mlx.db")
        (folder / "replies.json").write_text(json.dumps(replies))
        result = cli("run", "--server", url, "-s", scenario, "-n", 1, "--max-tokens", MAX_TOKENS, *options)
        print(result.output)
        return rows(open_database(), "SELECT model, backend, outcome, attempts FROM results")

    return sweep


@pytest.mark.parametrize("name", MLX_PLAYS)
def test_forced_replies(sweep, name):
    scenario, replies, outcome = MLX_PLAYS[name]
    assert sweep(scenario, replies) == [("default_model", "mlx", outcome, 1)]


def test_the_adapter_applies_by_default(sweep):
    ((_, _, outcome, _),) = sweep("service-details", [{"tuned": DETAILS, "base": "Hello."}, "It is on port 11434."])
    assert outcome == "pass"


def test_another_name_gets_the_base_model_and_a_warning(sweep, folder, caplog):
    ((_, _, outcome, _),) = sweep(
        "service-details", [{"tuned": DETAILS, "base": "Hello."}], "-m", folder / "with-tools"
    )
    assert outcome == "no_call"
    assert "runs without an adapter" in caplog.text


def test_an_unlisted_model_whose_template_has_no_tools(sweep):
    ((_, _, outcome, _),) = sweep("service-details", [], "-m", Path(MODEL).resolve())
    assert outcome == "unsupported"


def test_the_model_itself(sweep, tmp_path):
    path = tmp_path / "hello.yaml"
    path.write_text("{name: hello, prompt: Hello!, tools: [{name: ping, description: Ping.}], expect: {calls: []}}")
    ((_, _, outcome, attempts),) = sweep(path, [], "--max-tokens", 12, "--time-limit", 240)
    assert outcome in ("pass", "never_finished", "malformed_call", "unneeded_call", "leaked_call")
    assert attempts == 1
