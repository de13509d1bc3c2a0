"""The matchers for prose: how each is written, tested, described and met."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolsoak.english.amounts import as_amount
from toolsoak.english.questions import asks
from toolsoak.english.spelling import plain_words
from toolsoak.matching.pairs import has_pairs
from toolsoak.matching.scalars import PLACEHOLDER, as_text, is_number, plain
from toolsoak.matching.statements import has_empty_choice, never_says, no_other, sample_of, says, states
from toolsoak.mistake import Mistake, Where
from toolsoak.text import as_json

MAX_WORDING = 2_000


@dataclass(frozen=True)
class ProseMatcher:
    help: str
    read: Callable[[Any, Where], Any]
    test: Callable[[Any, str], bool]
    describe: Callable[[Any], str]
    sample: Callable[[Any], str]
    answer_only: bool = False


def _read_wording(wording: Any, where: Where) -> Any:
    if not (isinstance(wording, str) or is_number(wording)):
        raise Mistake("words or a number are needed here, such as running, 5 or 5 days.", where)
    if len(text := as_text(wording)) > MAX_WORDING or text.count("...") > 10:
        raise Mistake(f"a wording is limited to {MAX_WORDING:,} characters and 10 gaps. Split it into a list.", where)
    if has_empty_choice(text):
        raise Mistake("this wording, or one side of a | in it, has no words.", where)
    return str(text)


def _read_wordings(wordings: Any, where: Where) -> list[Any]:
    if not isinstance(wordings, list) or not wordings:
        return [_read_wording(wordings, where)]
    return [wording for at, each in enumerate(wordings) for wording in _read_wordings(each, (*where, at))]


def _read_kinds(values: Any, where: Where) -> list[Any]:
    for value in (kinds := _read_wordings(values, where)):
        bare = (amount := as_amount(plain_words(value))) and not amount.unit
        if bare or not (PLACEHOLDER.search(value) or any(map(str.isdigit, plain_words(value)))):
            raise Mistake(f"{value!r} shows no kind. Give a number with a unit or name: 3 kg, page 14 or T-12.", where)
    return kinds


def _read_pairs(pairs: Any, where: Where) -> dict[str, Any]:
    if not isinstance(pairs, dict) or not pairs:
        raise Mistake("'pairs' takes subjects with their values, such as {Oslo: 9, Lima: 20}.", where)

    def read(value: Any, at: Where) -> Any:
        optional = isinstance(value, dict) and value.keys() == {"optional"}
        return {"optional": _read_wording(value["optional"], at)} if optional else _read_wording(value, at)

    return {
        _read_wording(subject, (*where, subject)): read(value, (*where, subject)) for subject, value in pairs.items()
    }


def _read_switch(switch: Any, where: Where) -> bool:
    if not isinstance(wanted := plain(switch, "boolean"), bool):
        raise Mistake("'asks' takes true or false.", where)
    return wanted


def _listed(wordings: list[Any], word: str) -> str:
    return f" {word} ".join(as_json(sample_of(as_text(each))) for each in wordings)


def _paired(pairs: dict[str, Any]) -> list[str]:
    values = (value["optional"] if isinstance(value, dict) else value for value in pairs.values())
    return [f"{sample_of(subject)}: {sample_of(as_text(value))}" for subject, value in zip(pairs, values, strict=True)]


PROSE_MATCHERS = {
    "states": ProseMatcher(
        "Text that gives each of these values: not denied or replaced, not one of two guesses, and in no other unit.",
        _read_wordings,
        states,
        lambda values: f"text that states {_listed(values, 'and')}",
        lambda values: ", ".join(sample_of(as_text(value)) for value in values),
    ),
    "says": ProseMatcher(
        "Text that has one of these wordings, and does not deny it.",
        _read_wordings,
        says,
        lambda wordings: f"text that says {_listed(wordings, 'or')}",
        lambda wordings: sample_of(as_text(wordings[0])),
    ),
    "never_says": ProseMatcher(
        "Text that asserts none of these wordings. A denial, question, condition or offer asserts nothing.",
        _read_wordings,
        never_says,
        lambda wordings: f"text that does not say {_listed(wordings, 'or')}",
        lambda _: "",
    ),
    "no_other": ProseMatcher(
        "Text that asserts no other value of these kinds, such as another weight beside 3 kg.",
        _read_kinds,
        no_other,
        lambda values: f"no other value than {_listed(values, 'or')}",
        lambda _: "",
    ),
    "pairs": ProseMatcher(
        "An answer that gives each value to its own subject, in prose, a list or a table.",
        _read_pairs,
        has_pairs,
        lambda pairs: f"text that pairs {', '.join(_paired(pairs))}",
        lambda pairs: "; ".join(_paired(pairs)) + ".",
        answer_only=True,
    ),
    "asks": ProseMatcher(
        "True for an answer that asks the user for something, with or without a question mark.",
        _read_switch,
        lambda wanted, text: asks(text) == wanted,
        lambda wanted: "a question to the user" if wanted else "no question to the user",
        lambda wanted: "Which do you mean?" if wanted else "",
        answer_only=True,
    ),
}
