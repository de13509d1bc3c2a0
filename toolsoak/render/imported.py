"""What an import of conversations wrote and guessed."""

from pathlib import Path
from shlex import quote

from toolsoak.importers.chats.importer import Summary
from toolsoak.text import listed, plural, printable


def describe_import(summary: Summary, out: Path) -> list[str]:
    return _describe(summary, out, plural(summary.conversations, "conversation"), [])


def describe_recording(summary: Summary, out: Path) -> list[str]:
    hint = (
        []
        if summary.scenarios or summary.kept
        else ["A scenario takes a user's turn with tools on offer, and its reply."]
    )
    return _describe(summary, out, plural(summary.requests, "request"), hint)


def _describe(summary: Summary, out: Path, source: str, notes: list[str]) -> list[str]:
    wrote = f"Wrote {plural(summary.scenarios, 'scenario')} from {source} to {out}"
    lines = [f"{wrote}, for {listed(summary.agents)}." if summary.scenarios else f"{wrote}.", *notes]
    if summary.turns:
        lines.append(_coverage(summary))
    if summary.kept:
        lines.append(f"Kept {plural(summary.kept, 'file')} that it had written before. --overwrite replaces them.")
    if summary.scenarios:
        lines += ["", *_guesses(summary), ""]
        lines.append("Warning: these files hold the log's personal data and any secrets in it. Read before you share.")
        folder = quote(str(out) if out.is_absolute() else f"./{out}")
        lines.append(
            f"Next: toolsoak check {folder}, then toolsoak {'find' if summary.reviewed else 'run'} -s {folder}"
        )
    return list(map(printable, lines))


def _coverage(summary: Summary) -> str:
    has = "has" if summary.tested_turns == 1 else "have"
    line = f"{summary.tested_turns:,} of the log's {plural(summary.turns, 'turn')} {has} a test."
    uncounted = {"that could not be read": summary.unread, "with no tools and no calls": summary.without_tools}
    if left_out := [f"{plural(count, 'record')} {why}" for why, count in uncounted.items() if count]:
        line += f" That leaves out {', and '.join(left_out)}."
    if summary.repeats:
        line += f" {plural(summary.repeats, 'repeat')} of an earlier request added to that test's weight."
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in summary.kinds.most_common())
    return f"{line} By tag: {kinds}." if kinds else line


def _guesses(summary: Summary) -> list[str]:
    mistakes = "A log holds the old model's mistakes too, and each test takes them as right."
    unreviewed = "What the served model did is not taken as right: trials are undecided until `toolsoak review`."
    lines = [f"{mistakes if summary.reviewed else unreviewed} Check these guesses:"]
    for wanted, kind, fix in ((True, "Writes, expected", "--reads"), (False, "Look-ups, always allowed", "--writes")):
        if names := [name for name, is_write in summary.is_write.items() if is_write is wanted]:
            lines.append(f"- {kind} ({fix} TOOL corrects it): {', '.join(names)}")
    if summary.final_tools:
        lines.append(f"- Calls that are the answer, and end the turn: {', '.join(sorted(summary.final_tools))}")
    if summary.settings_left_out:
        left_out = listed(sorted(summary.settings_left_out), 10)
        lines.append(f"- Settings left out, which only a variant's `options` may hold: {left_out}")
    if summary.guessed_schemas:
        lines.append("- The log offers no tools, so their parameters come from its calls. --tools gives the real ones.")
        if summary.without_tools:
            lines.append("  With it, conversations in which the model rightly made no call get tests too.")
        lines.append("  If you have no file of the tools, `toolsoak record` takes them from the running agent.")
    if summary.failed_writes:
        count = plural(summary.failed_writes, "scenario")
        lines.append(f"- A write failed in {count}, tagged failed-write. Read those first.")
    return lines
