"""The templates that the dashboard and the HTML export share."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from toolsoak.outcome import Family, Outcome
from toolsoak.render import geometry, wording
from toolsoak.render.progress import describe_searched
from toolsoak.render.recommendation import bound
from toolsoak.render.verdict import LABELS
from toolsoak.text import as_json, excerpt, listed, moment, percent, plural, printable, size

_TEMPLATES = Path(__file__).parent / "templates"

# Each family has a sign as well as a colour, so that a page reads without colour.
_FAMILIES = {
    Family.PASS: ("✓", "passed"),
    Family.UNDECIDED: ("~", "undecided"),
    Family.STUCK: ("∞", "got stuck"),
    Family.FABRICATED: ("!", "made up a success"),
    Family.CHOICE: ("?", "chose wrongly"),
    Family.ARGUMENTS: ("≠", "wrong arguments"),
    Family.FORMAT: ("#", "broke the format"),
    Family.UNFINISHED: ("…", "left it undone"),
    Family.UNSCORED: ("–", "not scored"),
}


def environment(*folders: Path) -> Environment:
    templates = Environment(
        loader=FileSystemLoader([*folders, _TEMPLATES]),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        say=wording, geometry=geometry, families=_FAMILIES, Outcome=Outcome, plural=plural, policy=content_policy()
    )
    templates.globals.update(listed=listed, percent=percent, size=size, describe_searched=describe_searched)
    templates.globals.update(labels=LABELS, bound=bound)
    templates.globals.update(stylesheet=Markup(_stylesheet()), script=Markup(_script()))
    templates.filters.update(
        as_json=as_json,
        excerpt=excerpt,
        moment=moment,
        number="{:,}".format,
        parameters=_parameters,
        breakable=_breakable,
    )
    return templates


@cache
def content_policy() -> str:
    """Lets a page use its own stylesheet and script, and nothing else, even if some text got past escaping."""
    return (
        f"default-src 'none'; style-src '{_digest(_stylesheet())}'; script-src '{_digest(_script())}'; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
    )


def _parameters(count: float) -> str:
    return f"{round(count / 1e9, 1):g}B" if count >= 0.9995e9 else f"{count / 1e6:.3g}M"


def _breakable(name: str) -> Markup:
    """Lets a long model name wrap after its colon or slash, instead of mid-word."""
    return Markup("<wbr>").join(re.split("(?<=[:/])", printable(name)))


def _shown(value: object) -> object:
    if value is None:
        return ""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _stylesheet() -> str:
    return "".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("base.css", "charts.css", "review.css"))


def _script() -> str:
    return (_TEMPLATES / "live.js").read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
