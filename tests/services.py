"""Real Postgres, Redis, Ollama and llama-server on free loopback ports."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
import redis
from platformdirs import site_cache_path, user_cache_path
from redis.backoff import NoBackoff
from redis.retry import Retry

from toolsoak.demo.daemon import Daemon, free_port
from toolsoak.demo.ollama import PrivateOllama, answers
from toolsoak.demo.programs import Program, locked
from toolsoak.demo.weights import WEIGHTS
from toolsoak.errors import UnavailableError

ROOT = os.geteuid() == 0
CACHE = user_cache_path("toolsoak")  # read at import, before the tests hide the user's folders
MODELS, MODEL_LOCK = CACHE / "tests", CACHE / "real-model"
# Postgres refuses to run as root, and another user cannot read root's own cache.
_PROGRAMS = (site_cache_path("toolsoak") if ROOT else CACHE) / "programs"
_POSTGRES_USER = {"user": "nobody", "extra_groups": []} if ROOT else {}


def missing(why):
    if os.environ.get("CI"):
        pytest.fail(why, pytrace=False)
    pytest.skip(why)


def program(name, package):
    """The path of a program on PATH or from conda-forge."""
    try:
        return Program(name, package).fetch(_PROGRAMS)
    except UnavailableError as error:
        missing(str(error))


class _Service:
    """`with Postgres() as postgres:` starts it. Its port and its data last until the block ends."""

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="toolsoak-"))
        self._daemon = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return self._daemon.process.pid

    def start(self):
        self._daemon = self._daemon or self._launch()

    def stop(self, crash=False):
        if self._daemon:
            self._daemon.stop(self.CRASH if crash else signal.SIGINT)
            self._daemon = None

    def restart(self, crash=False):
        self.stop(crash)
        self.start()


class Postgres(_Service):
    CRASH = signal.SIGQUIT
    _numbers = itertools.count(1)

    def __init__(self, durable=False):
        """Tests do without fsync. A benchmark must pay for it, as users do."""
        super().__init__()
        self._durable = durable

    @staticmethod
    def program(name):
        return program("postgres", "postgresql").resolve().with_name(name)

    @property
    def url(self):
        return self.database_url("postgres")

    def database_url(self, name):
        return f"postgresql://toolsoak@127.0.0.1:{self.port}/{name}"

    def create_database(self, copy_of="/template1"):
        """The URL of a new database, which is empty unless it copies the one at that URL."""
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {copy_of.rpartition('/')[2]}")
        return self.database_url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, statement):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(statement)

    def _launch(self):
        data = self.folder / "data"
        as_user = {"cwd": self.folder, **_POSTGRES_USER}
        if not data.exists():
            if ROOT:
                shutil.chown(self.folder, "nobody")
            options = ["-U", "toolsoak", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
            subprocess.run([self.program("initdb"), data, *options], stdout=subprocess.PIPE, check=True, **as_user)
        command = [self.program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "200"]
        command += [] if self._durable else ["-F"]
        return Daemon(command, self.folder / "log", self._answers, self.CRASH, **as_user)

    def _answers(self):
        try:
            self.execute("SELECT 1")
        except psycopg.OperationalError:
            return False
        return True


class Redis(_Service):
    """It keeps nothing on disk, so a restart empties it."""

    CRASH = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def flush(self):
        with self._client() as client:
            client.flushall()

    def _client(self):
        return redis.Redis("127.0.0.1", self.port, retry=Retry(NoBackoff(), 0))

    def _launch(self):
        command = [program("redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        return Daemon([*command, "--save", ""], self.folder / "log", self._answers, cwd=self.folder)

    def _answers(self):
        try:
            with self._client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False


@contextmanager
def real_ollama():
    """Ollama with smollm2-tools:135m and smollm2-notools:135m. One real model runs at a time, even under xdist."""
    with locked(MODEL_LOCK), ExitStack() as stack:
        try:
            url = stack.enter_context(PrivateOllama(MODELS, 1, print).serve([WEIGHTS["135m"]]))
        except UnavailableError as error:
            missing(str(error))
        yield url


@contextmanager
def real_llama_server(folder):
    """llama-server with the same weights, under the name smollm2-tools:135m."""
    server = program("llama-server", "llama.cpp ==9222 cpu*")
    with real_ollama() as ollama:
        modelfile = httpx.post(f"{ollama}/api/show", json={"model": "smollm2-tools:135m"}).json()["modelfile"]
    weights = re.search(r"^FROM (.+)", modelfile, re.MULTILINE)[1]
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [server, "-m", weights, "--alias", "smollm2-tools:135m", "-c", "4096", "-np", "1", "-t", "1"]
    command += ["--jinja", "--chat-template-file", Path(__file__).with_name("smollm2-tools.jinja")]
    with locked(MODEL_LOCK):
        daemon = Daemon([*command, "--port", str(port)], folder / "llama.log", lambda: answers(f"{url}/health"))
        try:
            yield url
        finally:
            daemon.stop()
