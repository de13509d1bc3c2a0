"""The JSON values of a log, one at a time: from JSON Lines, from an array, or from objects that follow each other."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from toolsoak.errors import InputError
from toolsoak.text import open_text

MAX_CHARACTERS = 20_000_000
"""Of one conversation."""
_CHUNK = 1 << 18
_DECODER = json.JSONDecoder(parse_constant=str)
_BETWEEN = re.compile(r"[\s,\]\ufeff]*")
_OUTER_ARRAY = re.compile(r'\s*\[(?!\s*\{\s*"(?:role|content)")\s*(?=[\[\]{])')  # not a bare list of messages
_PROMPTFOO = re.compile(rb"^(?:prompts|providers):", re.MULTILINE)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Record:
    line: int
    value: Any = None
    problem: str | None = None
    length: int = 0
    """In characters."""


def too_long() -> str:
    return f"over the limit of {MAX_CHARACTERS:,} characters for one conversation"


def read_records(path: Path) -> Iterator[Record]:
    try:
        with path.open("rb") as file:
            start = file.peek(4)[:4]
            if start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
                raise InputError(f"{path} is compressed. Unpack it first.")
            if not start.startswith((b"{", b"[")) and _PROMPTFOO.search(file.peek(_CHUNK)):
                raise InputError(f"{path} is a configuration of promptfoo's, and no log. Use `toolsoak record`.")
            with open_text(file, "surrogateescape") as text:
                yield from _Reader(text).records()
    except UnicodeError:
        raise InputError(f"{path} is not whole text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


class _Reader:
    """Holds little more than one value of the file, and goes on after a broken one."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at, self._line = file, "", 0, 1

    def records(self) -> Iterator[Record]:
        self._read_more()
        if outer := _OUTER_ARRAY.match(self._text):
            self._advance(self._text.index("[", 0, outer.end()) + 1)
        while (indent := self._skip_to_value()) is not None:
            line = self._line
            try:
                yield self._decode(line)
            except ValueError as error:
                yield Record(line, problem=f"{error}{self._skip_broken(indent)}")

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        more = self._file.read(max(_CHUNK, len(rest)))
        self._text, self._at = rest + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _skip_to_value(self) -> str | None:
        """Gives the value's indentation, or None at the end of the file."""
        skipped = ""
        while True:
            between = _BETWEEN.match(self._text, self._at)
            assert between
            skipped = (skipped + between[0])[-100:]
            self._advance(between.end())
            if self._at < len(self._text):
                return skipped.rpartition("\n")[2] if "\n" in skipped or self._line == 1 else ""
            if not self._read_more():
                return None

    def _decode(self, line: int) -> Record:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise ValueError("nested too deeply") from None
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 12
                if may_go_on and len(self._text) - self._at > MAX_CHARACTERS:
                    raise ValueError(too_long()) from None
                if not (may_go_on and self._read_more()):
                    raise ValueError("not whole, valid JSON") from None
            else:
                if _NOT_UTF8.search(self._text, self._at, end):
                    raise ValueError("not UTF-8 text")
                length = end - self._at
                self._advance(end)
                if length > MAX_CHARACTERS:
                    return Record(line, problem=too_long())
                return Record(line, value, length=length)

    def _skip_broken(self, indent: str) -> str:
        """To the next line or, in indented JSON, to the next value that is indented alike."""
        indented = re.compile(r"[{\[] *\n[ \t]+\S").match(self._text, self._at)
        next_start = re.compile(rf"\n(?={re.escape(indent)}[{{\[])" if indented else r"\n")
        while not (found := next_start.search(self._text, self._at)):
            self._advance(max(self._at, len(self._text) - len(indent) - 1))
            if not self._read_more():
                self._advance(len(self._text))
                return ", so the file was not read past it"
        self._advance(found.start())
        return ""
