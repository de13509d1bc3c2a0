"""Running the app on an address."""

from collections.abc import Callable
from contextlib import suppress

import uvicorn

from toolsoak.config import Config
from toolsoak.errors import InputError
from toolsoak.listening import is_loopback, listen, url_of
from toolsoak.store.database import open_database
from toolsoak_api.app import create_app

# Past this many bytes of URL and headers, uvicorn answers by itself, with a bare 400 in place of the guard's 414.
_HEAD = 2**20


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
