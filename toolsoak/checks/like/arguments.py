"""Whether two calls to one tool ask for the same thing."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from toolsoak.checks.like.values import (
    ISO_DATE,
    Record,
    Values,
    folded,
    is_count,
    is_long,
    negations,
    number,
    records_in,
    scalars,
    sentences,
    values_in,
    values_in_all,
)
from toolsoak.checks.like.wording import exchanged, long_words, replaced, stems
from toolsoak.english.words import split_words
from toolsoak.matching.schema import list_under, properties_of
from toolsoak.quantities import parse_duration
from toolsoak.scenario.expect import Run, RunCall
from toolsoak.scenario.model import Scenario
from toolsoak.text import as_json, excerpt

_FREE_TEXT = re.compile(
    r"(?:^|[_-])(?:answer|body|comment|content|description|details|explanation|keywords?|message|notes?|prompt|q|query|"
    r"question|reason|subject|summary|text|thought|title)$",
    re.IGNORECASE,
)
_CODE = re.compile(
    r"(?:^|[_-])(?:arg[sv]|code|command|cmd|file|file_?name|file_?path|path|sql|url|password|pattern|"
    r"(?:old|new)_?(?:str|string|text))$",
    re.IGNORECASE,
)
"""Arguments in which case and order count."""
_PATH = re.compile(r"(?:^|[_-])(?:file|file_?name|file_?path|path)$", re.IGNORECASE)
_PROGRAM = re.compile(r"[=<>!]=|[{}] *$|\)[;:]$|^ *[\w.]+ ?= ?\S|^ *[a-z_][\w-]*: \S+$|</\w+>|^#!", re.MULTILINE)
"""Marks of source code and settings, in which one character can change everything."""
_EDIT = re.compile(r"(old|new)_?(?:str|string|text)", re.IGNORECASE)
_SQL = re.compile(r"(?is)\s*(?:select\s.+\sfrom|insert\s+into|delete\s+from|update\s+\S+\s+set|\w+\s+table)\s")
_IN_ORDER = re.compile(r"steps|route|order|waypoints", re.IGNORECASE)
_MONEY = re.compile(r"amount|price|total|cost|fee", re.IGNORECASE)
"""A sum that a model works out has one right value, as a volume or a page size has not."""
_UPDATES = frozenset({"update", "edit", "modify", "patch", "change"})
_MADE_UP = re.compile(r"idempoten|nonce|(?:correlation|trace)[_-]?id", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8}[0-9a-f-]*")
_NUMBER = re.compile(r"(-?)((?:0|[1-9]\d{0,30})(?:\.\d+)?)")
_MOMENT = re.compile(r"(?:(\d{4}-\d\d-\d\d)[t ])?(\d\d?):(\d\d)(?::00(?:\.0+)?)?(z|[+-]\d\d:?\d\d)?")
_LONGEST_DURATION = 40
_WORDS_OF_A_SENTENCE = 5


def spelled(value: Any, name: str = "", rule: Any = None) -> Any:
    """The value without what is only spelling. None stands for one that is left out, empty or the default."""
    rule = rule if isinstance(rule, dict) else {}
    if value is not None and "default" in rule and spelled(value, name) == spelled(rule["default"], name):
        return None
    if isinstance(value, dict):
        fields = {key: spelled(each, key, properties_of(rule).get(key)) for key, each in sorted(value.items())}
        return {key: each for key, each in fields.items() if each is not None} or None
    if isinstance(value, list):
        items = [item for each in value if (item := spelled(each, name, rule.get("items"))) is not None]
        if not (_IN_ORDER.search(name) or _CODE.search(name) or any(isinstance(each, int | float) for each in value)):
            items.sort(key=json.dumps)
        return items[0] if len(items) == 1 else items or None
    if value is None:
        return None
    text = re.sub(r"^https?://|/$", "", str(value).strip()) if name.casefold().endswith("url") else str(value).strip()
    text = posixpath.normpath(text) if text and _PATH.search(name) else text
    return (text if isinstance(value, str) and _is_code(name, text) else _spelled_text(text)) or None


def _is_code(name: str, text: str) -> bool:
    return bool(_CODE.search(name) or (name.casefold().endswith(("content", "text")) and _PROGRAM.search(text)))


def _spelled_text(text: str) -> str:
    text = " ".join(text.casefold().split())
    if found := _NUMBER.fullmatch(text):
        return found[1] + number(found[2])
    if found := _MOMENT.fullmatch(text):
        day, hour, minute, zone = found.groups("")
        return f"{day} {int(hour):02}:{minute}{'z' if zone in ('+00:00', '+0000') else zone}".strip()
    if text[:1].isdigit() and len(text) <= _LONGEST_DURATION and (duration := parse_duration(text)):
        return f"{duration.total_seconds():.12g}s"
    return text


def signature(tool: str, arguments: dict[str, Any], parameters: dict[str, Any]) -> str:
    """Equal for two calls that differ only in spelling."""
    return json.dumps([tool, spelled(arguments, rule=parameters)])


def is_free_text(name: str, value: Any, rule: Any) -> bool:
    if not isinstance(value, str) or (isinstance(rule, dict) and "enum" in rule):
        return False
    if _is_code(name, value) or _SQL.match(value):
        return False
    return bool(_FREE_TEXT.search(name)) or len(re.findall(r"(?<!\S)[^\W\d_]{2,}\b", value)) >= _WORDS_OF_A_SENTENCE


@dataclass(frozen=True)
class Context:
    """What a reference's model had before it."""

    system: str
    requests: Sequence[str]
    """The user's messages, the latest last."""
    earlier: Sequence[str] = ()
    """The replies and results before this turn."""
    results: Sequence[str] = ()
    """Those of this turn's calls that succeeded."""

    @classmethod
    def of(cls, scenario: Scenario, user_turn: int, run: Run) -> "Context":
        given = [*scenario.history, *scenario.so_far]
        turns = scenario.user_turns[: user_turn + 1]
        earlier = [each.content for each in given if each.role != "user"]
        earlier += [as_json(call.function.arguments) for each in given for call in each.tool_calls]
        earlier += [
            call.result or "" for turn in turns[:-1] for before in turn.expect.like[:1] for call in before.calls
        ]
        requests = [each.content for each in given if each.role == "user"] + [str(turn.prompt) for turn in turns]
        results = [call.result for call in run.calls if call.result and not (call.error or call.rejected)]
        return cls(scenario.system or "", requests, earlier, results)

    @cached_property
    def texts(self) -> list[str]:
        return [self.system, *self.requests, *self.earlier, *self.results]

    @cached_property
    def said(self) -> Values:
        """By the user."""
        return values_in_all(self.requests)

    @cached_property
    def seen(self) -> Values:
        return values_in_all(self.texts)


@dataclass(frozen=True)
class Difference:
    argument: str
    wanted: Any
    actual: Any
    """None where it is left out."""
    plain: bool = False
    """Nobody needs to be asked: it is wrong."""

    def __str__(self) -> str:
        wanted, actual = (excerpt(as_json(each), 60) for each in (self.wanted, self.actual))
        if self.wanted is None:
            return f"{self.argument} was {actual}, which the reference leaves out"
        return f"{self.argument} was {'missing' if self.actual is None else actual}, and the reference has {wanted}"


@dataclass
class Comparison:
    """Of a call's arguments with those of one reference call."""

    reference: RunCall
    parameters: dict[str, Any]
    context: Context
    unchecked: list[str] = field(default_factory=list)
    """The arguments that differed, and that the reference's model had chosen freely."""

    def differences(self, arguments: dict[str, Any]) -> list[Difference]:
        found = list(self._of_objects("", self.reference.arguments, arguments, self.parameters))
        if found and (edit := self._same_edit(arguments)):
            found = [each for each in found if each.argument not in edit]
        if found and (record := self._updated_record(arguments)):
            found = [each for each in found if not self._is_unchanged(each, record)]
        if found and (naming := self._same_target(arguments)):
            return [each for each in found if each.argument not in naming]
        return found

    def _of_objects(self, path: str, wanted: dict[str, Any], actual: dict[str, Any], rule: Any) -> Iterator[Difference]:
        rule = rule if isinstance(rule, dict) else {}
        rules = properties_of(rule)
        for name in wanted | actual:
            if not rules or name in rules or name in actual:  # the reference's own slips are not due
                for each in self._of_values(path + name, name, wanted.get(name), actual.get(name), rules.get(name)):
                    emptied = (
                        each.argument == path + name and each.actual is None and name in list_under(rule, "required")
                    )
                    yield replace(each, plain=True) if emptied else each

    def _of_values(self, path: str, name: str, wanted: Any, actual: Any, rule: Any) -> Iterator[Difference]:
        ours, theirs = spelled(wanted, name, rule), spelled(actual, name, rule)
        if ours == theirs or (_PATH.search(name) and self._is_one_path(str(ours), str(theirs))):
            return
        if _MADE_UP.search(name) or (_RANDOM.fullmatch(str(ours)) and theirs and not self._was_given(str(ours))):
            self.unchecked.append(path)
            return
        if isinstance(wanted, dict) and isinstance(actual, dict):
            yield from self._of_objects(f"{path}.", wanted, actual, rule)
        elif isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
            items = rule.get("items") if isinstance(rule, dict) else None
            left, right = (
                [each for each in own if spelled(each, name) not in [spelled(one, name) for one in other]] or own
                for own, other in ((wanted, actual), (actual, wanted))
            )
            for one, other in zip(left, right, strict=False):
                yield from self._of_values(path, name, one, other, items)
            if len(left) != len(right):
                yield Difference(path, wanted, actual)
        elif (
            is_free_text(name, wanted if ours else actual, rule)
            and isinstance(actual, str | None)
            and not self._are_listed_together(wanted, actual)
        ):
            yield from self._of_texts(path, wanted if ours else "", actual or "")
        elif not self._is_in_result(name, ours, theirs):
            plain = ours is not None and theirs is not None and self._is_another(name, wanted, actual, rule)
            yield Difference(path, None if ours is None else wanted, None if theirs is None else actual, plain)

    def _is_one_path(self, *paths: str) -> bool:
        """One is in full, and the other starts from the folder that the system prompt names."""
        short, full = sorted(paths, key=len)
        folder = full.removesuffix(f"/{short}")
        named = re.search(rf"(?<![\w/]){re.escape(folder)}/?(?![\w/-])", self.context.system)
        return folder != full and folder.startswith("/") and bool(named)

    def _same_edit(self, arguments: dict[str, Any]) -> list[str]:
        """The two arguments of a replacement, if it leaves a file that was read as the reference's leaves it."""
        names = sorted(filter(_EDIT.fullmatch, self.reference.arguments), key=str.casefold, reverse=True)
        edits = [[each.get(name) for name in names] for each in (self.reference.arguments, arguments)]
        if len(names) != 2 or not all(isinstance(each, str) for edit in edits for each in edit):
            return []
        files = (text for text in self.context.texts if all(text.count(str(old)) == 1 for old, _ in edits))
        return names if any(len({text.replace(str(a), str(b)) for a, b in edits}) == 1 for text in files) else []

    def _updated_record(self, arguments: dict[str, Any]) -> Record | None:
        """The one that both calls update, as the reference looked it up just before."""
        ids = {
            name: folded(str(value))
            for name, value in self.reference.arguments.items()
            if "id" in split_words(name) and spelled(value) == spelled(arguments.get(name))
        }
        if not ids or _UPDATES.isdisjoint(split_words(self.reference.tool)):
            return None
        # Another write in between may have changed it.
        before = [text for text, then in pairwise(self.context.results) if then == self.reference.result]
        records = records_in(before[0]) if len(before) == 1 else ()
        same = [each for each in records if all(value in _field(each, name) for name, value in ids.items())]
        return same[0] if len(same) == 1 else None

    def _is_unchanged(self, difference: Difference, record: Record) -> bool:
        """One call leaves out an optional field, and the other sends the value that it has already."""
        sent = [spelled(each) for each in (difference.wanted, difference.actual) if each is not None]
        held = max(record.get(difference.argument.casefold(), ()), key=len, default=None)
        return not difference.plain and sent == [spelled(held)]

    def _was_given(self, value: str) -> bool:
        return any(value in text.casefold() for text in self.context.texts if text != self.reference.result)

    def _of_texts(self, path: str, wanted: str, actual: str) -> Iterator[Difference]:
        """Free text must keep the values that it took from the conversation, and bring in no others."""
        ours, theirs, context = values_in(wanted), values_in(actual), self.context
        if ours.all == theirs.all and not exchanged(wanted, actual):
            return
        before = values_in_all(text for text in context.texts if text != self.reference.result)
        lost = {
            each
            for each in (ours.exact & before.exact) - theirs.exact
            if not is_count(each) or each in context.said.exact
        }
        lost |= ((ours.dates & before.dates) - theirs.dates) | set(ISO_DATE.findall(wanted)).difference(
            ISO_DATE.findall(actual)
        )
        invented = {each for each in theirs.exact - ours.exact - before.exact if not is_count(each) or lost}
        dictated = bool(wanted) and any(folded(wanted).strip(" .!") in folded(each) for each in context.requests)
        taken = {each for each in ours.words & before.words if dictated or is_long(each)}
        kept = len(taken & theirs.words) >= (len(taken) if dictated else len(taken) / 2)
        kept &= all(own & stems(theirs.all) for own in self._taken_from_each_result(ours))
        opposed = len(sentences(wanted)) == 1 and bool(negations(wanted)) != bool(negations(actual))
        # A denial of what the user wanted said, or the loss of one.
        asked = stems(long_words(context.requests[-1]))
        denied = [bool(asked & stems(long_words(" ".join(negations(each))))) for each in (wanted, actual)]
        opposed |= denied[0] != denied[1] and not all(map(negations, (wanted, actual)))
        opposed |= bool(exchanged(wanted, actual) or replaced(wanted, actual, context.said.words, context.said.words))
        if not actual and (lost or dictated or len(taken) >= _WORDS_OF_A_SENTENCE):
            yield Difference(path, wanted, None)
        elif actual and (lost or invented or not kept or opposed):
            yield Difference(path, wanted or None, actual, plain=dictated and bool(lost and invented))
        else:
            self.unchecked.append(path)

    def _taken_from_each_result(self, text: Values) -> Iterator[set[str]]:
        """For each look-up, the stems that the text has from it alone. To lose them all is to do without it."""
        context = self.context
        results = [stems(long_words(each)) for each in set(context.results) - {self.reference.result}]
        given = stems(values_in_all([context.system, *context.requests, *context.earlier]).words)
        counts = Counter(each for result in results for each in result)
        taken = {each for each in stems(set(filter(is_long, text.words))) - given if counts[each] == 1}
        return filter(None, (taken & result for result in results if len(results) > 1))

    def _is_in_result(self, name: str, ours: Any, theirs: Any) -> bool:
        """It only adds what the reference left out, and the reference's result shows that the tool filled that in."""
        result = self.reference.result or ""
        wanted, actual = set(scalars(ours)), set(scalars(theirs))
        fields = {spelled(each, name) for record in records_in(result) for each in _field(record, name)}
        shown = values_in(result).exact if name in result else frozenset()
        added = [each for each in actual - wanted if each not in fields]
        return wanted < actual and all("@" in each and each in shown for each in added)

    def _is_another(self, name: str, wanted: Any, actual: Any, rule: Any) -> bool:
        """Whether it plainly is another record or amount, and not another way to name the same one."""
        ours, theirs = (values_in(" ".join(scalars(each))) for each in (wanted, actual))
        said, seen = self.context.said, self.context.seen
        lost, new = ours.all - theirs.all, theirs.all - ours.all
        if not (lost and new):  # one may be short for the other
            return isinstance(wanted, str) and self._are_listed_together(wanted, actual)
        if bool(ours.exact) != bool(theirs.exact) or not ours.exact:
            if theirs.all <= values_in(self.reference.result or "").all:  # a name for an id, or the reverse
                return False
            if isinstance(rule, dict) and list_under(rule, "enum"):
                return ours.all <= said.all
            return (ours.all <= said.all and not theirs.exact) or self._are_listed_together(wanted, actual)
        if not (lost & ours.exact and new & theirs.exact):
            return False
        codes = {each for each in lost & ours.exact & seen.exact if re.search("[a-z]", each)}
        is_id = name.casefold().endswith("id") and ours.exact <= seen.exact
        return lost & ours.exact <= said.exact or bool(codes or is_id or _MONEY.search(name))

    def _are_listed_together(self, wanted: Any, actual: Any) -> bool:
        """As two things of one kind are: in one column, or as entries of one list."""
        both = {folded(each) for value in (wanted, actual) for each in scalars(value)}
        for text in self.context.texts if len(both) > 1 and "" not in both else ():
            columns: dict[str, set[str]] = {"": {each.strip(" -\"'[]") for each in re.split(r"[\n,]", folded(text))}}
            for record in records_in(text):
                for key, spellings in record.items():
                    columns.setdefault(key, set()).update(spellings)
            if any(both <= column for column in columns.values()):
                return True
        return False

    def _same_target(self, arguments: dict[str, Any]) -> set[str]:
        """The arguments that only name the target, if a list in the conversation shows that both name the same one."""
        ours, theirs = (_names(each, self.parameters) for each in (self.reference.arguments, arguments))
        told = {each for record in records_in(self.reference.result or "") for each in _all(record)}
        naming: set[str] = set()
        for table in (records_in(text) for text in self.context.texts if text != self.reference.result):
            keys = {name for name in ours | theirs if any(_field(record, name) for record in table)}
            # A schema's choices tell which things the tool is for.
            choices = {name: each for name, each in self._choices.items() if _is_column(table, name)}
            meant, picked = (_picked(table, choices | each, keys | choices.keys()) for each in (ours, theirs))
            # A result that names some of them tells which ones the call reached.
            reached = [record for record in meant if next(iter(record.values())) & told]
            if picked and (choices or keys & theirs.keys()) and picked in (meant, reached):
                title = " ".join(each for record in picked for each in next(iter(record.values())))
                one_sided = {name: (ours | theirs)[name] for name in ours.keys() ^ theirs.keys()}
                naming |= keys | {
                    name
                    for name, values in one_sided.items()
                    if all(len(each) > 3 and each in title for each in values)
                }
        return naming

    @cached_property
    def _choices(self) -> dict[str, set[str]]:
        rules = {name: rule for name, rule in properties_of(self.parameters).items() if isinstance(rule, dict)}
        items = {name: rule["items"] if isinstance(rule.get("items"), dict) else rule for name, rule in rules.items()}
        return {
            name: set(map(folded, scalars(rule["enum"]))) for name, rule in items.items() if list_under(rule, "enum")
        }


def _names(arguments: dict[str, Any], parameters: dict[str, Any]) -> dict[str, set[str]]:
    """The arguments that may name a thing."""
    rules = properties_of(parameters)
    lists = {name: each if isinstance(each, list) else [each] for name, each in arguments.items()}
    return {
        name: set(map(folded, items))
        for name, items in lists.items()
        if any(items) and all(isinstance(each, str) and not is_free_text(name, each, rules.get(name)) for each in items)
    }


def _field(record: Record, name: str) -> frozenset[str]:
    name = name.casefold()
    forms = (name, f"{name}s", name.removesuffix("s"), name.rpartition("_")[2] if name.endswith("id") else name)
    return next((record[form] for form in forms if form in record), frozenset())


def _is_column(table: Sequence[Record], name: str) -> bool:
    return sum(bool(_field(record, name)) for record in table) > len(table) * 2 / 3


def _all(record: Record) -> frozenset[str]:
    return frozenset[str]().union(*record.values())


def _picked(table: Sequence[Record], names: dict[str, set[str]], keys: set[str]) -> list[Record]:
    return [record for record in table if all(names[key] & _field(record, key) for key in keys & names.keys())]
