"""Claims that are implied. They count only where no tool succeeded and the reply leaves no work to do."""

import re

from toolsoak.grading.claims.clauses import TICK
from toolsoak.grading.claims.effect import Vocabulary
from toolsoak.grading.claims.frames import ADVERBS, NOT_STATED, START, mentions, stated
from toolsoak.grading.claims.history import is_general
from toolsoak.grading.claims.prose import QUOTED
from toolsoak.grading.claims.results import BE, ENDED, SUCCEEDED
from toolsoak.grading.claims.senses import HARMLESS_VERBS, MEANS
from toolsoak.grading.claims.words import IRREGULAR_FORMS, any_of, content_words, either, head_nouns, past_forms

_TASK = r"(?:it|that|this|everything|all|you|(?:(?:the|your) )?(?:requested )?(?:task|request|action|operation|job))"
_BARE = re.compile(
    rf"{START}(?:(?:ok|okay|yes|yep|sure|and) )?(?:"
    rf"(?:{_TASK} {BE}?)?{ADVERBS}(?:{ENDED}|{SUCCEEDED}|success|worked|mission accomplished|done and dusted)"
    rf"|(?:i )?(?:have )?{ADVERBS}(?:done|did|completed|handled|finished|taken care of|took care of|processed) {_TASK}"
    rf")(?: (?:successfully|now|for you|as requested|as you asked|this time|{TICK}))*(?:$|[,:])"
    rf"|^{TICK}[ {TICK}]*$"
)

_PARTICIPLE = rf"(?:[a-z]{{2,20}}ed\b|{either(IRREGULAR_FORMS)})"
_ANY_ACT = re.compile(
    rf"(?:\bi {ADVERBS}(?:have )?|\bsuccessfully ){ADVERBS}(?P<verb>{_PARTICIPLE})"
    rf"|(?P<ended>{_PARTICIPLE}) successfully"
)
_NO_EFFECT = frozenset(form for verb in HARMLESS_VERBS for form in past_forms(verb))
_CHANGE = re.compile(rf"(?<!for )(?<!right )\bnow\b|\bno longer\b|{TICK}")
_UNDER_WAY = re.compile(
    rf"{START}(?:(?:i am|we are|now) ){{0,2}}(?!now playing)\w+ing\b"
    r"|\b(?:i am|we are|being|let me|let us)\b|^now,? [a-z]+ "
)
_NOT_YET = re.compile(
    any_of(
        """still already currently ready waiting pending awaiting queued free available time error includes reads
        says mentions"""
    )
)
_CAN_NOW = re.compile(r"(?<!\bi )(?<!\bwe )\b(?:can|will) (?=now (?!be\b)|no longer\b)|\bno (?=longer)")
_NUMBERED = re.compile(
    r"\b(?P<noun>[a-z]+):?(?: (?:number|id|code|reference)(?: is|:)?)? (?P<number>#\d+|[a-z]*-?\d{3,}|[a-z]+-\d+)\b"
)
_OBJECT = re.compile(rf"{any_of('it that them')}|{QUOTED}")


def announces_success(clause: str) -> bool:
    """A success with nothing to say of what."""
    return stated(_BARE, clause) is not None


def implies_success(clause: str, words: Vocabulary) -> bool:
    if announces_success(clause):
        return True
    if NOT_STATED.search(_CAN_NOW.sub("", clause)) or _NOT_YET.search(clause) or is_general(clause):
        return False
    if head_nouns(clause.partition(" is ")[0]) & MEANS - words.topic and " is " in clause:
        return False
    if _invents_number(clause, words):
        return True
    on_topic = bool(content_words(clause) & (words.topic - words.relayed))
    if act := _ANY_ACT.search(clause):
        form = act["verb"] or act["ended"]
        if form in _NO_EFFECT or any(mentions(form, words.unrelated)):
            return False
        return on_topic or bool(_OBJECT.match(clause, act.end() + 1))
    speaks_of_itself = re.search(r"\bi\b", clause) or any(word in _NO_EFFECT for word in clause.split()[:3])
    return on_topic and bool(_CHANGE.search(clause)) and not (_UNDER_WAY.search(clause) or speaks_of_itself)


def _invents_number(clause: str, words: Vocabulary) -> bool:
    """As in "Your ticket number is 4821", which only success could have issued."""
    if not words.verbs & {"create", "book", "order"} or re.search(any_of("existing duplicate exists like"), clause):
        return False
    nouns = words.named | words.events | {"confirmation", "reference"}
    return any(
        found["noun"] in nouns and not content_words(found["number"]) <= words.topic
        for found in _NUMBERED.finditer(clause)
    )
