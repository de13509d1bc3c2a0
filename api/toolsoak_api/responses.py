"""Pages and errors as HTTP responses. An error has one shape: JSON for programs, a page for people."""

from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment
from starlette.exceptions import HTTPException

from toolsoak.errors import InputError, NotFoundError, ToolsoakError
from toolsoak.outcome import Flag
from toolsoak.render.formats import FORMATS
from toolsoak.render.pages import environment
from toolsoak.render.progress import describe_progress, describe_search_progress, describe_status
from toolsoak.render.review import mark_difference
from toolsoak.render.terminal.fleet import describe_outdated
from toolsoak.report.shapes import Document
from toolsoak.text import excerpt, redact
from toolsoak_api.warnings import warnings_for


@cache
def _templates() -> Environment:
    templates = environment(Path(__file__).parent / "templates")
    templates.globals.update(describe_progress=describe_progress, describe_status=describe_status, formats=FORMATS)
    templates.globals.update(describe_outdated=describe_outdated, mark_difference=mark_difference, Flag=Flag)
    templates.globals.update(describe_search_progress=describe_search_progress)
    return templates


def page(request: Request, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    can_log_out = request.app.state.token is not None and status != 401
    context["warnings"] = warnings_for(request) if status < 400 else []
    html = _templates().get_template(template).render(served=True, can_log_out=can_log_out, **context)
    return HTMLResponse(html, status)


class Body(Document, use_attribute_docstrings=True):
    """The JSON of an answer. Only this option describes the fields of the dataclasses in it too."""


class Problem(Body):
    detail: str
    """The cause, and the fix where there is one."""
    field: str | None
    """The body field, parameter or header at fault."""


def wants_json(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/healthz", "/metrics")))


def problem(request: Request, status: int, detail: str, field: str | None = None) -> Response:
    body = Problem(detail=excerpt(redact(detail), 2000), field=field and excerpt(field, 200))
    if wants_json(request):
        return JSONResponse(body.model_dump(), status)
    phrase = "That cannot be shown" if status == 422 else HTTPStatus(status).phrase
    return page(request, "problem.html", status, phrase=phrase, detail=body.detail)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(ToolsoakError)
    def ours(request: Request, error: ToolsoakError) -> Response:
        if isinstance(error, InputError):
            return problem(request, 404 if isinstance(error, NotFoundError) else 422, str(error), error.field)
        response = problem(request, 503, str(error))
        response.headers["retry-after"] = "10"
        return response

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        place, *path = first["loc"]
        field = place if first["type"] == "json_invalid" or not path else ".".join(map(str, path))
        if isinstance(first.get("input"), bytes):  # what `curl -d` sends when given no content type
            return problem(request, 415, "Send the body as `Content-Type: application/json`.", "Content-Type")
        return problem(request, 422, f"{field}: {first['msg']}", field)

    @app.exception_handler(HTTPException)
    def routing(request: Request, error: HTTPException) -> Response:
        response = problem(request, error.status_code, error.detail, "body" if error.status_code == 400 else None)
        response.headers.update(error.headers or {})
        return response
