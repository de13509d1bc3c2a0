"""Posting the summary of a night. The URL is a secret, so no message here holds any part of it."""

import asyncio
import html
import logging
import math
import time
from dataclasses import asdict
from datetime import datetime
from typing import Any

import httpx
import sqlalchemy as sa

from toolsoak.config import Config
from toolsoak.errors import ToolsoakError
from toolsoak.gate.decide import gate
from toolsoak.render.gate import describe_gate, describe_night, gravity
from toolsoak.render.wording import rate_of, span
from toolsoak.report.cells import sweep_report
from toolsoak.report.names import subject_names
from toolsoak.store.schedules import announcing, unannounced_runs
from toolsoak.store.sweeps import Sweep, find_sweep, progress
from toolsoak.text import excerpt, plural

_STALE_SECONDS = 24 * 3600
_BLOCKED_SECONDS = 600  # longer than a restart takes
_POST_SECONDS = 10  # the database ends a transaction that idles for twice as long
_LONGEST_TEXT = 2_000  # Discord's limit
_MAX_LINES = 8
_MODEL_FIELDS = {
    "model",
    "variant",
    "target",
    "model_digest",
    "trials",
    "scored",
    "passed",
    "undecided",
    "rate",
    "rate_high",
    "low",
    "high",
}

_tried_at: dict[tuple[int, datetime], float] = {}  # by sweep, until it is delivered
logging.getLogger("httpx").setLevel(logging.WARNING)  # at INFO it logs every URL


def notify_finished(engine: sa.Engine, retry_seconds: float = 300) -> None:
    """Post what has finished within a day, or is blocked, and was not delivered yet. Raises if one is not taken."""
    url = Config().webhook_url
    if url is None:
        return
    for sweep_id in unannounced_runs(engine, _STALE_SECONDS, _BLOCKED_SECONDS):
        sweep = find_sweep(engine, sweep_id)
        key = sweep.id, sweep.finished_at or sweep.created_at
        if time.monotonic() - _tried_at.get(key, -math.inf) < retry_seconds:
            continue
        _tried_at[key] = time.monotonic()
        body = summary(engine, sweep)
        if sweep.state == "open" and "broken" not in body["states"]:  # the obstacle is to trials that have all run
            continue
        with announcing(engine, sweep) as mine:
            if mine and (problem := asyncio.run(_post(url.get_secret_value().strip(), body))):
                raise ToolsoakError(
                    f"The webhook did not take the summary of sweep {sweep.id}: {problem}. "
                    "It is tried again for a day. Check TOOLSOAK_WEBHOOK_URL."
                )
        _tried_at.pop(key, None)


def summary(engine: sa.Engine, sweep: Sweep) -> dict[str, Any]:
    counts, models, result = progress(engine, sweep.id), sweep_report(engine, sweep).models, gate(engine, sweep)
    night, verdict = describe_night(result), describe_gate(result)
    failures = sorted((check for check in verdict.checks if check.failed), key=gravity)
    not_run = f", {counts.expired:,} not run in time" if counts.expired else ""
    rates = [
        f"{name}: {rate_of(model)} (95% interval {span(model.fixed_low, model.fixed_high) or 'unknown'})"
        for name, model in zip(subject_names(models), models, strict=True)
    ]
    lines = [
        f"toolsoak {sweep.name}: {night.headline}. {night.summary} "
        f"{plural(counts.finished, 'trial')} finished{not_run}.",
        *night.reasons,
        *_first(rates),
        *verdict.notes,
    ]
    return {
        **_message(lines),
        "sweep_id": sweep.id,
        "schedule": sweep.name,
        "created_at": sweep.created_at.isoformat(),
        "due_at": sweep.due_at and sweep.due_at.isoformat(),
        "finished": sweep.state != "open",
        "passed": verdict.passed,
        "states": verdict.states,
        "problems": [problem.model_dump() for problem in verdict.problems],
        "missed_runs": sweep.missed_runs,
        "notes": verdict.notes,
        "trials": asdict(counts),
        "models": [model.model_dump(mode="json", include=_MODEL_FIELDS) for model in models],
        "failures": [check.model_dump(mode="json") for check in failures[:100]],
    }


def send_test(schedule: str) -> bool:
    """So that a wrong URL shows now, and not on the first bad night. False if this machine has none."""
    if (url := Config().webhook_url) is None:
        return False
    body = _message([f"toolsoak {schedule}: This is a test. Each night's summary will be posted here."])
    if problem := asyncio.run(_post(url.get_secret_value().strip(), body | {"schedule": schedule, "test": True})):
        raise ToolsoakError(f"The webhook did not take a test message: {problem}. Check TOOLSOAK_WEBHOOK_URL.")
    return True


def _message(lines: list[str]) -> dict[str, Any]:
    text = "\n".join(excerpt(line, 400) for line in lines)
    return {
        "text": html.escape(text, quote=False),  # Slack reads <...> as a mention or a link
        "content": text[:_LONGEST_TEXT],
        "allowed_mentions": {"parse": []},
    }


def _first(lines: list[str]) -> list[str]:
    more = len(lines) - _MAX_LINES
    return [*lines[:_MAX_LINES], f"and {more:,} more"] if more > 0 else lines


async def _post(url: str, body: dict[str, Any]) -> str | None:
    """Why it failed, if it did."""
    try:
        async with (
            asyncio.timeout(_POST_SECONDS),
            httpx.AsyncClient(timeout=None) as client,
            client.stream("POST", url, json=body) as response,
        ):
            return None if response.is_success else f"HTTP {response.status_code}"
    except Exception as error:  # whichever it is, its message may quote the URL
        return type(error).__name__
