"""BFCL's files in, scenario files out."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolsoak.errors import InputError, ToolsoakError
from toolsoak.importers.bfcl.answers import Unconvertible
from toolsoak.importers.bfcl.cases import convert, needs_answer, set_of
from toolsoak.importers.yaml_text import as_yaml
from toolsoak.scenario.tree import Place, read_text
from toolsoak.text import excerpt
from toolsoak.whole_file import write_whole

MAX_BYTES = 20_000_000
SETS = (
    *("simple_python", "multiple", "parallel", "parallel_multiple", "irrelevance"),
    *("live_simple", "live_multiple", "live_parallel", "live_parallel_multiple", "live_irrelevance", "live_relevance"),
)
_HEADER = "# Converted from the Berkeley Function Calling Leaderboard, v4 (ShishirPatil/gorilla, Apache-2.0).\n"

Case = tuple[dict[str, Any], dict[str, Any] | None]
"""A question and its answer."""


@dataclass
class Imported:
    written: list[Path] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason, by id."""


def import_sets(files: Sequence[Path], out: Path, sample: int | None = None, seed: int = 0) -> Imported:
    """Write one file for each case, or for a seeded sample of them. Nothing is written if a file is refused."""
    cases = list({question["id"]: (question, answer) for file in files for question, answer in read_set(file)}.values())
    if sample is not None:
        cases.sort(key=lambda case: hashlib.sha256(f"{seed}/{case[0]['id']}".encode()).digest())
    imported = Imported()
    for question, answer in cases:
        if len(imported.written) == sample:
            break
        try:
            imported.written.append(_write(convert(question, answer), out))
        except Unconvertible as reason:
            imported.skipped[question["id"]] = str(reason)
    return imported


def read_set(path: Path) -> list[Case]:
    if named := re.fullmatch(r"BFCL_v4_([a-z_]+)", path.stem):
        _need_supported(path, named[1])
    questions = _read_lines(path)
    for case_id, question in questions.items():
        _need_supported(path, set_of(case_id))
        if "ground_truth" in question:
            raise InputError(
                f"{path} holds answers. Give the file of that name in the folder above, with the questions."
            )
    answers = {}
    if any(needs_answer(set_of(case_id)) for case_id in questions):
        answers_path = path.parent / "possible_answer" / path.name
        if not answers_path.is_file():
            raise InputError(f"The answers to {path.name} must be beside it, at {answers_path}.")
        answers = _read_lines(answers_path)
    return [(question, answers.get(case_id)) for case_id, question in questions.items()]


def _need_supported(path: Path, set_name: str) -> None:
    if set_name not in SETS:
        raise InputError(
            f"{path}: the set {excerpt(set_name)!r} cannot be imported. "
            f"Only BFCL v4's single-turn Python sets can: {', '.join(SETS)}."
        )


def _read_lines(path: Path) -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = {}
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            entry = None
        if not isinstance(entry, dict):
            raise Place(path, number).error("not a BFCL file, which is UTF-8 with one whole JSON object on each line.")
        case_id = entry.get("id")
        if not isinstance(case_id, str) or not re.fullmatch(r"[\w-]{1,100}", case_id, re.ASCII):
            raise Place(path, number).error("a BFCL case needs an id such as simple_python_0.")
        if entries.setdefault(case_id, entry) != entry:
            raise Place(path, number).error(f"an earlier, different case also has the id {case_id}.")
    if not entries:
        raise InputError(f"{path}: is empty.")
    return entries


def _write(document: dict[str, Any], out: Path) -> Path:
    path: Path = out / f"{document['name']}.yaml"
    content = _HEADER.encode() + as_yaml(document)
    try:
        if path.exists() and path.read_bytes() != content:
            raise Unconvertible(f"{path} exists with other content, and was left as it is")
        out.mkdir(parents=True, exist_ok=True)
        write_whole(path, [content])
    except OSError as error:
        raise ToolsoakError(f"Cannot write {path}: {error.strerror}.") from None
    return path
