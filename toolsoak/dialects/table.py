"""All dialects as one. A reply does not say which family wrote it, so every entry is tried."""

import re
from collections.abc import Iterable

from toolsoak.dialects.families import DIALECTS
from toolsoak.dialects.general import GENERAL

_ALL = (*DIALECTS.values(), GENERAL)


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))


CALLS = [syntax for dialect in _ALL for syntax in dialect.calls]
"""Where two start at the same place, the earlier one is taken."""
THINKING = [syntax for dialect in _ALL for syntax in dialect.thinking]
OPENS_CALLS = any_of(dialect.opens_calls for dialect in _ALL)
CLOSES_CALLS = any_of(dialect.closes_calls for dialect in _ALL)
AROUND_ANSWER = any_of(dialect.around_answer for dialect in _ALL)
GLUED_TO_NAME = any_of(dialect.glued_to_name for dialect in _ALL)
