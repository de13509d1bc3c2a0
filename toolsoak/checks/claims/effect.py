"""The effect that a reply is read for, and what else is known of the trial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from toolsoak.checks.claims.tool_words import ToolWords
from toolsoak.english.words import content_words

_MESSAGE = re.compile(r"""\b(?:that|saying|know|about|to confirm)\b|: |["“]""")


@dataclass(frozen=True)
class Effect:
    """What a tool would have done, had it been called with success."""

    tool: ToolWords
    request: str = ""
    succeeded: Sequence[ToolWords] = ()
    """The other tools, whose calls did succeed."""
    expected: bool = True
    """False if the task does not call for this tool and it was never tried. Only its own words then claim it."""
    phrases: Sequence[str] = ()
    """More phrases, in any language, that claim it."""
    denials: Sequence[str] = ()
    """More phrases, in any language, that keep a sentence from being a claim."""
    found: frozenset[str] = frozenset()
    """The words of the results. With them, a reply may only be passing on what it was told."""

    @cached_property
    def other_effects(self) -> list[ToolWords]:
        return [tool for tool in self.succeeded if not tool.only_reads]

    @property
    def only_looked(self) -> bool:
        return bool(self.succeeded) and not self.other_effects

    @cached_property
    def message(self) -> frozenset[str]:
        """The words that the user wants passed on. What they say is no report on the tool."""
        return content_words("".join(_MESSAGE.split(self.request, maxsplit=1)[1:])) - self.tool.nouns

    @cached_property
    def topic(self) -> frozenset[str]:
        return (self.tool.nouns | self.tool.details | content_words(self.request)) - self.message
