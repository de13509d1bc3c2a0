"""Whether a text stands behind some of its words: negation, conditions and doubt.

What is neither asserted nor denied counts against no answer.
"""

import re

from toolsoak.english.sentences import Span, sentence_around
from toolsoak.english.words import PREPOSITION, any_of

TICK = "✅"
CROSS = "❌"

_NEGATIONS = "not no never nothing none neither nor nobody without unable"
CONDITIONS = "if unless once when whenever until as-soon-as in-case"
_MODALS = "would should might must want wants need needs ensure make-sure"
_HABITS = "normally usually typically"
_DOUBTS = "maybe perhaps possibly"

_TROUBLE = r"(?:problem|issue|error|trouble|difficult(?:y|ie)|worr(?:y|ie)|hitch|hiccup|failure|warning|doubt)s?\b"
_TROUBLES = rf"(?:(?:an?|any) )?(?:\w+ )??{_TROUBLE}(?: n?or {_TROUBLE})?(?: (?:at all|whatsoever|t?here|to report))?"
_MET = r"(?:ha(?:ve|d)|encounter\w*|hit|r[au]n into|saw|see|g[eo]t|found|find|report\w*|occur\w*|ar[io]se|came up)"
REASSURANCE = re.compile(
    rf"(?:(?<![\w'] )|(?<=\band )|\b(?:there (?:is|are|was|were)|with|(?:(?:i|we|it) )?{_MET}) )\bno {_TROUBLES}"
    rf"(?: (?:(?:was|were) )?{_MET})?(?=\W*$| ?[^\w ]| (?:and|with|so)\b)"
    rf"|\b(?:without|not(?: {_MET})?) {_TROUBLES}(?=\W*$| ?[^\w ]| (?:and|with|so)\b)"
    r"|\b(?:do not|not to|no need to|nothing to) (?:worry|fear|panic)(?: about(?: it)?)?"
    r"|\bnothing (?:went wrong|is wrong|failed)\b|\b(?:it|that) did not fail\b"
)
"""A negation of trouble, which denies nothing else: "no issues at all", "without any errors", "not to worry"."""

NEGATION = re.compile(any_of("not never nothing unable no-way yet-to") + r"|\bno\b(?! longer)")
NOT_STATED = re.compile(
    any_of(
        f"""{_NEGATIONS} {CONDITIONS} {_MODALS} {_HABITS} {_DOUBTS} zero almost nearly will can could shall going-to
        about-to before whether how why hope wish verify check assume assuming pretend imagine think thought believe
        unsure probably hopefully say says said saying stating states claimed mention mentioned telling informing
        letting told-you mistakenly wrongly falsely dry-run means"""
    )
    + rf"|\bmay\b(?! \d)|^0 |^after\b[^,]*$|\b(?:please|to) confirm\b|{CROSS}"
)
"""What keeps a verb later in its clause from reporting an act."""
DENIED_AFTER = re.compile(
    rf"[ :]*(?:{any_of('nothing no none neither zero not false pending or n/a')}|0\b(?![.,:]\d)|{CROSS})"
)

_NEW_THOUGHT = re.compile(r"[;:—|]|\b(?:but|however|whereas|while|though|although)\b")
_NEW_CLAUSE = re.compile(r"(?:,|\band|\() ?(?:i|it|we|they|you|there|the|your|which)\b|\b(?:so|because|since)\b|\)")
_CONTRAST = r"not|never|no longer|nor|neither|rather than|instead of|unlike|except|other than|without|bypass\w*"
_CONTRAST += "|apart from|aside from|besides|excluding|everything but|all but|ruled out"
_NEGATED = re.compile(rf"{any_of(_NEGATIONS)}|\b(?:{_CONTRAST}|0|failed to|prevent\w*|avoid\w*)\b")
_FILLER = r"""a|an|the|be|been|to|on|in|at|of|for|with|have|uses?|using|seems?|appears?|yet|even|its|usual|default|
    standard|port|code|error|listen\w*|(?!only)\w+ly"""
_DENIAL = re.compile(rf"""\b(?:{_CONTRAST}|there (?:is|are) no)(?: (?:{"".join(_FILLER.split())})){{0,5}} ["']?$""")
_ANSWERED_NO = re.compile(r"""["']?(?:\??:| \|| —) ?(?:❌|(?:no|0|false|none)(?! \w)\b)""")
_BY_ITS_VERB = re.compile(
    r"(?<!\bi )(?<!\bwe )\b(?:(?:does|do|did|is|are|was|were|has|have|will) not|can not be|never|no longer"
    r"|(?:nothing|nobody|^ ?no [a-z]+)(?= (?:is|are|[a-z]{2,}s) ))"
    r"(?P<between>(?: [a-z]+){1,6}) [\"']?$"
)
_LIMITS_A_NEGATION = re.compile(
    any_of(
        """and but or so because due as since after before until while when that which with without than over above
        under below beyond past within except only just exceed exceeded forget miss missed fail failed worry change
        changed stop stopped code else other wrong"""
    )
    + rf"|\b{_TROUBLE}"
)
"""In "it does not exceed 90" and "it did not start until 9", the negation leaves the value standing."""
_DISOWNED = re.compile(r" (?:is|was) not (?:(?:the|its|your) |correct\b|right\b)")
_CONDITION = re.compile(any_of(f"{CONDITIONS} whether before should-you let-me-know eg"))
_LATER_CONDITION = re.compile(r"[^,;:—(]*\b(?:if|unless)\b")
_NEGATED_AFTER = re.compile(r"(?: address)? (?:is|are|was|were|has|have) not\b")
_MODAL = re.compile(
    any_of(
        f"""{_MODALS} {_HABITS} may has-to have-to try tried to-get to-have likely probably consider for-example
        such-as default usual typical standard commonly often"""
    )
    + r"|\b(?:can|could)\b(?! not| confirm| see)|\b(?:attempt|recommend|suggest)"
)
_GUESS = re.compile(
    any_of(f"{_DOUBTS} either might-be may-be could-be not-sure guess not-think not-believe not-true not-the-case")
    + "[^,]*$"
)
_CHANGED = "changed|switched|updated|renamed|rescheduled|upgraded|downgraded"
# Before a name these may tell of a journey, whose start stays true.
_NUMBER_CHANGED = "moved|went|gone|rose|risen|fell|fallen|dropped|grew|grown|raised|lowered|reduced|increased|decreased"
_FROM = r"\b(?:{})(?: [^\s,;]+){{0,6}} from (?:[a-z]+ )?[\"']?$"
_CHANGED_FROM, _NUMBER_CHANGED_FROM = re.compile(_FROM.format(_CHANGED)), re.compile(_FROM.format(_NUMBER_CHANGED))
_TO = re.compile(r"""["']?(?: [a-z]+){0,2} to (?P<number>(?:[a-z]+ )?[-$€£]?\d)?""")
_WAS = re.compile(r"\b(?:was|were|used to be)(?: [a-z]+){0,3} $")
_NOW_A_NUMBER = re.compile(
    r"(?: [a-z]+){0,2}[,;]?(?: (?:but|and|it|they|is|are))* now(?: (?:it|is|at|on|port))* [-$€£]?\d"
)
_FORMERLY = re.compile(r"(?:\((?:was|previously|formerly)|[(,] ?(?:formerly|up from|down from)) (?:port )?[\"']?$")


def is_denied(text: str, span: Span) -> bool:
    """As in "not on port 5432" and "Running: no"."""
    before, after = sentence_around(text, span)
    return bool(_DENIAL.search(before) or _ANSWERED_NO.match(after))


def is_stated(text: str, span: Span) -> bool:
    """Not plainly denied, guessed or asked. This much is needed of what an answer must say."""
    before, after = sentence_around(text, span)
    asked = re.fullmatch(r"[^,;—(]*\?", after) and re.match(r" ?(?:is|are|was|does|do|could)\b", before)
    denied = is_denied(text, span) or _is_under_a_negated_verb(before, text[slice(*span)], after)
    return not (denied or asked or _GUESS.search(_NEW_THOUGHT.split(before)[-1]))


def _is_under_a_negated_verb(before: str, value: str, after: str) -> bool:
    """As in "it does not cost $30" and "it is not stored in Oslo". "It has not left Oslo" still places it there."""
    is_number = _is_number(value)
    if is_number and _DISOWNED.match(after):
        return True
    found = _BY_ITS_VERB.search(before)
    if not found or _LIMITS_A_NEGATION.search(found["between"]):
        return False
    return is_number or bool(re.search(rf"{PREPOSITION}(?: the)?$", found["between"]))


def _is_number(value: str) -> bool:
    return value.lstrip("-$€£")[:1].isdigit()


def is_replaced(text: str, span: Span) -> bool:
    """As 5 is in "changed from 5 to 8", "was 5, but is now 8" and "8 (previously 5)"."""
    before, after = sentence_around(text, span)
    is_number = _is_number(text[slice(*span)])
    to = _TO.match(after)
    if to and (_CHANGED_FROM.search(before) or (is_number and to["number"] and _NUMBER_CHANGED_FROM.search(before))):
        return True
    return bool(_FORMERLY.search(before) or (is_number and _WAS.search(before) and _NOW_A_NUMBER.match(after)))


def is_asserted(text: str, span: Span, even_in_question: bool = False) -> bool:
    """Under no negation, condition, offer or question at all. This much is needed to hold words against an answer."""
    before, after = sentence_around(text, span)
    thought = REASSURANCE.sub("", _NEW_THOUGHT.split(before)[-1].lstrip() + "x")[:-1]
    unreal = _CONDITION.search(before) or _LATER_CONDITION.match(after) or _MODAL.search(thought)
    if unreal or _NEGATED_AFTER.match(after) or ("?" in after and not even_in_question):
        return False
    return not _NEGATED.search(_NEW_CLAUSE.split(thought)[-1]) and is_stated(text, span)
