import pytest
import sqlalchemy as sa

from toolsoak.demo.daemon import free_port
from toolsoak.fleet.doctor import memory
from toolsoak.transcript import Identity


def statuses(result):
    return [" ".join(line.split()[:2]) for line in result.stdout.splitlines()]


def test_a_healthy_machine(cli, database_url, redis_url, server):
    result = cli("doctor", "--server", server.url, "-m", "good")
    assert statuses(result) == [
        *("database ok", "schema ok", "workers warning", "broker ok"),
        *("server ok", "models ok", "models ok", "memory ok"),
    ]
    assert result.exit_code == 0


def test_every_outage_is_named_at_once_without_a_password(cli, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", f"postgresql://me:s3cret@127.0.0.1:{free_port()}/toolsoak")
    monkeypatch.setenv("TOOLSOAK_BROKER_URL", f"redis://:s3cret@127.0.0.1:{free_port()}/0")
    result = cli("doctor", "--server", f"http://me:s3cret@127.0.0.1:{free_port()}")
    assert (statuses(result), result.exit_code) == (["database failed", "broker failed", "server failed"], 1)
    assert "s3cret" not in result.output


def test_a_schema_that_is_missing(cli, postgres_url, server, monkeypatch):
    monkeypatch.setenv("TOOLSOAK_DATABASE_URL", postgres_url)
    result = cli("doctor", "--server", server.url)
    assert (statuses(result)[:2], result.exit_code) == (["database ok", "schema failed"], 1)
    assert "toolsoak db upgrade" in result.stdout


def test_a_schema_that_is_too_new(cli, engine, server):
    with engine.begin() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "schema failed" in statuses(cli("doctor", "--server", server.url))


@pytest.mark.parametrize("work", [["submit"], ["schedule", "add", "nightly", "--cron", "@daily"]])
def test_one_box_is_told_to_start_a_worker_once_something_waits_for_one(cli, server, work):
    assert "workers warning" not in statuses(cli("doctor", "--server", server.url))
    cli(*work, "-m", "good", "-s", "greeting")
    assert "workers warning" in statuses(cli("doctor", "--server", server.url))


def test_a_sweep_that_no_worker_can_take_is_named(cli, server):
    cli("submit", "-m", "good", "-m", "plain", "-s", "greeting", "--on", "gpu", "--name", "mine")
    result = cli("doctor", "--server", server.url)
    assert (statuses(result).count("sweeps warning"), result.exit_code) == (1, 0)
    assert "Sweep 1 (mine) waits: no worker or pool is named gpu" in result.stdout
    cli("cancel", 1)
    assert "sweeps warning" not in statuses(cli("doctor", "--server", server.url))


def test_a_hub_needs_no_inference_server(cli, redis_url, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
    assert (statuses(result := cli("doctor"))[-1], result.exit_code) == ("server warning", 0)
    monkeypatch.delenv("TOOLSOAK_BROKER_URL")
    assert (statuses(result := cli("doctor"))[-1], result.exit_code) == ("server failed", 1)


def test_models_that_are_missing_lack_tools_or_spill(cli, server):
    result = cli("doctor", "--server", server.url, "-m", "absent", "-m", "plain", "-m", "spilled", "--context", 8192)
    assert statuses(result)[-5:] == ["models failed", "models warning", "memory ok", "models ok", "memory warning"]
    assert result.exit_code == 1
    spill = "spilled takes 1.0 GB with a context of 8,192, and 25% spills to the CPU"
    assert spill in result.stdout
    assert spill in cli("doctor", "--server", server.url).stdout
    assert server.loads == ["plain", "spilled"]
    server.models.clear()
    assert "models failed" in statuses(cli("doctor", "--server", server.url))


@pytest.mark.parametrize(
    ("vram", "gpu", "status"), [(0, None, "ok"), (0, "RTX 3090", "warning"), (None, "RTX 3090", "skipped")]
)
def test_a_model_on_the_cpu_is_a_warning_only_beside_a_gpu(vram, gpu, status):
    identity = Identity(backend="ollama", served_model="model", memory_bytes=10**9, vram_bytes=vram)
    assert memory(identity, gpu).status == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("{bad", "mcp failed"),
        ('{"mcpServers": {"notes": {"command": "no-such-program"}}}', "mcp failed"),
        ('{"mcpServers": {"notes": {"command": "sh"}}}', "mcp ok"),
    ],
)
def test_the_mcp_file(cli, server, tmp_path, monkeypatch, text, status):
    (tmp_path / "mcp.json").write_text(text)
    monkeypatch.setenv("TOOLSOAK_MCP_CONFIG", str(tmp_path / "mcp.json"))
    assert status in statuses(cli("doctor", "--server", server.url))
