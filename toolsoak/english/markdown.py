"""A reply's Markdown, read into lines that know their block and have lost their marks."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Block = Literal["text", "heading", "item", "row", "quote", "code", "rule"]

_MAY_OPEN_A_BLOCK = re.compile(r"^(?:[#>`~]|[-+*_](?:[\s_-]|\*\*|$)|\d{1,9}[.)](?:\s|$))", re.MULTILINE)
# Models leave these unbalanced, and CommonMark would then keep them as text.
_INLINE_MARKS = re.compile(r"~~[^~\n]{1,300}~~|[*`]|(?<!\w)_{1,3}|_{1,3}(?!\w)")
_BOLD_TITLE = re.compile(r"\*\*[^*.!?]{1,200}\*\*:?")


class Line(NamedTuple):
    text: str
    block: Block


@lru_cache(maxsize=64)
def read_lines(markdown: str) -> tuple[Line, ...]:
    """One for each line of the source. Nesting says nothing to the rules, so indentation is dropped."""
    source = [re.sub("^• ", "- ", line.strip()) for line in markdown.splitlines()]
    lines = [Line(line, "text") for line in source]
    if _MAY_OPEN_A_BLOCK.search(flat := "\n".join(source)):  # most replies have none, and parsing is slow
        for number, line in _in_blocks(flat, source):
            lines[number] = line
    return tuple(Line(without_marks(text), _refined(text, block)) for text, block in lines)


def without_marks(text: str) -> str:
    """Without emphasis, backticks and what is struck out."""
    return _INLINE_MARKS.sub("", text).strip()


def _refined(text: str, block: Block) -> Block:
    if block == "text" and text.startswith("|"):  # many tables lack the second line that CommonMark's need
        return "row"
    return "heading" if block == "text" and _BOLD_TITLE.fullmatch(text) else block


def _in_blocks(flat: str, source: list[str]) -> Iterator[tuple[int, Line]]:
    quotes = item_at = -1
    for token in _parser().parse(flat):
        start, end = token.map or (0, 0)
        if token.type == "blockquote_open":
            quotes = max(quotes, end)
            yield from ((number, Line("", "quote")) for number in range(start, end) if not source[number].strip("> "))
        elif token.type == "list_item_open":
            item_at = start
        elif token.type == "hr":
            yield start, Line("", "rule")
        elif token.type == "fence":
            yield from ((number, Line(source[number].lstrip("~"), "code")) for number in range(start, end))
        elif token.type == "heading_open" and end > quotes:
            yield start, Line(source[start].strip("# "), "heading")
        # "2024. That is when it ends" is an answer, and no list.
        elif token.type == "inline" and not re.match(r"\d{3}|#+(?: |$)", source[start]):
            for number, text in enumerate(token.content.split("\n"), start):
                yield number, Line(text, "quote" if number < quotes else "item" if number == item_at else "text")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["blockquote", "fence", "heading", "hr", "list"]).disable(["inline", "text_join"])
