"""The words of `review`, for the terminal and the dashboard."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from toolsoak.outcome import Outcome
from toolsoak.report.checked_passes import CheckedPasses
from toolsoak.review.agenda import Item
from toolsoak.review.save import Saved
from toolsoak.text import listed, percent, plural, shortened

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether the other text lacks it."""

_WORD = r"-?\w+(?:[.,:]\d+)*"
_LONGEST = 6000


def mark_difference(reference: str, actual: str) -> tuple[Marked, Marked]:
    """By words. Case and punctuation are marked only where nothing else differs."""
    texts = [shortened(text, _LONGEST) for text in (reference, actual)]
    if not all(texts):
        return [(texts[0], False)], [(texts[1], False)]
    for pattern, spelling in ((_WORD, str.casefold), (rf"{_WORD}|\S", str)):
        tokens = [list(re.finditer(pattern, text)) for text in texts]
        old, new = ([spelling(token[0]) for token in each] for each in tokens)
        if changes := [spans for kind, *spans in SequenceMatcher(None, old, new).get_opcodes() if kind != "equal"]:
            break
    left, right = (
        list(_pieces(texts[side], [tokens[side][slice(*spans[2 * side : 2 * side + 2])] for spans in changes]))
        for side in (0, 1)
    )
    return left, right


def _pieces(text: str, changes: list[list[re.Match[str]]]) -> Iterator[tuple[str, bool]]:
    done = 0
    for tokens in filter(None, changes):
        yield text[done : tokens[0].start()], False
        yield text[tokens[0].start() : (done := tokens[-1].end())], True
    yield text[done:], False


def describe_stakes(item: Item) -> str:
    count = len(item.trial_ids)
    if item.about_test:
        return f"No model passes {listed(item.scenarios)}: {listed(item.models)} failed all {count:,} trials."
    hang = f"{plural(count, 'trial')} {'hangs' if count == 1 else 'hang'} on it"
    return f"{hang}: {listed(item.models)} on {listed(item.scenarios, 2)}."


def choices(item: Item) -> dict[str, str]:
    """What each answer means here."""
    if item.about_test:
        return {"right": "The test is right", "wrong": "The test is wrong: set it aside"}
    return {"right": "Yes, right", "wrong": "No, wrong"}


def describe_changes(changed: Mapping[int, Outcome]) -> str:
    counts = Counter(changed.values()).most_common()
    now = ", ".join(f"{plural(count, 'trial')} {'is' if count == 1 else 'are'} now {to}" for to, count in counts)
    return f"{now}." if now else "No outcome changed."


def describe_checked(checked: CheckedPasses) -> str:
    name = checked.model if checked.variant == "baseline" else f"{checked.model} with {checked.variant}"
    passes = "1 random pass" if checked.drawn == 1 else f"{checked.drawn:,} random passes"
    unchecked = checked.drawn - checked.confirmed - checked.wrong
    if unchecked == checked.drawn:
        return f"Nobody has checked the {passes} of {name} yet."
    rest = [f"{count:,} {what}" for count, what in ((checked.wrong, "wrong"), (unchecked, "not checked yet")) if count]
    return (
        f"A person confirmed {checked.confirmed:,} of {passes} of {name}{f' ({listed(rest)})' if rest else ''}, "
        f"so at least {percent(math.floor(100 * checked.low) / 100)} of its passes are right, with 95% confidence."
    )


def describe_agreement(agreement: Mapping[str, tuple[int, int]]) -> list[str]:
    return [
        f"The judge {judge} agrees with {same:,} of your {plural(both, 'answer')} ({percent(same / both)})."
        for judge, (same, both) in agreement.items()
    ]


def describe_saved(saved: Saved) -> str:
    left_out = (f"Not saved for {listed(names)}: {why}." for why, names in saved.left_out.items())
    return "\n".join([f"Added {plural(saved.runs, 'run')} to {plural(len(saved.files), 'file')}.", *left_out])
