"""The values and words of a text, in any language, spelled so that equal ones compare equal."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from toolsoak.english.numerals import in_digits
from toolsoak.english.sentences import sentences as split_sentences
from toolsoak.tool_result import parse_result
from toolsoak.wire.values import scalars_in

_LARGEST_COUNT = 12
ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which a word is not set off by spaces, or takes endings that are words elsewhere."""
_LIST_NUMBER = re.compile(r"^[ \t*#>-]{0,20}\d{1,2}[.)]\s", re.MULTILINE)
_TOKEN = re.compile(
    rf"""(?P<address>(?<![\w.+-])[a-z0-9.+_-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+)
    |(?P<iso>\d{{4}}-(?P<iso_month>\d\d)-(?P<iso_day>\d\d))t?
    |(?P<dotted_day>[0-3]?\d)\.(?P<dotted_month>[01]?\d)\.\d{{4}}\b
    |(?P<clock>[012]?\d)(?:[.h時点](?P<past>[0-5]\d)(?=\ ?(?:uhr|uur)\b)
     |[h時点](?P<past_too>[0-5]\d)|(?=\ (?:uhr|uur)\b))
    |\b(?P<month>{_MONTH})\ (?P<day>\d\d?)(?:st|nd|rd|th)?\b(?![:.]\d)(?:,?\ \d{{4}}\b)?
    |(?P<day_first>\d\d?)(?:st|nd|rd|th|\.)?\ (?:of\ )?(?P<month_last>{_MONTH})(?:,?\ \d{{4}}\b|(?<=\w)\b)
    |(?P<hour>\d\d?)(?:(?::(?P<minute>\d\d)(?::\d\d)?(?:[+-]\d\d:\d\d|z\b)?)|(?=\ ?[ap]\.?m\b))
     (?:\ ?(?P<half>[ap])\.?m\b)?
    |(?P<number>\d+(?:\.\d+)?)(?![a-z]{{0,8}}\d)(?:[a-z]{{1,3}}\b)?
    |(?P<code>(?:[a-z]{{1,12}}[_-]){{0,3}}[a-z]{{0,12}}\d[a-z0-9]*(?:[_-][a-z]*\d[a-z0-9]*)*)
    |(?P<unspaced>[{_UNSPACED}]+)
    |(?P<word>[^\W\d_{_UNSPACED}]+)""",
    re.VERBOSE,
)
_MONEY = re.compile(r"[$€£¥₹] ?(\d+(?:\.\d+)?)|(?<![\d.])(\d+(?:\.\d+)?) ?(?:[$€£¥₹%円元]|(?:usd|eur|gbp|chf)\b)")
_AFTER_A_WORD = re.compile(r"(?<=\w) [\"“']?([^\W\d_]{3,})")
_FIELD = re.compile(r"^(?P<indent>[ \t]*)(?P<dash>- )?(?P<key>[^\W\d][\w -]{0,40}): +(?P<value>\S.*)$")

_YES = frozenset("yes yeah ja oui sí si sì sim tak ano да так evet igen kyllä はい 是 是的 네 예".split())  # noqa: SIM905
_NO = frozenset("no nope nein nee nej nei non não nie ne нет ні hayır nem ei いいえ 不 不是 没有 아니요".split())  # noqa: SIM905
_NEGATION = re.compile(
    r"n['’]t\b|\b(?:no|not|none|never|cannot|nothing|unable|nicht|kein\w*|pas|aucun\w*|non|não|nenhum\w*|ningun\w*"
    r"|niet|geen|inte|ikke|ingen|nie|brak|nem|değil|не|нет|немає)\b|[不没未无]|ません|ない|않|없"
)


@dataclass(frozen=True)
class Values:
    exact: frozenset[str] = frozenset()
    """Numbers, times on the 12-hour clock, codes and addresses. A date gives its day."""
    dates: frozenset[str] = frozenset()
    """As month and day. Only some languages' months are known, so a text may hold more."""
    moments: frozenset[str] = frozenset()
    """The times of day on the 24-hour clock, where the text tells which half of the day it means."""
    amounts: frozenset[str] = frozenset()
    """The numbers that are money or a percentage."""
    words: frozenset[str] = frozenset()

    @property
    def all(self) -> frozenset[str]:
        return self.exact | self.words


def folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return plain.translate({0x2010: "-", 0x2011: "-", 0x2019: "'", ord("*"): None, ord("`"): None})


@lru_cache(maxsize=512)
def values_in(text: str) -> Values:
    text = in_digits(_LIST_NUMBER.sub(" ", folded(text).replace("\\n", "\n")))
    exact, dates, moments, words = set[str](), set[str](), set[str](), set[str]()
    for found in _TOKEN.finditer(text):
        if word := found["word"]:
            words.add(word)
        elif run := found["unspaced"]:
            words.update(run[at : at + 2] for at in range(max(1, len(run) - 1)))
        elif day := found["iso_day"] or found["day"] or found["day_first"] or found["dotted_day"]:
            month = (
                found["iso_month"]
                or found["dotted_month"]
                or _MONTHS.index((found["month"] or found["month_last"])[:3]) + 1
            )
            dates.add(f"{int(month):02}-{int(day):02}")
            exact.add(number(day))
        elif hour := found["hour"] or found["clock"]:
            minute = found["minute"] or found["past"] or found["past_too"] or "00"
            hours = int(hour) % 12 + 12 * (found["half"] == "p") if found["half"] else int(hour)
            exact.add(f"{hours % 12 or 12}:{minute}")
            moments.update([f"{hours:02}:{minute}"] if found["half"] or len(hour) == 2 else ())
        else:
            exact.add(number(found["number"]) if found["number"] else found["address"] or _bare(found["code"]))
    amounts = {number(before or after) for before, after in _MONEY.findall(text)}
    return Values(frozenset(exact), frozenset(dates), frozenset(moments), frozenset(amounts), frozenset(words))


def values_in_all(texts: Iterable[str]) -> Values:
    each = [values_in(text) for text in texts]
    return Values(*(frozenset[str]().union(*(getattr(one, name) for one in each)) for name in Values.__match_args__))


def number(digits: str) -> str:
    whole, _, part = digits.partition(".")
    return (whole.lstrip("0") or "0") + f".{part}".rstrip("0").rstrip(".")


def _bare(code: str) -> str:
    return code.replace("-", "").replace("_", "")


def kind_of(value: str) -> str:
    if is_count(value):
        return "count"
    return "number" if value.replace(".", "").isdigit() else "time" if ":" in value else "code"


def is_count(value: str) -> bool:
    """A model may count things, so a small number need not stand anywhere."""
    return value.isdigit() and len(value) < 3 and int(value) <= _LARGEST_COUNT


def is_long(word: str) -> bool:
    """Shorter words are mostly grammar."""
    return len(word) > 3 or not word.isascii()


def names_in(text: str) -> set[str]:
    """The words that have a capital although they open no sentence, line or label."""
    return {each.casefold() for each in _AFTER_A_WORD.findall(text.replace("*", "")) if each[0].isupper()}


def yes_or_no(text: str) -> bool | None:
    """What the text's first word says, if it stands apart."""
    lead = re.match(r"\W*(\w+) ?(?:[,.!:;、。—–]|- |$)", folded(text))
    return True if lead and lead[1] in _YES else False if lead and lead[1] in _NO else None


def sentences(text: str) -> list[str]:
    return [each for each in split_sentences(folded(text)) if re.search(r"\w", each)]


def is_question(sentence: str) -> bool:
    return bool(re.search(r"[?؟]\W{0,5}$", sentence))


def negations(text: str) -> list[str]:
    """The clauses that deny something. A "no" that opens the text answers the user, and denies nothing itself."""
    rest = re.sub(r"\W*\w+", "", text, count=1) if yes_or_no(text) is False else text
    statements = (each for each in sentences(rest) if not is_question(each))
    return [clause for each in statements for clause in re.split(r"[,;:] |[()—、]", each) if _NEGATION.search(clause)]


def scalars(value: Any) -> Iterator[str]:
    return map(str, scalars_in(value))


Record = dict[str, frozenset[str]]
"""The fields of one listed thing, such as a device or an order, each with its spellings."""


@lru_cache(maxsize=128)
def records_in(text: str) -> tuple[Record, ...]:
    """The objects of a JSON text, and the entries of a list of `key: value` lines."""
    return tuple(_records(parse_result(text)))


def _records(value: Any) -> Iterator[Record]:
    if isinstance(value, str):
        yield from _listed_records(value) if ": " in value and "\n" in value else ()
    elif isinstance(value, dict | list):
        if isinstance(value, dict):
            own = {key: each for key, each in value.items() if isinstance(each, str | int | float)}
            if record := {str(key).casefold(): frozenset({folded(str(each))}) for key, each in own.items()}:
                yield record
        for each in value.values() if isinstance(value, dict) else value:
            yield from _records(each)


def _listed_records(text: str) -> Iterator[Record]:
    record: Record = {}
    for line in folded(text).splitlines():
        field = _FIELD.match(line)
        if record and not line.startswith((" ", "\t")) and (not field or field["dash"] or field["key"] in record):
            yield record
            record = {}
        if field:
            value = field["value"].strip(" '\"")
            record.setdefault(field["key"], frozenset({value, *value.split(", ")}))
    if record:
        yield record
