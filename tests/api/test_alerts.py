"""The shipped alert rules, run by Prometheus's own promtool on what /metrics really says."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest

from tests.report.conftest import Results
from tests.services import missing
from toolsoak.store import tables
from toolsoak.store.database import open_database

RULES = files("toolsoak_api") / "alerts.yml"
GOOD = {("m", "s"): "." * 20}


def promtool(*arguments, **options):
    if not shutil.which("promtool"):
        missing("promtool is not on PATH. It comes with Prometheus, and .ci/run fetches it.")
    command = ["promtool", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("night", "scheduled", "hours_old", "alert"),
    [
        ("." * 20, True, 1, None),
        ("." * 20, False, 24, None),
        ("." * 20, True, 50, "ToolsoakNightMissed"),
        ("." * 20, False, 27, "ToolsoakNightMissed"),
        ("i" * 20, True, 1, "ToolsoakNightBroken"),
        ("i" * 20, False, 1, "ToolsoakNightBroken"),
        ("x" * 20, True, 1, "ToolsoakNightWorse"),
    ],
    ids=["good", "good by cron", "missed", "missed by cron", "broken", "broken by cron", "worse"],
)
def test_each_kind_of_night_fires_its_own_alert(sqlite_url, connect, cli, tmp_path, night, scheduled, hours_old, alert):
    results, name = Results(open_database()), "mine" if scheduled else "nightly"
    results.add({("m", "s"): "i"}, name="an experiment, which nobody watches")
    results.add(GOOD, name=name)
    results.add({("m", "s"): night}, name=name)
    if scheduled:
        cli("schedule", "add", name, "--cron", "@daily", "-m", "m")
    with results.engine.begin() as connection:
        # promtool's clock starts at 1970, and the rules are looked at an hour later.
        connection.execute(
            tables.sweeps.update().values(created_at=datetime.fromtimestamp(3600 * (1 - hours_old), UTC))
        )
        connection.execute(
            tables.schedules.update().values(next_due=datetime.now(UTC) + timedelta(hours=24 - hours_old))
        )
    metrics = connect().get("/metrics").text
    promtool("check", "metrics", input=metrics)
    expect_firing(tmp_path, metrics, alert)


def test_silence_is_an_alert_too(tmp_path):
    expect_firing(tmp_path, "up 0", "ToolsoakNotScraped")


def expect_firing(folder, metrics, alert):
    samples = (line.rpartition(" ") for line in metrics.splitlines() if not line.startswith("#"))
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "1h",
        "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else [],
    }
    series = [{"series": name, "values": f"{value}+0x60"} for name, _, value in samples]
    test = {
        "rule_files": [str(RULES)],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [firing]}],
    }
    (folder / "test.yml").write_text(json.dumps(test))
    promtool("test", "rules", folder / "test.yml")
