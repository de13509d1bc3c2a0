"""Keeping the worker's row true to its server: whether it answers, and which models it has."""

import asyncio
import time

from toolsoak.errors import UnavailableError
from toolsoak.servers.connect import connect
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import FaultError, Server
from toolsoak.store.workers import Registration, Worker, wanted_models
from toolsoak.text import excerpt, printable, redact
from toolsoak_worker.log import log
from toolsoak_worker.options import Options

PULL_AGAIN_SECONDS = 600


def storable(problem: object) -> str:
    return excerpt(redact(str(problem)), 500)


class ModelListing:
    """Call it on each tick, always from the same thread."""

    def __init__(self, registration: Registration, options: Options) -> None:
        self._registration, self._options = registration, options
        self._loop = asyncio.new_event_loop()
        self._server: Server | None = None
        self._unlisted: dict[str, bool] = {}

    def __call__(self) -> None:
        if row := self._registration.read():
            self._loop.run_until_complete(self._refresh(row))

    async def _refresh(self, row: Worker) -> None:
        try:
            # A server that was once found is the only one looked for, so results keep coming from the same place.
            url = self._options.server or row.server or None
            server = self._server = self._server or await connect(url, patience=0)
            models = [printable(name) for name in self._options.advertised(await self._served(server))]
            loaded = [] if row.backend else [identity.served_model for identity in await server.loaded()]
        except UnavailableError as error:
            await self._pause(row, storable(error))
            return
        if row.backend is None:
            self._resume(server, models, loaded)
        elif models != row.models:
            self._registration.update(models=models)
            log.info("The server's models are now: %s.", ", ".join(models) or "none")

    async def _served(self, server: Server) -> list[str]:
        """With the names that --map gives, where they are aliases or missing from the listing."""
        served = await server.models()
        listed = set(map(canonical, served))
        for name in self._options.model_map.values():
            # Asked once, since it may take a ping.
            if canonical(name) not in listed and name not in self._unlisted:
                self._unlisted[name] = await server.serves(name)
        return served + [name for name, serves in self._unlisted.items() if serves and canonical(name) not in listed]

    async def _pause(self, row: Worker, problem: str) -> None:
        if self._server:
            await self._server.aclose()
            self._unlisted.clear()
            self._server = None  # another kind of server may come back at that address
        if row.backend or row.problem != problem:
            self._registration.update(backend=None, problem=problem)
            log.warning("Not claiming trials. %s", problem)

    def _resume(self, server: Server, models: list[str], loaded: list[str]) -> None:
        in_memory = [name for name in self._options.advertised(loaded) if name in models]
        self._registration.update(
            server=server.url,
            backend=server.backend,
            models=models,
            problem=None,
            loaded_model=max(in_memory, key=lambda name: name in self._options.model_map, default=None),
        )
        log.info("Claiming trials for %s at %s, with: %s.", server.backend, server.url, ", ".join(models) or "no model")
        for name, served in self._options.model_map.items():
            if name not in models:
                log.warning("--map gives %s the name %s, which the server does not have.", name, served)


class Puller:
    """Fetches one missing model on each call. The listing then advertises it, so no trial waits for a download."""

    def __init__(self, registration: Registration, options: Options) -> None:
        self._registration, self._options = registration, options
        self._rest_until: dict[str, float] = {}

    def __call__(self) -> None:
        row = self._registration.read()
        if row is None or row.backend is None:
            return
        for model in wanted_models(self._registration.engine, row.name, row.pool):
            if not row.has(model) and self._rest_until.get(model, 0) <= time.monotonic():
                self._fetch(row, model)
                return

    def _fetch(self, row: Worker, model: str) -> None:
        errors = {name: why for name, why in row.pull_errors.items() if name != model}
        log.info("Pulling %s.", model)
        try:
            error = asyncio.run(self._pull(row.server, self._options.served_name(model)))
        except FaultError as failure:
            if failure.fault.status is None and failure.fault.kind == "transient":
                log.warning("Pulling %s was interrupted. %s", model, failure)
                return
            error = storable(failure)
        if error:
            log.warning("Cannot pull %s: %s", model, error)
            errors[model] = error
        self._rest_until[model] = time.monotonic() + (PULL_AGAIN_SECONDS if error else self._options.lease)
        self._registration.update(pull_errors=errors)

    async def _pull(self, url: str, served: str) -> str | None:
        server = await connect(self._options.server or url)
        try:
            await server.pull(served)
            listed = canonical(served) in map(canonical, await server.models())
        finally:
            await server.aclose()
        return None if listed else "It was fetched, but the server lists no chat model of exactly that name."
