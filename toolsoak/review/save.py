"""Writing a person's answers into scenario files, as runs under `like` and `unlike`."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from ruamel.yaml import YAML, MappingNode, Node, SequenceNode

from toolsoak.checks.grade import grade
from toolsoak.checks.like import run_of
from toolsoak.errors import InputError, ToolsoakError
from toolsoak.importers.yaml_text import as_yaml
from toolsoak.outcome import Outcome
from toolsoak.scenario.catalog import locate_scenarios
from toolsoak.scenario.model import Expect, Scenario
from toolsoak.scenario.reader import Located, ScenarioReader
from toolsoak.scenario.tree import read_text
from toolsoak.store.questions import decided_by_a_person
from toolsoak.store.transcripts import StoredTrial, load_trial
from toolsoak.sweep.regrade import changes_for_the_model
from toolsoak.whole_file import write_whole

_Part = TypeVar("_Part", Scenario, Expect)
_GROW_WITH_THE_LOG = {"world", "logged"}
_KEYS = {True: "like", False: "unlike"}


@dataclass
class Saved:
    runs: int = 0
    files: set[Path] = field(default_factory=set)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The names of scenarios, by why their answers stay in the database alone."""


def save_answers(engine: sa.Engine, folder: Path, sweep_id: int | None = None) -> Saved:
    """Of that sweep, or of all. A run is added only where the file would not give the answered verdict without it."""
    saved, reader = Saved(), ScenarioReader()
    with engine.connect() as connection:
        answered = decided_by_a_person(connection, sweep_id)
    for found in list(locate_scenarios(str(folder.absolute()))):  # a bad file stops it before anything is written
        trials = [load_trial(engine, trial_id) for trial_id in answered.get(found.scenario.name, ())]
        problems: set[str] = set()
        wanted = _with_answers(found.scenario, trials, problems) if trials else found.scenario.expect
        if added := _added(found.scenario.expect, wanted):
            if path := _write(reader, found, wanted, added):
                saved.runs += sum(map(len, added.values()))
                saved.files.add(path)
            else:
                problems.add("their `like` is shared with another scenario, or lies in another file")
        for problem in sorted(problems):
            saved.left_out[problem].append(found.scenario.name)
    return saved


def _with_answers(scenario: Scenario, trials: list[StoredTrial], problems: set[str]) -> Expect:
    if any(trial.row.outcome == Outcome.SET_ASIDE and trial.scenario.hash == scenario.hash for trial in trials):
        problems.add("they are set aside, so mend or delete them")
        return scenario.expect
    if not scenario.expect.like or scenario.followups or scenario.values:
        problems.add("only a scenario with `like`, one turn and no `values` can hold answers")
        return scenario.expect
    answered = []
    for trial in (trial for trial in trials if trial.row.scored):
        if trial.transcript is None:
            problems.add("their transcripts are pruned")
        elif {*changes_for_the_model(trial.scenario, scenario)} - _GROW_WITH_THE_LOG:
            problems.add("what the model is given has changed since")
        else:
            answered.append((trial.transcript, trial.row.passed))
    before = None
    while scenario is not before:  # a new run can change the verdict on an earlier one
        before = scenario
        for transcript, right in answered:
            outcome, expect = grade(scenario, transcript).outcome, scenario.expect
            if outcome is not Outcome.UNDECIDED and (outcome is Outcome.PASS) == right:
                continue
            run, key = run_of(scenario, transcript), _KEYS[right]
            if run in (*expect.like, *expect.unlike):
                problems.add("the file, or a rule that always holds, says otherwise than the answer")
            else:
                scenario = _with(scenario, "expect", _with(expect, key, [*getattr(expect, key), run]))
    return scenario.expect


def _with(part: _Part, key: str, value: object) -> _Part:
    """`model_copy` would keep the cached properties."""
    fields = {name: value if name == key else getattr(part, name) for name in type(part).model_fields}
    return part.model_construct(**cast("dict[str, Any]", fields))


def _added(before: Expect, after: Expect) -> dict[str, list[dict[str, Any]]]:
    new = {key: getattr(after, key)[len(getattr(before, key)) :] for key in _KEYS.values()}
    return {key: [run.model_dump(exclude_defaults=True) for run in runs] for key, runs in new.items() if runs}


def _write(
    reader: ScenarioReader, found: Located, wanted: Expect, added: dict[str, list[dict[str, Any]]]
) -> Path | None:
    """Text is only inserted, so that all else stays as the user wrote it. A draft is read back first."""
    path = found.place().path
    text, present = read_text(path), [each.scenario for each in reader.read(path)]
    goal = [(wanted if each.name == found.scenario.name else each.expect).model_dump() for each in present]
    text += "" if text.endswith("\n") else "\n"
    name = found.scenario.name
    mappings = [each for document in YAML(typ="safe", pure=True).compose_all(text) for each in _expects(document, name)]
    try:
        for expect in mappings:
            draft = text
            insertions = [_insertion(text, expect, key, runs) for key, runs in added.items()]
            for at, new in sorted(insertions, key=lambda each: each[0])[::-1]:  # the last first, so that no place moves
                draft = draft[:at] + new + draft[at:]
            if _read_back(reader, path, draft) == goal:
                write_whole(path, [draft.replace("\n", "\r\n" if b"\r" in path.read_bytes() else "\n").encode()])
                return path
    except OSError as error:
        raise ToolsoakError(f"Cannot write {path}: {error.strerror}.") from None
    return None


def _read_back(reader: ScenarioReader, path: Path, draft: str) -> list[dict[str, Any]] | None:
    """From beside the file, since it names others by relative paths."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".toolsoak-", suffix=path.suffix) as file:
        file.write(draft.encode())
        file.flush()
        try:
            return [each.scenario.expect.model_dump() for each in reader.read(Path(file.name))]
        except InputError:
            return None


def _entry(node: Node, key: str) -> Any:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _expects(node: Node, name: str) -> Iterator[MappingNode]:
    """Those with `like`, of the scenarios of that name in a document."""
    entries = node if isinstance(node, SequenceNode) else _entry(node, "scenarios")
    for scenario in entries.value if entries else [node]:
        named, expect = _entry(scenario, "name"), _entry(scenario, "expect")
        if named and named.value == name and _entry(expect, "like"):
            yield expect


def _insertion(text: str, expect: MappingNode, key: str, runs: list[dict[str, Any]]) -> tuple[int, str]:
    """Where in the text the runs go, and how they are written there."""
    like, listed = _entry(expect, "like"), _entry(expect, key)
    inline = ", ".join(json.dumps(run, ensure_ascii=not str(run).isprintable() or "\\" in str(run)) for run in runs)
    if listed and listed.flow_style:
        return (listed.value[-1].end_mark.index, f", {inline}") if listed.value else (listed.end_mark.index - 1, inline)
    if expect.flow_style:
        return like.end_mark.index, f', "{key}": [{inline}]'
    key_column = expect.value[0][0].start_mark.column
    dash_column = key_column + 2 if like.flow_style and not listed else (listed or like).start_mark.column
    items = indent(as_yaml({key: runs}, readable=True).decode().partition("\n")[2], " " * dash_column)
    return _line_after(text, listed or like), items if listed else f"{' ' * key_column}{key}:\n{items}"


def _line_after(text: str, node: Any) -> int:
    """A block's own end lies past the comments that follow it, so this goes by its last value."""
    while isinstance(node, MappingNode | SequenceNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return text.index("\n", node.end_mark.index - 1) + 1
