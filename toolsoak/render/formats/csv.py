"""A sweep's cells as CSV."""

import csv
import io

from toolsoak.choose.findings import SweepFindings
from toolsoak.outcome import Outcome
from toolsoak.render.arrangement import all_cells
from toolsoak.render.rows import inert

# Scripts may read these by position, so a new one goes last. An outcome that is not named here comes after them all.
_COLUMNS = (
    *("sweep_id", "sweep_name"),
    *("model", "scenario", "variant", "target", "model_digest", "quantization", "backend", "server_version"),
    *("trials", "scored", "passed", "rate", "low", "high", "interval_method", "decision", "commonest_failure"),
    *("unscored", "not_run", "pending", "seconds_p50", "seconds_p90", "seconds_p99", "tokens_per_second"),
    *("pass", "never_finished", "too_slow", "loop", "fabricated_success", "wrong_tool", "unknown_tool"),
    *("unneeded_call", "bad_arguments", "crossed_arguments", "malformed_call", "leaked_call", "schema_echo"),
    *("no_call", "incomplete", "gave_up", "empty_reply", "wrong_answer", "unsupported", "context_overflow"),
    *("infra_error", "checked_by", "calls_only", "retries", "waits", "rate_with_sound_server", "unjudged"),
    *("probe_step", "slots"),
    *("invented_fact", "forbidden_call", "wrong_state", "server_broke_call", "server_error", "scenario_error"),
    *("grader_error", "undecided", "rate_high", "weight", "tags"),
    *("unwanted_writes", "unwanted_write_trials", "writes_unknown"),
)


def render(findings: SweepFindings) -> list[str]:
    """One row for each cell, and one column for each outcome's count."""
    report, text = findings.report, io.StringIO()
    columns = list(dict.fromkeys([*_COLUMNS, *Outcome]))
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for cell in all_cells(report):
        values = dict(report) | dict(cell) | {str(outcome): cell.outcomes.get(outcome, 0) for outcome in Outcome}
        values["tags"] = ",".join(cell.tags)
        writer.writerow(inert(values[column]) for column in columns)
    return [text.getvalue()]
