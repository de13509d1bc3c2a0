"""One trial in the terminal, step by step."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toolsoak.outcome import Outcome, Verdict
from toolsoak.render.trial import Entry, narrate
from toolsoak.render.wording import at_slots
from toolsoak.report.trial import not_checked, what_was_expected
from toolsoak.store.transcripts import StoredTrial
from toolsoak.text import plural, printable, shortened

_LABELS = {"text": "model", "dropped_call": "dropped", "asked_again": "told", "unrepaired": "as it came", "note": ""}


_STYLES = {
    "system": "dim",
    "thinking": "dim italic",
    "call": "cyan",
    "result": "dim",
    "error": "yellow",
    "note": "dim",
    "refused": "yellow",
    "asked_again": "dim",
    "unrepaired": "yellow",
}


_LONGEST = 600


def print_trial(out: Console, stored: StoredTrial, verdict: Verdict | None, *, raw: bool = False) -> None:
    row, transcript = stored.row, stored.transcript
    _print_heading(out, stored)
    if transcript is None or verdict is None:
        out.print("\nIts transcript is not stored." if row.outcome else f"\nIt has no result: it is {row.state}.")
    else:
        tools = [Entry("note", f"Offered: {tool.model_dump_json()}") for tool in transcript.tools if raw]
        out.print()
        out.print(_story([*tools, *narrate(stored.scenario, transcript, verdict)], raw))
        if verdict.outcome != row.outcome:
            out.print(f"\nToday's grader says {verdict.outcome}; `toolsoak regrade` stores that.", style="yellow")
    if row.outcome and (outcome := Outcome(row.outcome)) is not Outcome.PASS:
        out.print(f"\n{outcome}: {outcome.meaning} {outcome.remedy}")
    if row.passed and (expected := what_was_expected(stored)):
        out.print(Text.assemble(("\nExpected:\n", "bold"), shortened(expected, len(expected) if raw else 3 * _LONGEST)))
    if verdict and verdict.questions:
        out.print(printable("\n".join(f"Question {each.id}: {each.text}" for each in verdict.questions)))
    if gaps := not_checked(stored):
        out.print(Text(printable("\n- ".join(["\nNot checked:", *gaps])), "dim"))
    for attempt in stored.attempts if len(stored.attempts) > 1 else ():
        detail = f": {attempt.detail}" if attempt.detail else ""
        out.print(printable(f"Attempt {attempt.attempt} on {attempt.worker}: {attempt.ending or 'running'}{detail}"))


def _print_heading(out: Console, stored: StoredTrial) -> None:
    row, transcript = stored.row, stored.transcript
    out.print(printable(f"Trial {row.id}: {row.model} on {row.scenario}, {row.variant}"), style="bold")
    facts = [f"sweep {row.sweep_id}", f"repetition {row.repetition}", f"seed {row.seed}"]
    facts += [f"probe of step {row.probe_step}"] if row.probe_step else []
    if transcript and (identity := transcript.identity):
        facts += [f"{identity.backend} {identity.server_version or ''}".strip(), f"{transcript.seconds:.1f} s"]
        facts[-1] += at_slots(transcript.slots)
        facts += [f"context {identity.context:,}"] if identity.context else []
    out.print(printable(", ".join(facts)), style="dim")
    if row.outcome:
        colour = "green" if row.passed else "red" if row.scored else "yellow"
        flags = f" ({row.flags.replace(',', ', ')})" if row.flags else ""
        out.print(Text.assemble((row.outcome, f"bold {colour}"), f"{flags}: {printable(row.reason)}"))
    if row.unwanted_writes:
        out.print(f"It made {plural(row.unwanted_writes, 'unwanted write')}.", style="red")


def _story(entries: list[Entry], raw: bool) -> Table:
    table = Table(box=None, padding=(0, 1), pad_edge=False, header_style="dim", expand=True)
    table.add_column(width=1)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold", ratio=1)
    table.add_column("context", justify="right", style="dim", no_wrap=True)

    def words(text: str, style: str = "") -> Text:
        if not raw and len(text) > _LONGEST:
            half = _LONGEST // 2
            text = f"{text[:half]} [{plural(len(text) - _LONGEST, 'character')} left out; see --raw] {text[-half:]}"
        return Text(printable(text), style)

    for entry in entries:
        if raw and entry.raw:
            table.add_row("", Text("raw", "dim"), words(entry.raw, "magenta"))
        label = f"{_LABELS.get(entry.kind, entry.kind)} {entry.step or ''}".strip()
        table.add_row(
            Text("✗" if entry.failing else "!" if entry.first_bad else "", "bold red"),
            Text(label, "bold red" if entry.failing else "bold"),
            words(entry.text, _STYLES.get(entry.kind, "")),
            f"{entry.context_tokens:,}" if entry.context_tokens else "",
        )
        for name, text, colour in (("expected", entry.expected, "green"), ("actual", entry.actual, "red")):
            if text:
                table.add_row("", Text(name, colour), words(text, colour))
    return table
