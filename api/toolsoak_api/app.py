"""The application: the API, the dashboard and the guard around both."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from sqlalchemy import Engine

from toolsoak_api import dashboard, fleet, login, monitoring, reports, sweeps, trials
from toolsoak_api.access import Token
from toolsoak_api.guard import Guard
from toolsoak_api.problems import Problem, explain_errors
from toolsoak_api.remarks import Remarks

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is refused. `field` names what is at fault."},
    503: {"model": Problem, "description": "The database or the broker cannot be used right now."},
}


def create_app(engine: Engine, *, token: str | None = None, broker_url: str | None = None) -> FastAPI:
    """Without a token it answers only requests that are addressed to a loopback name."""
    app = FastAPI(
        title="toolsoak",
        summary="Which local model calls tools reliably, how the others fail, and which remedy works.",
        version=version("toolsoak"),
        openapi_url=None,  # served below, as a route like the others
        docs_url=None,  # both viewers load their scripts from the internet
        redoc_url=None,
        responses=_PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.engine, app.state.broker_url = engine, broker_url
    app.state.token = Token(token) if token else None
    # The guard checks the token. This only says so in the spec.
    secured = [Depends(HTTPBearer(auto_error=False))] if token else []
    for area in (sweeps, reports, trials, fleet):
        app.include_router(area.router, prefix="/api", dependencies=secured)
    for area in (monitoring, login, dashboard):
        app.include_router(area.router)
    app.add_api_route(
        "/api/openapi.json", lambda: JSONResponse(app.openapi()), methods=["GET", "HEAD"], include_in_schema=False
    )
    explain_errors(app)
    app.add_middleware(Remarks)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(Guard, token=app.state.token)
    return app
