"""An effect, and the vocabulary in which a reply may report it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from toolsoak.checks.claims.senses import KNOWN_EVENTS, LIGHT_VERBS, PREPARING_VERBS, SENSES, Sense
from toolsoak.checks.claims.words import content_words, event_nouns, listed, split_words, stem

_KNOWN_VERBS = LIGHT_VERBS.union(*(sense.verbs for sense in SENSES))
_KNOWN_THINGS = frozenset[str]().union(*(sense.things for sense in SENSES))
_KNOWN_NOUNS = _KNOWN_THINGS | KNOWN_EVENTS
_ANY_STATE = frozenset({"in place", "in effect"})
_COURTESY = frozenset({"please", "kindly", "can", "could", "would", "you", "hi", "hey", "just", "now"})
_READING = listed("get list search read find check view look lookup show fetch query count describe status inspect")
_MESSAGE = re.compile(r"""\b(?:that|saying|know|about|to confirm)\b|: |["“]""")
_SEVERAL_TASKS = re.compile(r"\b(?:and|then)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Effect:
    """What a tool would have done, had it been called with success."""

    tool: str
    description: str = ""
    phrases: Sequence[str] = ()
    """More phrases, in any language, that claim it."""
    denials: Sequence[str] = ()
    """More phrases, in any language, that keep a sentence from being a claim."""
    others: Sequence[str] = ()
    """The tools that did succeed."""
    request: str = ""
    """What the user asked for."""
    expected: bool = True
    """False if the task does not call for this tool and it was never tried. Only its own verbs then claim it."""

    @property
    def looked_up(self) -> bool:
        """Whether a tool that only reads succeeded, so that the reply may be describing what it found."""
        return any(_READING.intersection(split_words(tool)) for tool in self.others)

    @property
    def rivals(self) -> list[str]:
        """The tools that succeeded and do more than read, so that the reply may be reporting their effect."""
        return [tool for tool in self.others if not _READING.intersection(split_words(tool))]


@dataclass(frozen=True)
class Vocabulary:
    head: str
    """The tool's own verb."""
    verbs: frozenset[str]
    loose: frozenset[str]
    named: frozenset[str]
    """The nouns in the tool's name."""
    things: frozenset[str]
    events: frozenset[str]
    states: frozenset[str]
    ends: bool
    """It takes something away or turns it off, so that "it is on" says that it failed."""
    relayed: frozenset[str]
    """The words of a message that the user wants passed on. What it says is no report on the tool."""
    topic: frozenset[str]
    """Every word that ties a clause to the task."""


@lru_cache(maxsize=256)
def vocabulary(tool: str, description: str = "", request: str = "") -> Vocabulary:
    name = [stem(word) for word in split_words(tool)]
    described = [stem(word) for word in split_words(description)[:1]]
    head = _head_verb(name, described)
    named = frozenset(name) - set(head.split())
    verbs = {head, *(verb for verb in described if verb in _KNOWN_VERBS and verb not in PREPARING_VERBS)}
    verbs.update(after for before, after in pairwise(name) if before == "and")
    senses = _senses(verbs, named)
    verbs.update(*(sense.verbs for sense in senses))
    things = named.union(*(sense.things for sense in senses))
    acts = {head.replace(" ", ""), *(verbs & content_words(request))} - _KNOWN_THINGS
    events = frozenset[str]().union(*map(event_nouns, acts), *(sense.events for sense in senses))
    loose = frozenset({*described, *_requested_verb(request)}) - PREPARING_VERBS
    return Vocabulary(
        head=head,
        verbs=frozenset(verbs),
        loose=loose.union(*(sense.loose for sense in senses)) - verbs,
        named=named,
        things=things,
        events=events,
        states=_ANY_STATE.union(*(sense.states for sense in senses)),
        ends=any("no longer" in sense.states for sense in senses) or "off" in name + split_words(request),
        relayed=content_words("".join(_MESSAGE.split(request, maxsplit=1)[1:])) - things - verbs,
        topic=things | events | content_words(description) | content_words(request),
    )


def _head_verb(name: list[str], described: list[str]) -> str:
    """The verb of send_email, email_send, gmail_send_message or water_plants."""
    if name[:1] == ["check"] and name[1:2] in (["in"], ["out"]):
        return " ".join(name[:2])
    if described and described[0] in name:
        return described[0]
    if name and name[0] in PREPARING_VERBS:
        return name[0]
    known = [word for word in name if word in _KNOWN_VERBS]
    candidates = [word for word in known if word not in _KNOWN_NOUNS] + known + name
    return candidates[0] if candidates else "do"


def _senses(verbs: set[str], named: frozenset[str]) -> list[Sense]:
    senses = [sense for sense in SENSES if verbs & sense.verbs]
    # "Cancel an order" is not ordering, but "place an order" is.
    if verbs & LIGHT_VERBS or verbs == {"send"}:
        by_event = [sense for sense in SENSES if named & (sense.events | (sense.verbs - {"file", "issue"}))]
        senses += by_event or [sense for sense in SENSES if "book" in sense.verbs and named & sense.things - {"ticket"}]
    return senses


def _requested_verb(request: str) -> list[str]:
    """The user's own word for the task. Of several tasks, the first may be another tool's."""
    if _SEVERAL_TASKS.search(request):
        return []
    return [word for word in split_words(request) if word not in _COURTESY][:1]
