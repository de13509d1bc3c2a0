"""One shape for every error: JSON for programs, a page for people."""

from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from toolsoak.errors import InputError, NotFoundError, ToolsoakError
from toolsoak.text import excerpt, redact
from toolsoak_api.responses import page


class Problem(BaseModel, use_attribute_docstrings=True):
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
    return page(request, "problem.html", status, phrase=HTTPStatus(status).phrase, detail=body.detail)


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
