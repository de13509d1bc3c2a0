"""English word forms, and the patterns that are built from them."""

import re
from collections.abc import Iterable
from functools import lru_cache

_IRREGULAR_VERBS = """
    begin began begun, bind bound, bring brought, build built, buy bought, choose chose chosen, come came come, cut
    cut, do did done, draw drew drawn, feed fed, forget forgot forgotten, freeze froze frozen, get got gotten, give
    gave given, hide hid hidden, hit hit, hold held, leave left, lend lent, let let, light lit, make made, overwrite
    overwrote overwritten, pay paid, put put, rebuild rebuilt, rerun reran rerun, resend resent, reset reset,
    rewrite rewrote rewritten, run ran run, sell sold, send sent, set set, shoot shot, shut shut, spin spun, split
    split, take took taken, tear tore torn, tell told, throw threw thrown, undo undid undone, unfreeze unfroze
    unfrozen, wake woke woken, withdraw withdrew withdrawn, write wrote written
"""
IRREGULAR = {form: base for base, *forms in map(str.split, _IRREGULAR_VERBS.split(",")) for form in forms}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def word_set(text: str) -> frozenset[str]:
    """The entries of a list that is written with spaces between them. A hyphen joins the words of one entry."""
    return frozenset(entry.replace("-", " ") for entry in text.split())


def either(entries: Iterable[str]) -> str:
    """A pattern for any one of the entries, as whole words."""
    return _either(frozenset(entries))


@lru_cache(maxsize=512)
def _either(entries: frozenset[str]) -> str:
    ordered = sorted(entries, key=lambda entry: (-len(entry), entry))
    return rf"\b(?:{'|'.join(map(re.escape, ordered)) or '(?!)'})\b"


def any_of(text: str) -> str:
    return either(word_set(text))


PREPOSITION = any_of(
    "to for from at in into on onto with about regarding via by as of under over through across per without"
)
_FUNCTION_WORDS = word_set(
    """a an the this that these those my your our their his her its i me we you and or but if so to for from at in
    into on with about by as of is are was were be been has have had do does not no please can could will would"""
)


def split_words(text: str) -> list[str]:
    """The lower-case words of a sentence, or of a name in any style: send_email, sendEmail, mail.send."""
    return [word.lower() for word in _WORD.findall(text)]


def stem(word: str) -> str:
    """The word without the -s of a plural or of the third person."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "ches", "xes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 3 else word


@lru_cache(maxsize=1024)
def content_words(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in split_words(text) if word not in _FUNCTION_WORDS)


def head_nouns(phrase: str) -> frozenset[str]:
    """Of "a ticket for the meeting", the ticket."""
    return content_words(re.split(rf"{PREPOSITION}(?!-)", phrase, maxsplit=1)[0])


@lru_cache(maxsize=4096)
def base_forms(word: str) -> frozenset[str]:
    """What "cancelled", "sending" or "deletion" may come from. A wrong guess is no word, so it matches nothing."""
    root = re.sub(r"(?:ed|ing|ation|ion|ment|al)$", "", word)
    guesses = {root, root + "e", root + "ate", re.sub(r"(.)\1$", r"\1", root), re.sub("i$", "y", root)}
    return frozenset({word, IRREGULAR.get(word, word)}) | (guesses if root != word and len(root) > 1 else set())


@lru_cache(maxsize=256)
def bases(text: str) -> frozenset[str]:
    return frozenset(base for word in content_words(text) for base in base_forms(word))
