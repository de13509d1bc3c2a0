"""Real MCP servers for tests."""

import json
import os
import re
import subprocess
import sys
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from tests.services import CACHE, missing, program
from toolsoak.demo.programs import locked
from toolsoak.environments.toolbox import Environments
from toolsoak.scenario.model import Scenario

FILESYSTEM_VERSION = "2026.8.31"


@asynccontextmanager
async def open_mcp(servers, **keys):
    """The toolbox of one trial."""
    scenario = Scenario(**{"name": "a", "prompt": "b", "mcp": servers, "expect": {}} | keys)
    async with aclosing(Environments()) as environments, environments.open(scenario) as toolbox:
        yield toolbox


def documented_config():
    """The mcp.json that the docs give to copy."""
    text = (Path(__file__).parents[1] / "docs/mcp.md").read_text()
    return json.loads(
        next(block for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL) if "mcp-server-git" in block)
    )


def real_servers(folder, reuse=True):
    """Writes that mcp.json, with the pinned servers in it, and gives its path."""
    config = documented_config()
    servers = config["mcpServers"]
    servers["filesystem"] |= {"command": str(_filesystem_server()), "reuse": reuse}
    servers["git"] |= {"command": str(Path(sys.executable).with_name("mcp-server-git")), "reuse": reuse}
    servers["filesystem"]["env"] = {
        "PATH": os.pathsep.join([str(program("node", "nodejs").parent), os.environ["PATH"]])
    }
    path = folder / "mcp.json"
    path.write_text(json.dumps(config, indent=2))
    return path


def _filesystem_server():
    prefix = CACHE / "npm" / FILESYSTEM_VERSION
    with locked(prefix):
        if not (prefix / ".complete").exists():
            package = f"@modelcontextprotocol/server-filesystem@{FILESYSTEM_VERSION}"
            npm = program("npm", "nodejs")
            command = [npm, "install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund", package]
            path = os.pathsep.join([str(npm.parent), os.environ["PATH"]])
            done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
            if done.returncode:
                missing(f"Could not install {package}: {done.stderr[-300:]}")
            (prefix / ".complete").touch()
    return prefix / "node_modules/.bin/mcp-server-filesystem"
