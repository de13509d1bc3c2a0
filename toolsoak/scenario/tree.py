"""YAML or JSON as a tree of bounded size in which every entry knows its file and line."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import yaml
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from toolsoak.errors import InputError
from toolsoak.matching.scalars import Unquoted
from toolsoak.text import decode, excerpt

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_VALUES = 100_000
MAX_CHARACTERS = 5_000_000

_HASH_NUMBER = re.compile(r" #[\d{]")
# Where YAML 1.1 differs: in what ends a line, and inside brackets in a word that starts with ? or :, as in [::1].
_OLD_LINE_ENDS = "\x85\u2028\u2029\ufeff"
_DIFFERS_IN_BRACKETS = re.compile(r"[\s\[{,}\]][?:](?!\s)|[\[{,]\s*[?:]|\t")
_SLIPS = {
    r" *\t": "this line is indented with a tab. Use spaces.",
    r"```": "this is a Markdown fence. Remove it, and the one at the end.",
    r"\s*//": "a comment starts with #, not //.",
    r"(?: *|[^:]*:)\xa0": "this line has a no-break space where a plain one is needed. Retype it.",
    r"[^\"']*: +\{\{": "text that starts with {{ must be quoted.",
}


class Place(NamedTuple):
    path: Path
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")


class Mapping(dict[str, Any]):
    def __init__(self, place: Place) -> None:
        self.place = place
        self.places: dict[str, Place] = {}

    def put(self, key: str, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place

    def over(self, weaker: "Mapping") -> "Mapping":
        merged = Mapping(self.place)
        merged.update(weaker | self)
        merged.places = weaker.places | self.places
        return merged

    def without(self, *keys: str) -> "Mapping":
        rest = Mapping(self.place)
        rest.update(self)
        rest.places.update(self.places)
        for key in keys:
            if key in rest:
                del rest[key], rest.places[key]
        return rest


class Items(list[Any]):
    def __init__(self, entries: Iterable[tuple[Any, Place]] = ()) -> None:
        self.places: list[Place] = []
        for value, place in entries:
            self.append(value)
            self.places.append(place)

    def entries(self) -> Iterator[tuple[Any, Place]]:
        return zip(self, self.places, strict=True)

    def then(self, later: Self) -> "Items":
        return Items([*self.entries(), *later.entries()])


def read_trees(path: Path) -> Items:
    """The file's documents, empty ones left out. They are shared between callers: copy before changing."""
    return _parse(path, read_text(path))


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(min(limit, os.fstat(file.fileno()).st_size or limit) + 1)  # a pipe tells no size
        if len(content) > limit:
            raise InputError(f"{path}: is over the limit of {limit:,} bytes. Split it into several files.")
        return decode(content)
    except UnicodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None


@lru_cache(maxsize=64)  # many scenarios include the same tool set
def _parse(path: Path, text: str) -> Items:
    """libyaml is many times faster, but knows only YAML 1.1. The other parser also explains what is wrong."""
    if not any(mark in text for mark in _OLD_LINE_ENDS):
        with suppress(yaml.YAMLError, InputError, ValueError):
            builder = _Builder(path, text, iter(yaml.CBaseLoader(text).get_event, None), yaml)
            documents = builder.documents()
            if not (builder.has_brackets and _DIFFERS_IN_BRACKETS.search(text)):
                return documents
    try:
        return _Builder(path, text, YAML(typ="safe", pure=True).parse(text), events).documents()
    except ReaderError as error:
        cause = f"{error.reason} at position {error.position}"
        raise InputError(f"{path}: is not readable text ({cause}). Save it as UTF-8.") from None
    except MarkedYAMLError as error:
        raise _syntax_error(path, error) from None
    except (AssertionError, ValueError, OverflowError) as error:  # an unknown %YAML version, an escape past Unicode
        raise InputError(f"{path}: not valid YAML: {excerpt(str(error))}.") from None


def _syntax_error(path: Path, error: MarkedYAMLError) -> InputError:
    mark = error.problem_mark or error.context_mark
    if mark is None:
        return InputError(f"{path}: not valid YAML: {excerpt(str(error))}.")
    place, lines = Place(path, mark.line + 1), mark.buffer.splitlines()
    # The parser often stumbles a line after the cause.
    for number in (place.line, place.line - 1):
        for pattern, cause in _SLIPS.items():
            if 0 < number <= len(lines) and re.match(pattern, lines[number - 1]):
                return Place(path, number).error(f"not valid YAML: {cause}")
    if "mapping values are not allowed" in str(error.problem):
        return place.error("not valid YAML: a colon is out of place. Check the indentation, and quote text with ': '.")
    start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return place.error(f"not valid YAML: {error.problem}{start}. Check the indentation, brackets and quotes.")


class _Builder:
    """Builds from the parser's events, so that a limit is met before the work that it guards against."""

    def __init__(self, path: Path, text: str, stream: Iterator[Any], events: ModuleType) -> None:
        self.path, self.text, self.stream, self.events = path, text, stream, events
        self.anchors: dict[str, tuple[Any, int, int, int]] = {}
        self.values = self.characters = self.deepest = 0
        self.has_brackets = False

    def documents(self) -> Items:
        roots = (next(self.stream) for event in self.stream if isinstance(event, self.events.DocumentStartEvent))
        built = ((self._build(root, 1), self._place(root)) for root in roots)
        return Items(entry for entry in built if entry[0] is not None)

    def _place(self, event: Any) -> Place:
        return Place(self.path, event.start_mark.line + 1)

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        if depth > self.deepest:
            self.deepest = depth
        if depth > MAX_DEPTH:
            raise self._place(event).error(f"nested deeper than the limit of {MAX_DEPTH} levels.")
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            raise self._place(event).error(f"over the limit of {limit}, with aliases expanded.")

    def _build(self, event: Any, depth: int) -> Any:
        if type(event) is self.events.ScalarEvent and not (event.anchor or event.tag):  # most are, so they go first
            self._count(event, 1, len(event.value), depth)
            return self._scalar(event)
        if isinstance(event, self.events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._place(event).error(f"no anchor &{event.anchor} ends before here. If it is text, quote it.")
            value, values, characters, height = self.anchors[event.anchor]
            self._count(event, values, characters, depth + height)
            return value
        values, characters, deepest, self.deepest = self.values, self.characters, self.deepest, 0
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self._place(event).error(f"the YAML tag {event.tag} is not supported. If it is text, quote it.")
        if isinstance(event, self.events.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, self.events.SequenceStartEvent):
            value = Items((self._build(child, depth + 1), self._place(child)) for child in self._children())
        else:
            value = self._mapping(self._place(event), depth, bool(event.flow_style))
        if value and getattr(event, "flow_style", False):
            self.has_brackets = True
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - values, self.characters - characters, self.deepest - depth
        self.deepest = max(self.deepest, deepest)
        return value

    def _scalar(self, event: Any) -> str | None:
        text: str = event.value
        if not text.isascii():  # JSON writes an emoji as two escapes, which YAML leaves apart
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if event.style or event.tag:
            return text
        if _HASH_NUMBER.match(self.text, event.end_mark.index):
            fix = "If it is part of the text, quote the text; if not, put a space after the #."
            raise self._place(event).error(f"YAML drops everything from the # on. {fix}")
        return None if text in ("", "~", "null", "Null", "NULL") else Unquoted.wrap(text)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), self.events.CollectionEndEvent):
            yield event

    def _mapping(self, start: Place, depth: int, in_braces: bool) -> Any:
        mapping = Mapping(start)
        for event in self._children():
            key, place = self._build(event, depth + 1), self._place(event)
            value = self._build(written := next(self.stream), depth + 1)
            if in_braces and mapping and value is None and getattr(written, "value", None) == "":
                raise place.error(f"{excerpt(str(key))!r} has no value. Inside braces, quote any text with a comma.")
            # YAML reads an unquoted {{name}} as one mapping inside another.
            doubled_braces = isinstance(key, dict) and list(key.values()) == [None] and value is None and not mapping
            if doubled_braces and next(self._children(), None) is None:
                return "{{" + next(iter(key)) + "}}"
            if isinstance(key, dict | list):
                raise place.error("a key must be text. Quote any text that starts with { or [.")
            key = event.value if key is None and isinstance(event, self.events.ScalarEvent) else str(key)
            if key in mapping:
                raise place.error(f"{key!r} is given twice, here and on line {mapping.places[key].line}. Keep one.")
            mapping.put(key, value, place)
        return _merge(mapping) if "<<" in mapping else mapping


def _merge(mapping: Mapping) -> Mapping:
    merged, sources = mapping.without("<<"), mapping["<<"]
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, Mapping):
            raise mapping.places["<<"].error("<< takes a mapping, or a list of them.")
        merged = merged.over(source)
    return merged
