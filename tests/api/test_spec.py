import subprocess
import sys
from pathlib import Path

import httpx

from tests.api.stored import store_sweeps
from tests.dashboard import serving
from toolsoak.store.database import upgrade

ROOT = Path(__file__).parents[2]


def test_schemathesis_finds_no_server_error(postgres_url, redis_url, tmp_path):
    """On Postgres, which refuses more kinds of value than SQLite does."""
    upgrade(postgres_url)
    store_sweeps(postgres_url)
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = ["--seed", "1", "--max-examples", "10", "--phases", "coverage,fuzzing", "--checks", checks]
    options += ["--suppress-health-check", "all", "--request-timeout", "120", "--no-shrink", "--no-color"]
    with serving(postgres_url) as site:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/openapi.json", *options]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        assert len(httpx.get(f"{site}/api/sweeps", timeout=120).json()["sweeps"]) > 2, (
            "it never submitted a valid sweep"
        )


def test_every_route_is_in_the_manual(client):
    manual = (ROOT / "docs" / "api.md").read_text()
    paths = client.get("/api/openapi.json").json()["paths"]
    assert not [
        (method, path) for path in paths for method in paths[path] if f"`{method.upper()} {path}`" not in manual
    ]
