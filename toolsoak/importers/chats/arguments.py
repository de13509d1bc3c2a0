"""Which of a logged call's arguments the conversation determines, as matchers."""

import re
from dataclasses import dataclass, field
from typing import Any

from toolsoak.english.numerals import numbers_in
from toolsoak.importers.chats.tools import type_of
from toolsoak.matching.matchers import KEYWORDS
from toolsoak.matching.scalars import is_number
from toolsoak.matching.schema import listed, properties_of
from toolsoak.text import as_json

_FREE_TEXT = re.compile(
    r"(?:^|[_-])(?:body|comment|content|description|details|explanation|keywords?|message|notes?|prompt|q|query|"
    r"question|reason|subject|summary|text|thought|title)$",
    re.IGNORECASE,
)
_IN_ORDER = re.compile(r"arg[sv]|command|cmd|steps|path|route|order", re.IGNORECASE)
_ID = re.compile(r"(?:^|_)(?i:ids?)$|[a-z]I[dD]s?$")
_COMMAND = re.compile(r"(?:^|[_-])(?:arg[sv]|command|cmd|file|filename|path|sql|url)$", re.IGNORECASE)
_SQL_WRITE = re.compile(r"(?is)\s*(?:insert\s+into|delete\s+from|update\s+\S+\s+set|(?:alter|create|drop)\s+table)\s")
_ALWAYS_NEW = re.compile(r"idempoten|nonce|(?:correlation|trace)[_-]?id", re.IGNORECASE)
_MAY_BE_NEW = re.compile(r"(?:key|password|secret|token|request[_-]?id)$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?:[0-9a-f]{8}[0-9a-f-]*|(?=.*[a-z])(?=.*[A-Z])\S{12,})")
_CREATES = re.compile(r"add|create|insert|new", re.IGNORECASE)
_DECIMAL = re.compile(r"-?\d+\.\d+")
_DATE = re.compile(r"(\d{4})(-\d\d-0?(\d\d?))(?:(.)(\d\d:\d\d))?")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_LOOSE = object()


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def is_free_text(name: str, value: Any, rule: dict[str, Any]) -> bool:
    if not isinstance(value, str) or "enum" in rule or is_id(name) or _COMMAND.search(name) or _SQL_WRITE.match(value):
        return False
    return bool(_FREE_TEXT.search(name)) or len(re.findall(r"(?<!\S)[^\W\d_]{2,}\b", value)) >= 5


def has_word(text: str, word: str) -> bool:
    """In a text that is casefolded already."""
    word = word.casefold()
    return word in text and bool(re.search(rf"(?<![0-9a-z]){re.escape(word)}(?![0-9a-z])", text))


@dataclass
class Matchers:
    """Makes the matchers of one call, and notes what it guessed."""

    seen: str | None = None
    """All that the model had seen, casefolded. With None, everything but free text is taken as determined."""
    writes: bool = False
    tool: str = ""
    loose: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """The required ones among the loose."""
    worked_out: list[str] = field(default_factory=list)
    """Expected, although nothing before the call has the value."""

    def of(self, arguments: dict[str, Any], schema: dict[str, Any], nested: bool = False) -> dict[str, Any]:
        rules, matchers = properties_of(schema), {}
        for name, value in arguments.items():
            if rules and name not in rules:
                continue
            rule, required = _rule_for(value, rules.get(name)), name in listed(schema, "required")
            # A write whose schema requires nothing still has a target.
            needed = required or not rules or (self.writes and (is_id(name) or not listed(schema, "required")))
            matcher = self._matcher(name, value, rule, needed)
            if matcher is _LOOSE:
                self.loose.append(name)
                self.unchecked += [name] * needed
                if nested and required:  # `check` needs a value for it
                    matchers[name] = _any_like(value)
            elif not required and rules and (not value or value == rule.get("default")):
                matchers[name] = {"optional": matcher}
            else:
                matchers[name] = matcher
        return matchers

    def _matcher(self, name: str, value: Any, rule: dict[str, Any], required: bool) -> Any:
        if isinstance(value, dict):
            fields = self.of(value, rule, nested=True)
            return fields if properties_of(rule) and not fields.keys() & KEYWORDS else {"fields": fields}
        if isinstance(value, list):
            return self._items(name, value, rule)
        if is_free_text(name, value, rule):
            return self._free_text(value)
        if self._came_up(value):
            return _as_logged(value, rule)
        matcher = self._worked_out(name, value, rule, required)
        self.worked_out += [name] * (matcher is not _LOOSE)
        return matcher

    def _free_text(self, value: str) -> Any:
        """A write must pass on text that was given. A title out of a result may be all that names the record."""
        if not (self.writes and self.seen and value.strip(". ")):
            return _LOOSE
        if as_json(value).casefold() in self.seen:
            return {"ignore_case": value}
        return {"contains": value.rstrip(".")} if has_word(self.seen, value) else _LOOSE

    def _items(self, name: str, values: list[Any], rule: dict[str, Any]) -> Any:
        items = [self._matcher(name, value, _rule_for(value, rule.get("items")), True) for value in values]
        if items and all(item is _LOOSE for item in items):
            return _LOOSE
        items = [_any_like(value) if item is _LOOSE else item for item, value in zip(items, values, strict=True)]
        in_order = len(items) < 2 or _IN_ORDER.fullmatch(name) or any(map(is_number, values))
        return items if in_order else {"unordered": items}

    def _came_up(self, value: Any) -> bool:
        if self.seen is None or not value or isinstance(value, bool):
            return True
        return has_word(self.seen, str(value)) or (is_number(value) and value in numbers_in(self.seen))

    def _worked_out(self, name: str, value: Any, rule: dict[str, Any], required: bool) -> Any:
        """In doubt a write's value is expected, or a model that writes to any record would pass."""
        matcher = _as_logged(value, rule)
        if isinstance(value, str) and "enum" not in rule:
            if date := _DATE.match(value):
                return self._date(date)
            if _TIME.fullmatch(value):
                return value
            if self._is_made_up(name, value) or not (self.writes or is_id(name)):
                return _LOOSE
            if _DECIMAL.fullmatch(value) and value.endswith("0"):
                matcher = {"one_of": [value, value.rstrip("0").rstrip(".")]}
        return matcher if required else {"optional": matcher} if self.writes else _LOOSE

    def _date(self, date: re.Match[str]) -> Any:
        """Where the year is not known, neither is "tomorrow". A day that was named, and the time, still are."""
        year, month_and_day, day, separator, time = date.groups("")
        if has_word(self.seen or "", year):
            return date.string
        named = re.search(rf"\b0?{day}(?:st|nd|rd|th)?\b", self.seen or "")
        part = month_and_day * bool(named) + separator + time
        return {"contains": part, "example": date.string} if part and self.writes else _LOOSE

    def _is_made_up(self, name: str, value: str) -> bool:
        may_be_new = _MAY_BE_NEW.search(name) or (name in ("id", "uuid") and _CREATES.match(self.tool))
        return bool(_ALWAYS_NEW.search(name) or (may_be_new and _RANDOM.fullmatch(value)))


def _as_logged(value: Any, rule: dict[str, Any]) -> Any:
    any_case = isinstance(value, str) and "enum" not in rule and _PLAIN_WORDS.fullmatch(value)
    return {"ignore_case": value} if any_case and not value.isupper() else value


def _rule_for(value: Any, rule: Any) -> dict[str, Any]:
    """Of a union, the part that has the value's type."""
    if not isinstance(rule, dict):
        return {}
    options = [each for each in (*listed(rule, "anyOf"), *listed(rule, "oneOf")) if isinstance(each, dict)]
    fitting = [each for each in options if each.get("type") == type_of(value)]
    return {**rule, **fitting[0]} if len(fitting) == 1 else rule


def _any_like(value: Any) -> dict[str, Any]:
    return {"of_type": type_of(value), "example": value}
