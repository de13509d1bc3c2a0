"""Logging a browser in with the API token."""

import re
import string
import time
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from toolsoak_api.access import COOKIE, LOGIN_SECONDS, Token
from toolsoak_api.problems import problem, wants_json
from toolsoak_api.responses import page

router = APIRouter(include_in_schema=False)

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def ask_for_token(request: Request) -> Response:
    if wants_json(request):
        response = problem(request, 401, "Send the API token as `Authorization: Bearer TOKEN`.", "Authorization")
    else:
        path, query = request.scope["raw_path"], request.scope["query_string"]
        then = quote(path + (query and b"?" + query), safe=string.punctuation)
        response = page(request, "login.html", 401, then=then, wrong=False)
    response.headers["www-authenticate"] = "Bearer"
    return response


@router.get("/login")
def logged_in() -> Response:
    """The guard shows the form, so whoever gets here needs none."""
    return RedirectResponse("/", 303)


@router.post("/login")
def log_in(request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/") -> Response:
    expected: Token | None = request.app.state.token
    if expected and not expected.matches(token.encode(errors="replace")):
        return page(request, "login.html", 401, then=then, wrong=True)
    response = RedirectResponse(then if _OWN_PATH.fullmatch(then) else "/", 303)
    if expected:
        cookie = expected.cookie(int(time.time()) + LOGIN_SECONDS)
        response.set_cookie(COOKIE, cookie, LOGIN_SECONDS, httponly=True, secure=request.scope["scheme"] == "https")
    return response


@router.post("/logout")
def log_out() -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(COOKIE)
    return response
