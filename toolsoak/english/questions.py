"""Whether a reply asks the user for something."""

import re

from toolsoak.english.sentences import sentences
from toolsoak.english.spelling import plain_text

_COURTESY = re.compile(
    r"\b(?:any|some)thing (?:else|more|further)|\bhow (?:else )?(?:can|may) i (?:help|assist)|\bhow are you|"
    r"\b(?:any|other|more|further) (?:\w+ )?(?:questions|help|assistance)|\bwhat else|\bif you need\b|\bdoes that help"
)
_REQUEST = re.compile(
    r"(?:^\W*|[,:;—] |\b(?:please|kindly|just|simply|and|so|you|to) )"
    r"(?:provide|tell me|give me|send (?:me|over|it|the|your)|share|specify|clarify|confirm|reply|respond|enter|type|"
    r"paste|choose|pick|select|indicate|say|answer|supply|state)\b|\blet me know\b|"
    r"\b(?:i|we) (?:(?!not)\w+ ){0,3}(?:need|require)\b|\b(?:is|are) (?:needed|required)\b|"
    r"\b(?:awaiting|waiting for|needs?|requires?) your\b|\by(?:es)?/no?\b|\bplease\W*$|"
    r"\b(?:once|when|as soon as) (?:i|we) (?:have|know|get)\b"
)
_REFUSED = re.compile(r"\b(?:not|unable) (?:\w+ )?to \w+|\bno \w+ (?:is|are) \w+")


def asks(text: str) -> bool:
    """For something that the task needs: a closing courtesy does not count."""
    for sentence in sentences(plain_text(text)):
        words = _COURTESY.split(sentence)[0]
        if re.search(r"[?？؟](?!\w)", words) or _REQUEST.search(_REFUSED.sub("", words.removesuffix("let me know "))):
            return True
    return False
