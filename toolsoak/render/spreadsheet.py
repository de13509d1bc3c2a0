"""Text that stays text in a spreadsheet."""

import re

from toolsoak.text import printable

# Where the list separator is a semicolon or a tab, a cell starts after each of those too.
_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[\s"]*[-=+@])""")


def inert(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return _FORMULA_START.sub("'", printable(value)) if isinstance(value, str) else value
