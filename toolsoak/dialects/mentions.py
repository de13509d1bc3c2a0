"""Whether the markup from `start` to `end` of a text is being talked about, and not used."""

import re

from toolsoak.dialects.general import TAG

_REACH = 400
_DECORATION = re.compile(rf"```\w*|{TAG}|[\s`\[\](),;]")
_SAID_OF_IT = re.compile(r" (?:is|are|and|or|tags?|tokens?|blocks?|markers?|marks|opens|starts|closes|ends|wraps)\b")


def _line_around(text: str, start: int, end: int) -> tuple[str, str]:
    return text[max(start - _REACH, 0) : start].rpartition("\n")[2], text[end : end + _REACH].partition("\n")[0]


def has_words(text: str) -> bool:
    return bool(_DECORATION.sub("", text))


def shares_line(text: str, start: int, end: int) -> bool:
    before, after = _line_around(text, start, end)
    in_list_of_calls = re.match(rf"(?:\s|{TAG})*\[", before)
    return not in_list_of_calls and has_words(before + after)


def is_quoted(text: str, start: int, end: int) -> bool:
    """In backticks or quotation marks, in a line that has words of its own."""
    before, after = (side.replace("```", "") for side in _line_around(text, start, end))
    in_code = before.count("`") % 2 == 1 and "`" in after
    in_quotes = before[-1:] + after[:1] in ('""', "''", "“”")
    return (in_code or in_quotes) and has_words(re.sub(r"`[^`]*`", "", before + after))


def is_example(text: str, start: int, end: int) -> bool:
    """In a block of code that words introduce."""
    return text.count("```", 0, start) % 2 == 1 and "```" in text[end:] and has_words(text.partition("```")[0])


def is_in_sentence(text: str, start: int, end: int) -> bool:
    """The sentence leads up to it and goes on after it, or it is the sentence's subject."""
    before, after = _line_around(text, start, end)
    led_up_to = re.search(rf"(?:[\w,>] |[(*])(?:{TAG}|\.\.\.|…)*$", before) and has_words(before)
    goes_on = re.match(rf"(?:{TAG}|\.\.\.|…)*(?:[.,;:)*]| [a-z(]| <[^<>]+>[ .,])", after)
    return bool((led_up_to and goes_on) or _SAID_OF_IT.match(after))


def is_mentioned(text: str, start: int, end: int) -> bool:
    return is_quoted(text, start, end) or is_example(text, start, end) or is_in_sentence(text, start, end)
