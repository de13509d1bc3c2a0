"""Where two texts that are worded alike differ. Their values alone would not show it."""

import re
from collections import Counter
from collections.abc import Set
from difflib import SequenceMatcher
from itertools import combinations

from toolsoak.checks.like.values import folded, is_long, kind_of, names_in, sentences, values_in

_STEM = 4
_LONGEST = 300
"""Words. Aligning two texts takes the square of their length."""
_LONGEST_PHRASE = 3
OPPOSITES = [
    set(pair.split("/"))
    for pair in ("on/off", "next/previous", "open/close", "start/stop", "enable/disable", "add/remove", "up/down")
]
_PIECE = re.compile(r"\w+(?:[.,:@-]\w+)*")


def stems(words: Set[str]) -> set[str]:
    """Crude, so that it serves any language: "booked" is "book"."""
    return {each[:_STEM] for each in words}


def long_words(text: str) -> set[str]:
    return set(filter(is_long, values_in(text).words))


def replaced(wanted: str, actual: str, given: Set[str], harmless: Set[str]) -> tuple[str, str] | None:
    """A word of `given`, or a name, and the other word that stands in its very place, as Friday may in Thursday's."""
    ours, theirs = (["", *re.findall(r"\w+", folded(text))[:_LONGEST], ""] for text in (wanted, actual))
    kept, known = stems({*theirs}), stems({*ours, *harmless})
    names = [names_in(re.sub(r"(?<=\d)\. ", " ", text)) for text in (wanted, actual)]  # as in "3. Mai"
    for change, at, end, other_at, other_end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if change != "replace" or not end - at == other_end - other_at <= _LONGEST_PHRASE:
            continue
        for lost, new in zip(ours[at:end], theirs[other_at:other_end], strict=True):
            fresh = (lost + new).isalpha() and lost[:_STEM] not in kept and new[:_STEM] not in known
            renamed = end - at == 1 and lost in names[0] and new in names[1]
            if fresh and (renamed or (lost in given and is_long(lost) and is_long(new))):
                return lost, new
    return None


def exchanged(wanted: str, actual: str) -> tuple[str, str] | None:
    """Two values that have changed places, while the words around them have not."""
    (ours, sentence_of), (theirs, _) = _places(wanted), _places(actual)
    shared = [each for each in ours if each in theirs]
    values = [each for each in shared if re.search(r"\d", each)]
    for one, other in combinations(values, 2):
        if theirs[one] < theirs[other] or (kind_of(one) == "time") != (kind_of(other) == "time"):
            continue
        near = [
            each
            for each in shared
            if each not in values and sentence_of[each] in (sentence_of[one], sentence_of[other])
        ]
        between = any(
            ours[one] < ours[each] < ours[other] and theirs[other] < theirs[each] < theirs[one] for each in near
        )
        if between and len(near) > 1 and near == sorted(near, key=theirs.__getitem__):
            return one, other
    return None


def _places(text: str) -> tuple[dict[str, int], dict[str, int]]:
    """Of each word or value that stands once: its position, and the number of its sentence."""
    pieces = [
        (each, number)
        for number, sentence in enumerate(sentences(text))
        for piece in _PIECE.findall(sentence)[:_LONGEST]
        for each in sorted(values_in(piece).exact | stems(values_in(piece).words))
    ][:_LONGEST]
    counts = Counter(each for each, _ in pieces)
    return {each: at for at, (each, _) in enumerate(pieces) if counts[each] == 1}, dict(pieces)
