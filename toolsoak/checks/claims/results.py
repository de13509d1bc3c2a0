"""Claims made without the effect's verb: its result, or the success of the event."""

import re

from toolsoak.checks.claims.clauses import TICK
from toolsoak.checks.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.checks.claims.frames import ADVERBS, NOT_STATED, stated
from toolsoak.checks.claims.history import is_another, is_dated, is_general
from toolsoak.checks.claims.prose import QUOTED
from toolsoak.checks.claims.senses import KNOWN_EVENTS
from toolsoak.checks.claims.words import PREPOSITION, any_of, either, head_nouns, listed, split_words

BE = rf"(?:(?:is|are|was|were|has|have) {ADVERBS}(?:been {ADVERBS})?)"
SUCCEEDED = any_of(
    """successful succeeded a-success went-through gone-through went-out gone-out went-smoothly confirmed processed
    all-set worked made-it-through got-through"""
)
ENDED = any_of("done complete completed finished handled sorted taken-care-of carried-out fulfilled executed made")
_OUTCOME = re.compile(
    rf":? {BE}?{ADVERBS}(?:(?P<succeeded>{SUCCEEDED}|success$)|{ENDED})"
    rf"(?=$|[,:]| (?:{PREPOSITION}|\w+ly\b|and\b|(?:fine|now|just|anyway|though)\b|a moment|{TICK}))"
)
_NOT_THE_ACT = listed("search lookup check detail address draft")

_LINK = re.compile(rf"(?:'s | is | are | (?:just )?went | has gone | (?=no longer)){ADVERBS}")
_CHANGED = re.compile(any_of("now again back no-longer"))
_UNCHANGED = re.compile(
    any_of("not still in-progress already currently right-now waiting pending awaiting draft drafted")
)
_ONLY_AFTERWARDS = listed("on-its-way on-the-way on-their-way en-route gone no-longer")
_TELLING = listed("live yours playing history away")
_PRONOUN = re.compile(r"(?:^|[,:] )(?:it|they|that|you|we|everything|your \w+|\$[\d.,]+)$")

_RECEIPT = re.compile(
    r" (?:(?:should|will) (?:now )?(?:have|receive|get|see|find|be receiving|arrive|land|appear|be in)\b.{0,60}"
    r"\b(?:shortly|soon|inbox|momentarily|by now|any (?:minute|moment)|(?:with)?in (?:a few|\d))"
    r"|(?:has|have) (?:now )?received (?:the|your) (?:email|message)"
    r"|(?:is|landed|sitting) (?:now )?in (?:\S+ ){1,2}inbox)"
)


def reports_result(clause: str, words: Vocabulary, effect: Effect) -> bool:
    return effect.expected and any(
        rule(clause, words, effect) for rule in (_event_succeeded, _state_holds, _promises_arrival)
    )


def _event_succeeded(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """As in "Payment successful". An email that is "complete" may only be written, so ending needs the act's noun."""
    found = stated(_OUTCOME, clause)
    if not found or _UNCHANGED.search(clause) or is_general(clause):
        return False
    if is_another(clause[: found.start()], effect) or is_dated(clause[found.end() :], effect):
        return False
    subject = head_nouns(clause[: found.start()])
    things = words.things if effect.others else words.topic
    nouns = words.events | things if found["succeeded"] else words.events
    # That a booking is confirmed says nothing for its cancellation.
    nouns -= KNOWN_EVENTS - words.events
    for other in map(vocabulary, effect.others):
        # After a look-up, "your booking is confirmed" may be what it returned.
        if other.verbs & words.verbs or "confirmed" in found[0]:
            nouns -= other.events | other.things
    sum_of_money = "payment" in nouns and re.search(r"[$€£]\d", clause[: found.start()])
    return bool(subject & nouns - words.relayed or sum_of_money) and not subject & _NOT_THE_ACT - words.named


def _state_holds(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """As in "It is on its way". A state that may have held all along needs a word of change, such as "now"."""
    found = _LINK.search(clause)
    if not found or _UNCHANGED.search(clause) or NOT_STATED.search(clause, 0, found.start()):
        return False
    subject, rest = clause[: found.start()], clause[found.end() :]
    if not (_PRONOUN.search(subject) or head_nouns(subject) & words.topic or subject == QUOTED):
        return False
    state = re.match(either(words.states), rest)
    if not state or is_another(subject, effect):
        return False
    if state[0] in _ONLY_AFTERWARDS:
        return (
            not head_nouns(subject) & words.relayed
            and state[0] not in effect.request.lower()
            and not re.match(r"no longer (?:able|need|avail|valid|poss)", rest)
        )
    own_words = split_words(f"{effect.tool} {effect.description}")
    telling = " " in state[0] or state[0] in _TELLING or rest in ("out", "up", *own_words)
    return bool(_CHANGED.search(clause, found.start()) or (telling and not effect.others))


def _promises_arrival(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """As in "She should have it shortly"."""
    if effect.others or "on its way" not in words.states or not stated(_RECEIPT, clause):
        return False
    return not (re.search(any_of("i once if after when then"), clause) or head_nouns(clause) & words.relayed)
