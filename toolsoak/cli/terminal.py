"""Consoles on which text stays text."""

from rich.console import Console


def console(*, stderr: bool = False) -> Console:
    """Markup is off, so style with `rich.text.Text`; pass a model's words through `printable` first."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
