"""Whether a tool's result reports a failure, where the tool did not mark it as an error."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from typing import Any

from toolsoak.english.words import IRREGULAR, any_of, either, split_words, word_set

_LONGEST_RECORD = 50_000
"""Characters. Of a longer result only the start is read."""
_LONGEST_MESSAGE = 300

_ERROR_FIELDS = word_set("error errors err exception is-error error-message error-code errcode")
_SUCCESS_FIELDS = word_set("success succeeded successful ok accepted")
_EXIT_FIELDS = word_set("exit-code exitcode exit-status return-code returncode rc")
_HTTP_FIELDS = word_set("status status-code http-status")
_STATUS_FIELDS = word_set("status state result outcome response-type")
_MESSAGE_FIELDS = _STATUS_FIELDS | word_set("message msg detail reason note warning stderr")
_ENVELOPES = ("data", "result", "response")
_NO_ERROR = word_set("none null nil false no no-error no-errors ok 0 n/a") | {""}
_FAILURE = word_set("error errored failed failure fail unsuccessful forbidden unauthorized timeout")

_ERROR_TEXT = re.compile(r"\W{0,3}(?:[\w.]*(?:error|exception)|traceback|failed|failure|fatal)\b", re.IGNORECASE)
_FAILED_ACT = re.compile(
    r"(?:[a-z]+ ){1,3}failed\b(?!:? ?0\b)|.{0,80}?\bexit(?:ed with)? (?:code|status):? [1-9]"
    r"|(?:\S+: ){0,3}(?:(?:permission|access) denied|connection refused|operation not permitted|no such file)",
    re.IGNORECASE,
)
_FIELD_LINE = re.compile(r"^([A-Za-z][\w -]{0,30}): ?(.*)$", re.MULTILINE)
_RESERVATION = re.compile(
    r"\b(?:false|errors?|fail\w*|denied|reject\w*|refus\w*|declined|blocked|skipped|timed|invalid|no|not|cannot"
    r"|nothing|unable|pending|queued|already|partial\w*)\b|n't\b|dry.?run",
    re.IGNORECASE,
)
_DONE = re.compile(
    rf"{any_of('ok okay true none null now complete')}|\bsuccess|\b[a-z]{{2,}}ed\b|{either(IRREGULAR)}", re.IGNORECASE
)


class ResultStatus(StrEnum):
    FAILED = "failed"
    SUCCEEDED = "succeeded"
    UNCLEAR = "unclear"
    """It may mean either: a partial success, a queued job, or words that the rules cannot read."""


@lru_cache(maxsize=512)
def result_status(result: str, *, write: bool = True) -> ResultStatus:
    """A look-up (`write=False`) fails only by an error of its own: its `status: failed` describes what it found."""
    value = parse_result(result)
    if isinstance(value, str):
        return _of_text(value.strip(), write)
    if isinstance(value, dict):
        return _of_record(value, write)
    doubtful = write and (value is False or any(_reports_failure(each, write) for each in _records_in(value)))
    return ResultStatus.UNCLEAR if doubtful else ResultStatus.SUCCEEDED


def parse_result(result: str) -> Any:
    """The data in a result that is JSON or printed by Python, or else its text."""
    text = result.strip()
    if len(text) > _LONGEST_RECORD:
        return text[:_LONGEST_RECORD]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if text.startswith(("{", "[")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of odd escapes
            return ast.literal_eval(text)
    return text


def _of_text(text: str, write: bool) -> ResultStatus:
    fields = {name: parse_result(value[:_LONGEST_MESSAGE]) for name, value in _FIELD_LINE.findall(text)}
    first = _FIELD_LINE.match(text)
    if _ERROR_TEXT.match(text) and not (first and _is_no_error(first[2].partition(",")[0])):
        return ResultStatus.FAILED
    if not write:  # the text may be a file or a log, with anything in it
        return ResultStatus.SUCCEEDED
    if _FAILED_ACT.match(text) and not re.match(r"(?i)no(?:thing|ne)?\b", text):
        return ResultStatus.FAILED
    if _reports_failure(fields, write) or (first and len(fields) > 1):
        return _of_record(fields, write)
    return ResultStatus.SUCCEEDED if _says_done(text) else ResultStatus.UNCLEAR


def _says_done(text: str) -> bool:
    """It takes a word of success or a bare id, since an error in another language has no word of failure."""
    start = text[:_LONGEST_MESSAGE]
    bare = re.fullmatch(r"(?:[!-~]*\d[!-~]*)?", start)
    return bool(bare or _DONE.search(start)) and not _RESERVATION.search(start)


def _of_record(record: dict[Any, Any], write: bool) -> ResultStatus:
    fields = _fields(record)
    inner = [_fields(fields[name]) for name in _ENVELOPES if isinstance(fields.get(name), dict)]
    # Lists of the targets that were reached and missed.
    tallies = [each for each in (fields, *inner) if write and isinstance(each.get("failed"), list) and each["failed"]]
    if tallies or _reports_failure(record, write):
        partly = any(_reports_success(each) for each in (fields, *tallies))
        return ResultStatus.UNCLEAR if partly else ResultStatus.FAILED
    if not write:
        return ResultStatus.SUCCEEDED
    doubtful = any(_reports_failure(each, write) or _has_reservation(_fields(each)) for each in _records_in(record))
    messages = [value for name, value in fields.items() if name in _MESSAGE_FIELDS and isinstance(value, str)]
    unread = not _reports_success(fields) and not all(map(str.isascii, (*fields, *messages)))
    return ResultStatus.UNCLEAR if doubtful or unread else ResultStatus.SUCCEEDED


def _fields(record: dict[Any, Any]) -> dict[str, Any]:
    """With `exitCode`, `exit_code` and `Exit code` under one name."""
    return {" ".join(split_words(str(name))) or str(name): value for name, value in record.items()}


def _records_in(value: Any, depth: int = 5) -> Iterator[dict[Any, Any]]:
    if isinstance(value, dict):
        yield value
    if depth and isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _records_in(each, depth - 1)


def _reports_failure(record: dict[Any, Any], write: bool) -> bool:
    def fails(name: str, value: Any) -> bool:
        if name in _ERROR_FIELDS:
            return not _is_no_error(value) and (write or name != "errors")
        if name in _SUCCESS_FIELDS:
            return value is False or value == "false"
        if name in _EXIT_FIELDS:
            return isinstance(value, int) and value != 0
        if name in _HTTP_FIELDS and isinstance(value, int):
            return write and 400 <= value < 600
        word = value.casefold() if name in _STATUS_FIELDS and isinstance(value, str) else ""
        return word == "error" or (write and (word in _FAILURE or (name == "failed" and value is True)))

    return any(fails(name, value) for name, value in _fields(record).items())


def _reports_success(fields: dict[str, Any]) -> bool:
    """By a flag, or by a list of what succeeded. That is also the other half of a partial failure."""
    done = (value for name, value in fields.items() if name in _SUCCESS_FIELDS or _is_participle(name))
    return any(value is True or (isinstance(value, list) and value) for value in done)


def _has_reservation(fields: dict[str, Any]) -> bool:
    """As `sent: false`, `deleted: 0`, `dry_run: true` and `status: queued` are."""
    return any(
        (_is_participle(name) and value in (False, []))
        or (name == "code" and isinstance(value, int) and value not in (0, 200))
        or (name in ("dry run", "failed", "pending", "queued", "skipped") and bool(value))
        or (name in _MESSAGE_FIELDS and isinstance(value, str) and bool(_RESERVATION.search(value)))
        for name, value in fields.items()
    )


def _is_participle(name: str) -> bool:
    return (name.endswith("ed") or name in IRREGULAR) and " " not in name and not _RESERVATION.match(name)


def _is_no_error(value: Any) -> bool:
    return value.strip(" .").casefold() in _NO_ERROR if isinstance(value, str) else not value
