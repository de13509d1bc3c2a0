"""The check of the end state. It reads two observations.

`files` maps paths to their `change` (added, changed, removed, none or absent), their `text` now and `before`, and
the `kind` of what is not text. A path that it leaves out is as the scenario wrote it. `state` lists the calls that
toolsoak made itself, each with its `result` or `error`.
"""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from textwrap import indent
from typing import Any

from toolsoak.checks.finding import Finding, show_call
from toolsoak.checks.trial import Trial
from toolsoak.matching.matchers import describe, matches, pair_up
from toolsoak.outcome import Outcome
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.state import FileState, ToolState, folders_above, is_git
from toolsoak.text import as_json, excerpt, plural
from toolsoak.transcript import Call

Seen = Mapping[str, Any]
_MOST_SHOWN = 10


@dataclass(frozen=True)
class StateMismatch:
    subject: str
    what: str
    """The end of a sentence whose subject is the step."""
    wanted: str
    found: str


class NotObservedError(Exception):
    """The trial did not record something that the scenario now asks about."""


def check(trial: Trial) -> Iterator[Finding]:
    if not (trial.finished and trial.complete):
        return
    scenario, observations = trial.scenario, trial.transcript.observations
    try:
        found = list(unmet(scenario, observations))
    except NotObservedError as error:
        yield Finding(Outcome.SCENARIO_ERROR, trial.end, f"has no record of {error}; run the trial again")
        return
    found += _damage(scenario, _files_to_answer_for(trial))
    if found:
        more = f", and {plural(len(found) - 1, 'more difference')}" if found[1:] else ""
        wanted = "\n".join(f"{each.subject}: {each.wanted}" for each in found[:_MOST_SHOWN])
        actual = "\n".join(f"{each.subject}: {each.found}" for each in found[:_MOST_SHOWN])
        yield Finding(Outcome.WRONG_STATE, trial.end, found[0].what + more, wanted, actual)


def unmet(scenario: Scenario, observations: Seen) -> Iterator[StateMismatch]:
    """One for each entry of `state` that does not hold."""
    for state in scenario.state:
        if difference := _compare(state, scenario, observations):
            yield difference


def holds(state: FileState | ToolState, scenario: Scenario, observations: Seen) -> bool:
    """False also where it was not observed."""
    try:
        return _compare(state, scenario, observations) is None
    except NotObservedError:
        return False


def _compare(state: FileState | ToolState, scenario: Scenario, observations: Seen) -> StateMismatch | None:
    if isinstance(state, FileState):
        return _compare_file(state, _look_up(state.file, scenario, observations))
    return _compare_result(state, observations.get("state", []))


def _look_up(path: str, scenario: Scenario, observations: Seen) -> Seen:
    path, files = unicodedata.normalize("NFC", path), observations.get("files")
    if files is None or (path not in files and is_git(path)):
        raise NotObservedError(excerpt(path))
    if path in files:
        seen: Seen = files[path]
        return seen
    if path in scenario.files:
        return {"change": "none", "text": scenario.files[path]}
    is_folder = any(name.startswith(f"{path}/") for name in (*scenario.files, *files))
    return {"change": "none", "kind": "folder"} if is_folder else {"change": "absent"}


def _compare_file(state: FileState, seen: Seen) -> StateMismatch | None:
    path = excerpt(state.file, 200)
    wanted = "no such file" if state.absent else "to exist" if state.content is None else _words(state.content)
    if seen["change"] in ("removed", "absent"):
        what = f"left no {path}" if seen["change"] == "absent" else f"left {path} removed"
        return None if state.may_be_missing else StateMismatch(path, what, wanted, "no such file")
    if state.absent:
        return StateMismatch(path, f"left {path}, which must not exist", wanted, show_file(seen))
    if state.content is None or ("text" in seen and matches(state.content, seen["text"])):
        return None
    if not seen.keys() & {"text", "kind"}:
        raise NotObservedError(f"the text of {path}")
    how = "unchanged" if seen["change"] == "none" else f'as "{excerpt(seen.get("text", show_file(seen)), 60)}"'
    found = show_file(seen)
    if isinstance(state.content, str) and "text" in seen:
        found += f"\nwhich differs from what was wanted:\n{_diff(state.content, seen['text'])}"
    return StateMismatch(path, f"left {path} {how}, expected {excerpt(wanted, 60)}", wanted, found)


def _compare_result(state: ToolState, calls: list[Seen]) -> StateMismatch | None:
    shown = show_call(Call(name=state.tool, arguments=state.arguments))
    seen = next((each for each in calls if (each["tool"], each["arguments"]) == (state.tool, state.arguments)), None)
    if seen is None:
        raise NotObservedError(excerpt(shown))
    if "result" in seen and matches(state.result, seen["result"]):
        return None
    wanted, found = _words(state.result), seen["result"] if "result" in seen else f"an error: {seen['error']}"
    what = f'left {state.tool} giving "{excerpt(found, 60)}", expected {excerpt(wanted, 60)}'
    return StateMismatch(shown, what, wanted, _kept(found).lstrip())


def _files_to_answer_for(trial: Trial) -> Seen:
    def writes(tool: str) -> bool:
        return not (tool in trial.tools and trial.tools[tool].read_only)

    scenario, files = trial.scenario, trial.transcript.observations.get("files", {})
    writing = [move for move in trial.moves if writes(move.call.name)]
    if scenario.state or scenario.may_change or not any(writes(call.tool) for call in scenario.expected_calls):
        # What changes under reads alone is the server's doing, as when `git status` refreshes its index.
        return files if writing else {}
    # A scenario that expects a write and is silent on files has named the change by its call, and no other.
    return {
        path: seen
        for path, seen in files.items()
        if {move.standing == "expected" for move in writing if _names(move.call, path)} == {False}
    }


def _names(call: Call, path: str) -> bool:
    """The file itself, or something in the folder, by a path that may be absolute."""
    return re.search(rf'["/]{re.escape(as_json(path)[1:-1])}["/]', as_json(call.arguments)) is not None


def _damage(scenario: Scenario, files: Seen) -> Iterator[StateMismatch]:
    states = [state for state in scenario.state if isinstance(state, FileState)]
    named = {unicodedata.normalize("NFC", state.file) for state in states}
    free = [*scenario.may_change, *(state.file for state in states if state.absent)]
    changed = {path: seen for path, seen in files.items() if seen["change"] not in ("none", "absent")}
    # A folder comes and goes with what is in it.
    holders = {folder for path in changed for folder in folders_above(path)}
    for path, seen in changed.items():
        if path in named or (path in holders and seen["change"] != "changed"):
            continue
        if not any(each == rule or fnmatchcase(each, rule) for each in (path, *folders_above(path)) for rule in free):
            shown, wanted = excerpt(path, 200), "no such file" if seen["change"] == "added" else "as it was"
            yield StateMismatch(
                shown, f"left {shown} {seen['change']}, which was not to change", wanted, show_file(seen)
            )


def _words(matcher: Any) -> str:
    return "exactly " * isinstance(matcher, str) + describe(matcher)


def show_file(seen: Seen) -> str:
    change = "unchanged" if seen["change"] == "none" else str(seen["change"])
    if "kind" in seen:
        return f"{change} ({seen['kind']})"
    if "text" not in seen:
        return change
    return f"{change}\n{_diff(seen['before'], seen['text']) if 'before' in seen else _kept(seen['text'])}"


def _kept(text: str) -> str:
    """As a difference shows unchanged lines, so that a bullet cannot be taken for a removed line."""
    return indent(text.rstrip(), " ")


def _diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2))[2:]
    if not lines:
        return "(only its permissions)" if old == new else "(only its line endings, or the last one)"
    return "\n".join(line for line in lines if not line.startswith("@@"))


def count_stray_changes(trial: Trial) -> int:
    """The files that were not to change, and the mail that was not to be sent."""
    files = sum(1 for _ in _damage(trial.scenario, _files_to_answer_for(trial)))
    wanted = _wanted_mail(trial)
    return files + (0 if wanted is None else len(trial.transcript.mail) - _count_right_mail(trial, wanted))


def _wanted_mail(trial: Trial) -> list[Seen] | None:
    expectations = [turn.expect.mail for turn in trial.scenario.user_turns if turn.expect.mail is not None]
    return [mail for expectation in expectations for mail in expectation] if expectations else None


def _count_right_mail(trial: Trial, wanted: list[Seen]) -> int:
    received = [mail.model_dump() for mail in trial.transcript.mail]
    return len(pair_up([{"fields": fields} for fields in wanted], received, matches))


def check_mail(trial: Trial) -> Iterator[Finding]:
    """What the mail sink received."""
    wanted = _wanted_mail(trial)
    if wanted is None or not (trial.finished and trial.complete):
        return
    received = [mail.model_dump() for mail in trial.transcript.mail]
    if _count_right_mail(trial, wanted) == len(wanted) == len(received):
        return
    expected = "; ".join(", ".join(f"{key}: {describe(value)}" for key, value in mail.items()) for mail in wanted)
    actual = "; ".join(map(as_json, received))
    if len(received) == len(wanted):
        what = f"sent mail that is not as expected: {excerpt(actual, 100)}"
    else:
        what = f"left the sink with {plural(len(received), 'mail')} instead of {len(wanted)}"
    last_call = replace(trial.end, step=max(len(trial.moves), 1))
    yield Finding(Outcome.BAD_ARGUMENTS, last_call, what, expected or "no mail", actual or "no mail")
