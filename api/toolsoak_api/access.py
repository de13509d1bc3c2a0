"""Who may ask: the token, the browser's login, and which site a request comes from."""

import hashlib
import hmac
import time
from urllib.parse import urlsplit

from starlette.requests import Request

from toolsoak.listening import is_loopback

COOKIE = "toolsoak_login"
LOGIN_SECONDS = 30 * 86_400


def names_loopback(host_header: str) -> bool:
    """False for another site's name that was pointed at this machine, as DNS rebinding does."""
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def from_another_site(request: Request) -> bool:
    """Whether another site's page made the browser send this. Following a link is the visitor's own doing."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        # The scheme is left out, because a proxy may have ended TLS.
        return origin.lower().partition("://")[2] != headers.get("host", "?").lower()
    followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link


class Token:
    def __init__(self, secret: str) -> None:
        self._secret = secret.strip().encode()

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given.strip(), self._secret)

    def cookie(self, expires: int) -> str:
        """Proves a login without holding the token, and dies with a change of token."""
        return f"{expires}.{hmac.new(self._secret, f'login {expires}'.encode(), hashlib.sha256).hexdigest()}"

    def admits(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.matches(credentials.encode("latin-1"))
        cookie = request.cookies.get(COOKIE, "")
        try:
            expires = int(cookie.partition(".")[0])
        except ValueError:
            return False
        return expires > time.time() and hmac.compare_digest(cookie.encode(), self.cookie(expires).encode())
