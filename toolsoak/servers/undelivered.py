"""Noticing by count that a server kept some of the model's tokens to itself."""

import re

# Tokens that are rightly never delivered: the end of the text, and the markup around thinking.
_SPARE = 8
_SPARE_WITH_THINKING = 16
_ONE_TOKEN = re.compile(r" ?[A-Za-z]+")


def most_tokens_in(piece: str) -> int:
    """A chunk of one word is one token. In any other, a server may have joined tokens as short as a byte."""
    return 1 if _ONE_TOKEN.fullmatch(piece) else len(piece.encode(errors="replace"))


def room_for_a_call(generated: int, most_delivered: int, thought: bool) -> bool:
    return generated > most_delivered * 1.1 + (_SPARE_WITH_THINKING if thought else _SPARE)
