"""The files that a sweep can be written as. `report`, the API and the sweep's page all offer what is listed here.

A format is a module of this package with `render(findings)`, which returns the file's text in pieces.
"""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass

from toolsoak.choose.findings import SweepFindings


@dataclass(frozen=True)
class Format:
    label: str
    suffix: str
    media_type: str
    has_verdict: bool = False


FORMATS = {
    "html": Format("HTML", ".html", "text/html", has_verdict=True),
    "markdown": Format("Markdown", ".md", "text/markdown", has_verdict=True),
    "csv": Format("CSV", ".csv", "text/csv"),
    "jsonl": Format("JSONL", ".jsonl", "application/jsonl"),
}
"""By the name of its module, which is loaded only when it is used."""


def render_as(name: str, findings: SweepFindings) -> Iterable[str]:
    pieces: Iterable[str] = importlib.import_module(f"{__name__}.{name}").render(findings)
    return pieces
