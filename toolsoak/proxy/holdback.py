"""Which part of a streaming reply can go to the agent already: all but what may yet be a call, or thinking."""

import re
from collections.abc import Sequence
from functools import lru_cache

from toolsoak.dialects.general import KEY_OF_A_CALL
from toolsoak.dialects.table import AROUND_ANSWER, CALLS, OPENS_CALLS, THINKING, any_of
from toolsoak.dialects.thinking import split_thinking

_LOOKAHEAD = 120
"""A bracket with no sign of a call in this many characters is part of the text."""
_THINKS = any_of([AROUND_ANSWER.pattern, *(tag for syntax in THINKING for tag in (syntax.opens, syntax.closes))])
_CALLS = any_of(
    [_THINKS.pattern, OPENS_CALLS.pattern, KEY_OF_A_CALL, *(re.sub(r"\?P<\w+>", "?:", each.head) for each in CALLS)]
)
_MAY_OPEN_THINKING = re.compile(r"[<◁]|\[(?=[A-Z/]|\Z)")
_PLAINLY_TEXT = re.compile(r"[<\[] ?\d|<[=-]|< [\w(]{2}|\[[ x]?\]|\[[\w ]+\]\(|`(?!`)[^\n`]*` ?\w")
_BEFORE_A_NAME = ("Action:", "functools", "functions.", "call:", ">>>", "assistantcommentary", "to=functions.", "]<]")
_WORD_START = re.compile(r"(?<!\w)\S")
_ARGUMENTS_FOLLOW = re.compile(r"\s*+[({\[<>]")


class Holdback:
    """For one reply. `names` are the tools whose calls a remedy may take out of the text."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._opener, self._words = _patterns(tuple(names))
        self._released = self._checked = self._seen = 0
        self._begun = self._held = False

    def release(self, text: str) -> str:
        """`text` is all that has come. Gives what is newly safe to show."""
        seen, self._seen = self._seen, len(text)
        if self._held and not self._begun and _THINKS.search(text[max(seen - _LOOKAHEAD, 0) :]):
            self._skip_thinking(text)
        if not self._held:
            self._check(text)
        # Space before a call is dropped with it, and half of a character cannot be sent.
        piece = text[self._released : self._checked].rstrip()
        piece = piece[:-1] if "\ud800" <= piece[-1:] <= "\udbff" else piece
        self._released += len(piece)
        piece = piece if self._begun else piece.lstrip()
        self._begun |= bool(piece)
        return piece

    def _skip_thinking(self, text: str) -> None:
        answer, _, still_thinking = split_thinking(text)
        if answer != text and not still_thinking and text.endswith(answer):
            self._released = self._checked = len(text) - len(answer)
            self._held = False

    def _check(self, text: str) -> None:
        starts = _WORD_START.finditer(text, max(self._checked, len(text) - _LOOKAHEAD)) if self._words else ()
        # The last word may be the beginning of a tool's name.
        end = next((each.start() for each in starts if f"\n{text[each.start() :]}" in self._words), len(text))
        while (opener := self._opener.search(text, self._checked)) and opener.start() < end:
            self._checked = opener.start()
            verdict = self._is_markup(text, opener)
            if verdict is not False:
                self._held = bool(verdict)
                return
            self._checked = opener.end()
        self._checked = max(self._checked, end)

    def _is_markup(self, text: str, opener: re.Match[str]) -> bool | None:
        """None while it is too early to tell."""
        window = text[opener.start() : opener.start() + _LOOKAHEAD]
        if opener.lastgroup == "name":
            after = text[opener.end() : opener.end() + _LOOKAHEAD]
            return bool(_ARGUMENTS_FOLLOW.match(after)) if after.strip() or len(after) == _LOOKAHEAD else None
        after_words = self._begun or bool(text[self._released : opener.start()].strip())
        if _PLAINLY_TEXT.match(window) or (after_words and re.match("`[^`]", window)):
            return False
        if (_CALLS if self._names else _THINKS).search(window) or (self._names and self._names.search(window)):
            return True
        return False if len(window) == _LOOKAHEAD else None


@lru_cache(maxsize=64)
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str] | None, re.Pattern[str], str]:
    """What finds a name, what finds a place where a call may start, and the words that start one, a line each."""
    if not names:
        return None, _MAY_OPEN_THINKING, ""
    name = rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?!\w)"
    leads = "|".join(map(re.escape, _BEFORE_A_NAME))
    opener = re.compile(rf"[<◁✿{{\[`]|(?<!\w)(?:{leads})|(?P<name>{name})")
    return re.compile(name), opener, "".join(f"\n{word}" for word in (*names, *_BEFORE_A_NAME))


def still_to_send(text: str, sent: str, thought_inline: bool) -> str:
    """What completes `sent` to the reply's final text."""
    text = text.lstrip()
    if text.startswith(sent):
        return text[len(sent) :]
    if sent.startswith(text.rstrip()):
        return ""
    # Some templates open the thinking themselves, so nothing shows that it is thinking until it ends.
    return ("\n</think>\n\n" if thought_inline else "\n\n") + text
