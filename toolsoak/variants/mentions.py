"""Renaming a tool where a text speaks of it, and never where its name is data that a model may have to copy."""

import re
from collections.abc import Iterator
from typing import Any

from toolsoak.scenario.model import Scenario
from toolsoak.transcript import ToolResult
from toolsoak.variants.names import WORD

_STARTS_A_VALUE = re.compile(r"""(?:(?:^|[,:=|\[]) *(?:[-*] )?|["'\t])\Z""", re.MULTILINE)
_ENDS_A_VALUE = re.compile(r""" *(?:$|[,|\]\t\r])|["']""", re.MULTILINE)


class Mentions:
    """Renames in one trial's prompts and results."""

    def __init__(self, scenario: Scenario, names: dict[str, str]) -> None:
        expected = [turn.expect.model_dump() for turn in scenario.user_turns] if names else []
        data = set(re.findall(r"[\w-]+", " ".join(_expected_texts(expected))))
        self._names = {real: shown for real, shown in names.items() if real not in data}
        self._scripted = {tool.name for tool in scenario.tools}

    def in_prompt(self, text: str) -> str:
        return rename_mentions(text, self._names)

    def in_result(self, tool: str, result: ToolResult) -> ToolResult:
        """What a real tool returns, such as a file's text, is all data."""
        if not self._names or not (result.error or tool in self._scripted):
            return result
        return result.model_copy(update={"content": rename_mentions(result.content, self._names, keep_values=True)})


def _expected_texts(part: Any) -> Iterator[str]:
    """All that a scenario wants in arguments, answers and the end state."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _expected_texts(item)
    elif isinstance(part, dict):
        for key, item in part.items():
            if key == "arguments":
                yield repr(item)
            elif key not in ("tool", "allow", "never"):
                yield from _expected_texts([key, item])


def rename_mentions(text: str, names: dict[str, str], *, keep_values: bool = False) -> str:
    """A name that is also a plain word, such as `search`, is left alone unless it is quoted as code or called.

    So is part of a path, and with `keep_values` a name that is a whole line, field or item.
    """
    if not names:
        return text

    def rename(match: re.Match[str]) -> str:
        word, (start, end) = match[0], match.span()
        if keep_values and _ENDS_A_VALUE.match(text, end) and _STARTS_A_VALUE.search(text, max(0, start - 80), start):
            return word
        as_code = text[start - 1 : start] == "`" or text[end : end + 1] == "("
        return names[word] if as_code or len(WORD.findall(word)) > 1 else word

    return re.sub(rf"(?<![\w/-])(?:{'|'.join(map(re.escape, names))})(?![\w/-]|[.@]\w)", rename, text)
