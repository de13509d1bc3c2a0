"""What a trial on the real filesystem and git servers costs, beside a model that answers at once."""

import os
import subprocess
import sys
import time

from tests.scripted_server import ScriptedServer, call
from tests.tool_servers import real_servers
from toolsoak.scenario.catalog import find_builtin

TARGET_SECONDS = 0.2
JOBS = {"tick-todo": "filesystem", "commit-one-file": "filesystem and git"}


def real_tools(folder):
    for job, servers in JOBS.items():
        reused, fresh = _seconds_a_trial(folder, job, True, 40), _seconds_a_trial(folder, job, False, 5)
        figure = f"{reused:.3f} s ({fresh / reused:.0f}× less than without)"
        yield f"A trial with `reuse`: {servers}", figure, "", f"{TARGET_SECONDS} s", reused < TARGET_SECONDS


def _seconds_a_trial(folder, job, reuse, count):
    """From one trial's first request to the next one's, so the tools' own work counts, and the start does not."""
    (scenario,), starts = find_builtin([job]), []

    def model(request):
        if not request.results:
            starts.append(time.monotonic())
        steps = scenario.solution[len(request.results) :]
        return call(steps[0].tool, **steps[0].arguments) if steps else "There you are."

    environment = os.environ | {
        "TOOLSOAK_MCP_CONFIG": str(real_servers(folder, reuse)),
        "TOOLSOAK_DATABASE_URL": f"sqlite:///{folder}/{job}-{reuse}.db",
    }

    def toolsoak(*arguments):
        command = [sys.executable, "-m", "toolsoak", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    with ScriptedServer(model, record=False) as server:
        toolsoak("run", "--server", server.url, "-s", job, "-n", str(count + 1))
    outcomes = toolsoak("sql", "--format", "csv", "SELECT outcome FROM results").split()[1:]
    if outcomes != ["pass"] * len(starts) or len(starts) != count + 1:
        raise SystemExit(f"The trials of {job} did not all pass: {outcomes}")
    return (starts[-1] - starts[0]) / count
