"""Which of a logged call's arguments the conversation determines, as matchers."""

import re
from dataclasses import dataclass, field
from typing import Any

from toolsoak.importers.chats.tools import type_of
from toolsoak.scenario.matchers import KEYWORDS
from toolsoak.scenario.prose.numerals import numbers_in
from toolsoak.scenario.scalars import is_number
from toolsoak.scenario.schema import listed, properties_of
from toolsoak.text import as_json

_FREE_TEXT = re.compile(
    r"(?:^|[_-])(?:body|comment|content|description|details|explanation|keywords?|message|notes?|prompt|q|query|"
    r"question|reason|subject|summary|text|thought|title)$",
    re.IGNORECASE,
)
_IN_ORDER = re.compile(r"arg[sv]|command|cmd|steps|path|route|order", re.IGNORECASE)
_DATE = re.compile(r"(\d{4})-\d\d-\d\d")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_LOOSE = object()


def is_free_text(name: str, value: Any, rule: dict[str, Any]) -> bool:
    if not isinstance(value, str) or "enum" in rule:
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
    loose: list[str] = field(default_factory=list)
    worked_out: list[str] = field(default_factory=list)
    """Expected, although nothing before the call has the value."""

    def of(self, arguments: dict[str, Any], schema: dict[str, Any], nested: bool = False) -> dict[str, Any]:
        rules, matchers = properties_of(schema), {}
        for name, value in arguments.items():
            if rules and name not in rules:
                continue
            rule, required = _rule_for(value, rules.get(name)), name in listed(schema, "required")
            matcher = self._matcher(name, value, rule, required or not rules)
            if matcher is _LOOSE:
                self.loose.append(name)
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
        if not self._is_determined(name, value, rule, required):
            return _LOOSE
        any_case = isinstance(value, str) and "enum" not in rule and _PLAIN_WORDS.fullmatch(value)
        return {"ignore_case": value} if any_case and not value.isupper() else value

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

    def _is_determined(self, name: str, value: Any, rule: dict[str, Any], required: bool) -> bool:
        if self.seen is None or not value or isinstance(value, bool):
            return True
        if has_word(self.seen, str(value)) or (is_number(value) and value in numbers_in(self.seen)):
            return True
        if isinstance(value, str) and "enum" not in rule:  # "tomorrow" is a date only where the year is known
            follows = has_word(self.seen, date[1]) if (date := _DATE.match(value)) else bool(_TIME.fullmatch(value))
        else:
            follows = required
        self.worked_out += [name] * follows
        return follows


def _rule_for(value: Any, rule: Any) -> dict[str, Any]:
    """Of a union, the part that has the value's type."""
    if not isinstance(rule, dict):
        return {}
    options = [each for each in (*listed(rule, "anyOf"), *listed(rule, "oneOf")) if isinstance(each, dict)]
    fitting = [each for each in options if each.get("type") == type_of(value)]
    return {**rule, **fitting[0]} if len(fitting) == 1 else rule


def _any_like(value: Any) -> dict[str, Any]:
    return {"of_type": type_of(value), "example": value}
