"""The application: the API, the dashboard and the guard around both, and serving it on an address."""

from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from sqlalchemy import Engine

from toolsoak.config import Config
from toolsoak.errors import InputError
from toolsoak.listening import is_loopback, listen, url_of
from toolsoak.store.database import open_database
from toolsoak_api import access, dashboard, fleet, monitoring, reports, review, sweeps, trials
from toolsoak_api.access import Guard, Token
from toolsoak_api.report_cache import ReportCache
from toolsoak_api.responses import Problem, explain_errors
from toolsoak_api.warnings import Warnings

# Past this many bytes of URL and headers, uvicorn answers by itself, with a bare 400 in place of the guard's 414.
_HEAD = 2**20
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
    app.state.reports, app.state.health = ReportCache(engine), monitoring.Health(engine)
    app.state.token = Token(token) if token else None
    # The guard checks the token. This only says so in the spec.
    secured = [Depends(HTTPBearer(auto_error=False))] if token else []
    for area in (reports, review, sweeps, trials, fleet):  # a sweep's own route would take /NAME/report for a name
        app.include_router(area.router, prefix="/api", dependencies=secured)
    for area in (monitoring, access, dashboard):
        app.include_router(area.router)
    app.include_router(review.pages)
    app.add_api_route(
        "/api/openapi.json", lambda: JSONResponse(app.openapi()), methods=["GET", "HEAD"], include_in_schema=False
    )
    explain_errors(app)
    app.add_middleware(Warnings)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(Guard, token=app.state.token)
    return app


def serve(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` gets the URL once connections are accepted."""
    config = Config()
    token = config.api_token.get_secret_value().strip() if config.api_token else None
    if not token and not is_loopback(host):
        raise InputError(
            f"Listening on {host!r} would let other machines in. Set TOOLSOAK_API_TOKEN to a long random secret, "
            "or leave --host out.",
            "host",
        )
    engine = open_database(config.database_url)
    try:
        app = create_app(engine, token=token, broker_url=config.broker_url)
        with listen(host, port) as listener, suppress(KeyboardInterrupt):
            announce(url_of(host, listener))
            settings = uvicorn.Config(
                app, log_level="warning", ws="none", timeout_graceful_shutdown=5, h11_max_incomplete_event_size=_HEAD
            )
            uvicorn.Server(settings).run([listener])
    finally:
        engine.dispose()
