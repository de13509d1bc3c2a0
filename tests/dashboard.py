"""A real `toolsoak serve` on a free port, and a real Chromium to look at it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from tests.services import missing

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def serving(database_url, *options, **environment):
    """Yields its URL."""
    command = [sys.executable, "-m", "toolsoak", "serve", "--port", "0", *options]
    environment = os.environ | {"TOOLSOAK_DATABASE_URL": database_url} | environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stdout.readline()
            assert greeting.startswith("Dashboard:"), "serve did not start"
            yield greeting.split()[1]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0, "Ctrl-C did not stop it cleanly"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("Chromium is not on PATH. Install it, or set CHROMIUM to its path.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_QUIET) as browser:
        yield browser
