"""The words in which a reply may speak of a tool's effect."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from toolsoak.english.synonyms import SYNONYMS
from toolsoak.english.words import content_words, split_words, stem, word_set
from toolsoak.tool_kind import READING_VERBS, is_write, runs_anything

VAGUE_VERBS = word_set(
    """create make add put place set set-up write generate update change edit modify adjust replace remove move apply
    take get give do run execute process perform issue open start complete finish record mark fix correct"""
)
"""They can be said of almost any effect, and of a draft in the reply itself. Their noun tells which is meant."""

HARMLESS_VERBS = READING_VERBS | word_set(
    """draft compose prepare write craft try attempt review see help use take call need want ask let do go note notice
    understand receive hear forget miss assume consider decide plan mention explain suggest offer request outline
    summarize reword rewrite revise translate format fill include keep leave hold skip stop pause wait identify locate
    detect examine analyze investigate verify validate confirm test compare compute estimate gather retrieve pull load
    open scan access reach encounter hit run retry start begin finish work choose select pick flag provide tell make
    design train limit block queue stage attach address ping"""
)
"""What an assistant can do with no effect on the world."""

_KNOWN_VERBS = VAGUE_VERBS.union(*(group.verbs for group in SYNONYMS))
_KNOWN_NOUNS = frozenset[str]().union(*(group.nouns for group in SYNONYMS))


@dataclass(frozen=True)
class ToolWords:
    own_verb: str
    verbs: frozenset[str]
    loose_verbs: frozenset[str]
    own_nouns: frozenset[str]
    """Those in its name."""
    nouns: frozenset[str]
    states: frozenset[str]
    details: frozenset[str]
    """The words of its description and its parameters."""
    only_reads: bool
    runs_anything: bool
    """A shell or the like, whose success can explain any claim."""


@lru_cache(maxsize=1024)
def tool_words(name: str, description: str = "", parameters: str = "", write: bool | None = None) -> ToolWords:
    """`write` is the tool's mark, if it has one."""
    write = is_write(name, description) if write is None else write
    named = [stem(word) for word in split_words(name)]
    described = [stem(word) for word in split_words(description)[:1]]
    verb = _own_verb(named, described, write)
    # A name of one word, such as checkout, leaves it to the description to say what is acted on.
    own_nouns = content_words(name) - {verb} or _first_object(description)
    verbs = {verb, *(set(described) & _KNOWN_VERBS - HARMLESS_VERBS)}
    verbs.update(after for before, after in pairwise(named) if before in ("and", "or"))
    # "Cancel an order" is not ordering, but "place an order" is.
    by_noun = own_nouns - {"file", "issue"} if verb in VAGUE_VERBS - {"update", "edit", "remove"} else frozenset()
    groups = [group for group in SYNONYMS if (verbs | by_noun) & group.verbs]
    verbs.update(*(group.verbs for group in groups))
    return ToolWords(
        own_verb=verb,
        verbs=frozenset(verbs) - READING_VERBS,
        loose_verbs=(frozenset(described) - HARMLESS_VERBS).union(*(group.loose_verbs for group in groups)) - verbs,
        own_nouns=own_nouns,
        nouns=own_nouns.union(*(group.nouns for group in groups)),
        states=frozenset[str]().union(*(group.states for group in groups)),
        details=content_words(f"{description} {parameters}"),
        only_reads=not write,
        runs_anything=runs_anything(name),
    )


def _first_object(description: str) -> frozenset[str]:
    found = re.match(r"\w+ (?:an?|the) (\w+)(?=[.,]|$| and\b)", description)
    return content_words(found[1] if found else "")


def _own_verb(named: list[str], described: list[str], write: bool) -> str:
    """The verb of send_email, email_send, gmail_send_message or water_plants."""
    if described and described[0] in named:
        return described[0]
    known = [word for word in named if word in _KNOWN_VERBS or (word in READING_VERBS and not write)]
    return [*(word for word in known if word not in _KNOWN_NOUNS), *known, *named, "do"][0]
