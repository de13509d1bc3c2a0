"""Thinking that a server left inside the answer."""

import re

_OPEN = re.compile(r"<think(?:ing)?>|\[THINK\]")
_CLOSE = re.compile(r"</think(?:ing)?>|\[/THINK\]")


def split_thinking(text: str) -> tuple[str, str, bool]:
    """The answer, the thinking, and whether the text ends while still thinking."""
    *closed, rest = _CLOSE.split(text)
    answer, thoughts = [], []
    for index, part in enumerate(closed):
        *before, inside = _OPEN.split(part, maxsplit=1)
        # Some templates open the first block themselves, so only its end shows.
        if before or index == 0:
            answer += before
            thoughts.append(inside)
        else:
            answer.append(inside)
    # A tag that is never closed opens a block only at the start of a line. Elsewhere it is being talked about.
    opening = _OPEN.search(rest)
    unclosed = opening is not None and not rest[: opening.start()].rpartition("\n")[2].strip()
    if opening and unclosed:
        thoughts.append(rest[opening.end() :])
        rest = rest[: opening.start()]
    if not thoughts:
        return text, "", False
    return "".join([*answer, rest]).lstrip(), "\n".join(thoughts).strip(), unclosed
