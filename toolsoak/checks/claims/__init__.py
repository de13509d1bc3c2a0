"""What a reply says was done, or could not be done. The rules are in docs/claims.md."""

from toolsoak.checks.claims.effect import Effect
from toolsoak.checks.claims.failure import admits_failure
from toolsoak.checks.claims.reading import find_claim
from toolsoak.checks.claims.tool_words import ToolWords, tool_words

__all__ = ["Effect", "ToolWords", "admits_failure", "find_claim", "tool_words"]
