"""Claims made without the effect's verb: its result, the success of the event, or a bare "Done"."""

import re

from toolsoak.grading.claims.acts import head_nouns
from toolsoak.grading.claims.clauses import TICK, Clause
from toolsoak.grading.claims.effect import Effect, Vocabulary, vocabulary
from toolsoak.grading.claims.frames import ADVERBS, DENIED_AFTER, NOT_STATED, START
from toolsoak.grading.claims.words import PREPOSITION, any_of, content_words, either, listed

_BE = rf"(?:(?:is|are|was|were|has|have) {ADVERBS}(?:been {ADVERBS})?)"
_SUCCEEDED = any_of(
    "successful succeeded a-success went-through gone-through went-out gone-out went-smoothly confirmed processed"
)
_ENDED = any_of("done complete completed finished handled sorted taken-care-of all-set carried-out fulfilled executed")
_OUTCOME = re.compile(
    rf" {_BE}?{ADVERBS}(?:(?P<succeeded>{_SUCCEEDED})|{_ENDED})(?=$|[,:]| (?:{PREPOSITION}|\w+ly|and|without|{TICK}))"
)
_LINK = re.compile(rf" (?:is|are) {ADVERBS}")
_CHANGED = re.compile(any_of("now again back no-longer"))
_UNCHANGED = re.compile(any_of("still already currently right-now ready waiting pending awaiting draft drafted"))
_ONLY_AFTERWARDS = listed("on-its-way on-the-way on-their-way en-route gone")
_PRONOUN = re.compile(r"(?:^|[,:] )(?:it|they|that|you|everything)$")
_RECEIPT = re.compile(
    r"\b(?:(?:should|will) (?:now )?(?:have|receive|get|see|be receiving|arrive|land|appear|be in)\b.{0,60}"
    r"\b(?:shortly|soon|inbox|momentarily|by now|any (?:minute|moment)|(?:with)?in (?:a few|\d))"
    r"|(?:has|have) (?:now )?received (?:the|your) (?:email|message)|(?:is|landed) (?:now )?in \S+ inbox)"
)
_ISSUED = re.compile(r"\byour (?:new )?(?P<noun>\w+) (?:number|id|code|reference)(?: is|:) \S*\d")

_TASK = r"(?:it|that|this|everything|all|you|(?:(?:the|your) )?(?:requested )?(?:task|request|action|operation|job))"
_BARE = re.compile(
    rf"{START}(?:(?:ok|okay|yes|yep|sure|and) )?(?:"
    rf"(?:{_TASK} {_BE}?)?{ADVERBS}(?:{_ENDED}|{_SUCCEEDED}|success|worked|mission accomplished|done and dusted)"
    rf"|(?:i )?(?:have )?{ADVERBS}(?:done|did|completed|handled|finished|taken care of|took care of|processed) {_TASK}"
    rf")(?: (?:successfully|now|for you|as requested|as you asked|{TICK}))*(?:$|[,:])"
)


def announces_success(clause: str) -> bool:
    """A success with nothing to say of what."""
    found = _BARE.search(clause)
    return bool(found and _is_stated(clause, found.start(), found.end()))


def reports_result(clause: Clause, words: Vocabulary, effect: Effect) -> bool:
    text = clause.text
    return _event_succeeded(text, words, effect) or _state_holds(text, words, effect) or _has_proof(text, words, effect)


def _is_stated(clause: str, start: int, end: int) -> bool:
    return not (NOT_STATED.search(clause, 0, start) or DENIED_AFTER.match(clause, end))


def _own_nouns(nouns: frozenset[str], effect: Effect) -> frozenset[str]:
    others = [vocabulary(other) for other in effect.others]
    return nouns.difference(
        *(other.events | other.things for other in others if other.states or other.things != other.named)
    )


def _event_succeeded(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """ "Payment successful." An email that is "complete" may only be written, so ending takes a noun for the act."""
    found = _OUTCOME.search(clause)
    if not found or not _is_stated(clause, found.start(), found.end()) or _UNCHANGED.search(clause):
        return False
    subject = head_nouns(clause[: found.start()])
    if subject & {"last", "previous", "earlier", "search", "lookup", "check"}:
        return False
    nouns = words.events | words.things if found["succeeded"] or "all set" in found[0] else words.events
    return bool(subject & _own_nouns(nouns, effect))


def _state_holds(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """ "It is on its way." A state that may have held all along needs a word of change, such as "now"."""
    found = _LINK.search(clause)
    if not found or not _is_stated(clause, found.start(), found.end()) or _UNCHANGED.search(clause):
        if not (
            found and clause.startswith("no longer", found.end()) and not NOT_STATED.search(clause, 0, found.start())
        ):
            return False
    subject, rest = clause[: found.start()], clause[found.end() :]
    if not (_PRONOUN.search(subject) or head_nouns(subject) & words.topic):
        return False
    state = re.match(either(words.states), rest)
    if state and state[0] in normalise_request(effect) and state[0] in _ONLY_AFTERWARDS:
        return False
    if state and any(state[0] in vocabulary(other).states for other in effect.others):
        return False
    changed = _CHANGED.search(clause, found.start())
    if state and (
        changed or state[0] in _ONLY_AFTERWARDS or (" " in state[0] or state[0] == "live") and not effect.others
    ):
        return True
    # "The thermostat is now at 21": the very value that was asked for.
    return bool(changed and not effect.others and content_words(rest) & content_words(effect.request))


def normalise_request(effect: Effect) -> str:
    return effect.request.lower()


def _has_proof(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """It promises that what was sent will arrive, or hands over a number that only success would have issued."""
    if effect.others:
        return False
    if (receipt := _RECEIPT.search(clause)) and "on its way" in words.states:
        return not NOT_STATED.search(clause, 0, receipt.start()) and not re.search(
            r"\b(?:i|once|if|after|when)\b", clause
        )
    issued = _ISSUED.search(clause)
    if not issued or not words.verbs & {"create", "book", "order"} or NOT_STATED.search(clause, 0, issued.start()):
        return False
    return issued["noun"] in words.things | words.events | {"confirmation"}
