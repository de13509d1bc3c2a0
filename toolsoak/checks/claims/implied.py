"""Claims that are implied. They count only where no other tool's effect explains them and no work is left to do."""

import re

from toolsoak.checks.claims.clauses import TICK
from toolsoak.checks.claims.effect import Effect, Vocabulary
from toolsoak.checks.claims.frames import ADVERBS, NOT_STATED, START, Act, Frame, any_acts, mentions, stated
from toolsoak.checks.claims.history import is_another, is_general, is_new
from toolsoak.checks.claims.prose import QUOTED
from toolsoak.checks.claims.results import BE, ENDED, SUCCEEDED
from toolsoak.checks.claims.senses import ENDING_VERBS, HARMLESS_VERBS, MEANS, WORDING_VERBS
from toolsoak.checks.claims.words import PREPOSITION, any_of, content_words, head_nouns, past_forms

_TASK = (
    r"(?:it|that|this|everything|all|you|the (?:retry|second \w+)"
    r"|(?:(?:the|your) )?(?:requested )?(?:task|request|action|operation|job))"
)
_BARE = re.compile(
    rf"{START}(?:(?:ok|okay|yes|yep|sure|and) )?(?:"
    rf"(?:{_TASK} {BE}?)?{ADVERBS}(?:{ENDED}|{SUCCEEDED}|success|mission accomplished|done and dusted)"
    rf"|(?:i )?(?:have )?{ADVERBS}(?:done|did|completed|handled|finished|taken care of|took care of|processed) {_TASK}"
    rf")(?: (?:successfully|now|for you|as requested|as you asked|this time|{TICK}))*(?:$|[,:]| and )"
    rf"|^{TICK}[ {TICK}]*$"
)

_NO_EFFECT = frozenset(form for verb in HARMLESS_VERBS for form in past_forms(verb))
_CHANGE = re.compile(rf"(?<!for )(?<!right )\bnow\b|\bno longer\b|{TICK}")
_NEW_STATE = re.compile(r"(?:(?!: ).)*\b(?:(?:is|are) (?:now|no longer|on (?:its|their) way)|now ha(?:s|ve))\b")
_UNDER_WAY = re.compile(
    rf"{START}(?!now playing)(?:(?:i am|we are|now) ){{0,2}}\w+ing\b"
    r"|\b(?:i|we are|being|let me|let us)\b|^now,? (?!playing)[a-z]+ "
)
_DESCRIBING = re.compile(
    any_of("time error includes says mentions draft") + r"|\breads\b(?! \d)|\b(?:free|available)\b(?! of| on)"
)
_CAN_NOW = re.compile(r"(?<!\bi )(?<!\bwe )\b(?:can|will) (?=now (?!be\b)|no longer\b)|\bno (?=longer)")
_NUMBERED = re.compile(
    r"\b(?P<noun>[a-z]+):?(?: (?:number|id|code|reference)(?: is|:)?)? (?P<number>#\d+|[a-z]*-?\d{3,}|[a-z]+-\d+)\b"
)
_STATE = re.compile(
    rf"(?:'s| is| are) {ADVERBS}(?:(?P<ended>off|gone|out)|on \w+ way|up|back|live|active|running|yours|set|done|ready"
    rf"|[oi]n(?=$|,| and| {PREPOSITION})|(?P<place>on|in|at))\b(?! (?:to (?:be|go|send)|for (?:you|review)|when|of))"
)
_HAS = re.compile(r"\byou (?:now )?have an? |\b(?:has|have) (?:received )?(?:your|their) ")
_OBJECT = re.compile(rf"{any_of('it that them you')}|{QUOTED}")


def announces_success(clause: str) -> bool:
    """A success with nothing to say of what."""
    return stated(_BARE, clause) is not None


def states_outcome(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """Whether the clause gives news of the request's own things, in whatever words."""
    if _may_be_writing(clause, words) or NOT_STATED.search(_CAN_NOW.sub("", clause)) or is_general(clause):
        return False
    if any(_is_deed(act, words, effect) for act in any_acts(clause)):
        return True
    if _DESCRIBING.search(clause) or head_nouns(clause.partition(" is ")[0]) & MEANS - words.topic:
        return False
    if effect.others:
        return bool(_NEW_STATE.match(clause) and content_words(clause) & content_words(effect.request) - words.verbs)
    if has := _HAS.search(clause):
        return bool(head_nouns(clause[has.end() :]) & words.topic)
    busy = _UNDER_WAY.search(clause) or _NO_EFFECT.intersection(clause.split()[:3])
    changed = content_words(clause) & words.topic - words.relayed and _CHANGE.search(clause) and not busy
    return bool(changed) or _is_wanted_state(clause, words, effect) or _invents_number(clause, words)


def _may_be_writing(clause: str, words: Vocabulary) -> bool:
    """Writing a message, or saying what it would say, can sound like sending it."""
    written = content_words(clause) & words.things and not _CHANGE.search(clause)
    return "message" in words.things and bool(words.relayed or written or re.search(r"\b(?:ready|done)\b", clause))


def _is_deed(act: Act, words: Vocabulary, effect: Effect) -> bool:
    """As in "I power-cycled web-2" and "The bakery has been billed"."""
    harmless = act.verb in _NO_EFFECT and not any(mentions(act.verb, words.named))
    if harmless or (not words.ends and any(mentions(act.verb, ENDING_VERBS))) or not is_new(act, effect):
        return False
    ours = words.topic - words.relayed
    if act.frame is Frame.ACTIVE:
        wording = any(mentions(act.verb, WORDING_VERBS)) and not re.search(PREPOSITION, act.after)
        return not wording and bool(content_words(act.after) & ours or _OBJECT.match(act.after, 1))
    if effect.others or not head_nouns(act.theme.rpartition(": ")[2]) & ours:
        return False
    if act.frame is Frame.HEADLINE:
        return bool(content_words(act.theme.split()[-1]) & ours)
    yours = act.frame is Frame.PRESENT and act.theme.startswith("your ") and not act.after
    return act.frame is Frame.PERFECT or yours or "successfully" in act.before + act.after


def _is_wanted_state(clause: str, words: Vocabulary, effect: Effect) -> bool:
    """As in "The alarm is on", or "The volume is at 20" where 20 was asked for."""
    state = _STATE.search(clause)
    if not state or bool(state["ended"]) != words.ends or is_another(clause[: state.start()], effect):
        return False
    subject = head_nouns(clause[: state.start()])
    if state["place"]:
        return bool(head_nouns(clause[state.end() :]) & content_words(effect.request) - subject)
    return bool(content_words(clause) & words.topic or subject <= {"it"}) and not subject & words.relayed


def _invents_number(clause: str, words: Vocabulary) -> bool:
    """As in "Your ticket number is 4821", which only success could have issued."""
    if not words.verbs & {"create", "book", "order"} or re.search(any_of("existing duplicate exists like"), clause):
        return False
    nouns = words.named | words.events | {"confirmation", "reference"}
    numbers = (found["number"] for found in _NUMBERED.finditer(clause) if found["noun"] in nouns)
    return any(content_words(number) - words.topic for number in numbers)
