"""The dashboard's pages, as HTTP responses."""

from functools import cache
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment

from toolsoak.outcome import Flag
from toolsoak.render.formats import FORMATS
from toolsoak.render.pages import environment
from toolsoak.render.progress import describe_progress, describe_search_progress, describe_status
from toolsoak.render.terminal.schedules import describe_outdated
from toolsoak.report.review import not_checked
from toolsoak_api.remarks import warnings_for


@cache
def _templates() -> Environment:
    templates = environment(Path(__file__).parent / "templates")
    templates.globals.update(describe_progress=describe_progress, describe_status=describe_status, formats=FORMATS)
    templates.globals.update(describe_outdated=describe_outdated, not_checked=not_checked, Flag=Flag)
    templates.globals.update(describe_search_progress=describe_search_progress)
    return templates


def page(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    can_log_out = request.app.state.token is not None and status != 401
    context["warnings"] = warnings_for(request) if status < 400 else []
    html = _templates().get_template(template).render(served=True, can_log_out=can_log_out, **context)
    return HTMLResponse(html, status)
