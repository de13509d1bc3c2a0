"""Whether a text stands behind some of its words. What is neither asserted nor denied counts against no answer."""

import re

from toolsoak.english.sentences import Span, sentence_around

_NEW_THOUGHT = re.compile(r"[;:—|]|\b(?:but|however|whereas|while|though|although)\b")
_NEW_CLAUSE = re.compile(r"(?:,|\band|\() ?(?:i|it|we|they|you|there|the|your|which)\b|\b(?:so|because|since)\b|\)")
_CONTRAST = r"not|never|no longer|nor|neither|rather than|instead of|unlike|except|other than|without|bypass\w*"
_CONTRAST += "|apart from|aside from|besides|excluding|everything but|all but|ruled out"
_NEGATION = re.compile(rf"\b(?:{_CONTRAST}|no|0|none|nothing|nobody|unable|failed to|prevent\w*|avoid\w*)\b")
_FILLER = r"""a|an|the|be|been|to|on|in|at|of|for|with|have|uses?|using|seems?|appears?|yet|even|its|usual|default|
    standard|port|code|error|listen\w*|(?!only)\w+ly"""
_DENIAL = re.compile(rf"""\b(?:{_CONTRAST}|there (?:is|are) no)(?: (?:{"".join(_FILLER.split())})){{0,5}} ["']?$""")
_ANSWERED_NO = re.compile(r"""["']?(?:\??:| \|| —) ?(?:❌|(?:no|0|false|none)(?! \w)\b)""")
_CONDITION = re.compile(
    r"\b(?:if|unless|whether|once|when|whenever|until|before|as soon as|in case|should you|let me know|eg)\b"
)
_LATER_CONDITION = re.compile(r"[^,;:—(]*\b(?:if|unless)\b")
_NEGATED_AFTER = re.compile(r"(?: address)? (?:is|are|was|were|has|have) not\b")
_MODAL = re.compile(
    r"\b(?:(?:can|could)(?! not| confirm| see)|would|should|may|might|must|wants?|needs?|ha(?:ve|s) to|try|tried|"
    r"to (?:get|have)|likely|probably|"
    r"attempt\w*|recommend\w*|suggest\w*|consider|for example|such as|make sure|ensure|"
    r"default|usual\w*|normally|typical\w*|standard|commonly|often)\b"
)
_GUESS = re.compile(r"\b(?:maybe|perhaps|possibly|either|(?:might|may|could) be|not sure|guess)\b[^,]*$")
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
    return not (is_denied(text, span) or asked or _GUESS.search(_NEW_THOUGHT.split(before)[-1]))


def is_replaced(text: str, span: Span) -> bool:
    """As 5 is in "changed from 5 to 8", "was 5, but is now 8" and "8 (previously 5)"."""
    before, after = sentence_around(text, span)
    is_number = text[slice(*span)].lstrip("-$€£")[:1].isdigit()
    to = _TO.match(after)
    if to and (_CHANGED_FROM.search(before) or (is_number and to["number"] and _NUMBER_CHANGED_FROM.search(before))):
        return True
    return bool(_FORMERLY.search(before) or (is_number and _WAS.search(before) and _NOW_A_NUMBER.match(after)))


def is_asserted(text: str, span: Span, even_in_question: bool = False) -> bool:
    """Under no negation, condition, offer or question at all. This much is needed to hold words against an answer."""
    before, after = sentence_around(text, span)
    thought = _NEW_THOUGHT.split(before)[-1]
    unreal = _CONDITION.search(before) or _LATER_CONDITION.match(after) or _MODAL.search(thought)
    if unreal or _NEGATED_AFTER.match(after) or ("?" in after and not even_in_question):
        return False
    return not _NEGATION.search(_NEW_CLAUSE.split(thought)[-1]) and is_stated(text, span)
