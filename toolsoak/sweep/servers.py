"""The servers of one `run`: their names, their keys, and what each calls a model."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Self

from toolsoak.errors import InputError, UnavailableError
from toolsoak.mistake import closest
from toolsoak.runner.slots import SlotCount, read_slots
from toolsoak.servers.connect import KEY_VARIABLE, connect
from toolsoak.servers.link import parse_url
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.store.sweeps import Sweep
from toolsoak.sweep.plan import Target
from toolsoak.text import excerpt

ModelMap = Mapping[str, Sequence[str]]
"""By a sweep's name for a model, the names that servers may have for it."""

_NAMED = re.compile(r"(\w[\w.@:+-]{0,99})=(.+)", re.DOTALL)
_EVERY_SERVER = ""


@dataclass(frozen=True)
class Address:
    name: str | None
    """Its cells' target. A run's only server needs none."""
    url: str | None
    """None finds the server on this machine."""


@dataclass(frozen=True)
class OpenServer:
    name: str | None
    server: Server
    models: dict[str, str]
    """The server's own names, by the canonical ones that the sweep uses."""
    listed: list[str]
    """All that it lists, for messages."""
    cannot_chat: Sequence[str] = ()
    """Wanted models that it has, but not for chat."""

    @property
    def target(self) -> Target:
        return Target(self.name, self.server.backend, self.models)


@dataclass(frozen=True)
class Placement:
    """Where a sweep of `run` runs."""

    addresses: list[Address]
    model_map: ModelMap
    slots: Mapping[str, SlotCount] = field(default_factory=dict)
    """By the server's name."""

    @classmethod
    def read(cls, servers: Sequence[str] = (), model_map: Iterable[str] = (), slots: Sequence[str] = ()) -> Self:
        """From the values of --server, --map and --slots."""
        addresses = _read_addresses(servers) or [Address(None, None)]
        return cls(addresses, read_model_map(model_map), _read_slots(slots, addresses))

    @classmethod
    def of(
        cls, sweep: Sweep, servers: Sequence[str] = (), model_map: Iterable[str] = (), slots: Sequence[str] = ()
    ) -> Self:
        """The one that it started with, changed by the values of --server, --map and --slots."""
        if not sweep.server and (servers or model_map or slots):
            option = "--server" if servers else "--map" if model_map else "--slots"
            raise InputError(
                f"Sweep {sweep.id} belongs to the workers, which have their own servers. Leave out {option}."
            )
        urls = {each["name"]: each["url"] for each in sweep.spec.get("servers", ())} or {None: sweep.server}
        for moved in _read_addresses(servers):
            name = moved.name
            if name is None:
                name = next(iter(urls)) if len(urls) == 1 else parse_url(moved.url or "").netloc.decode()
            if name not in urls:
                fix = "one server: give --server URL" if None in urls else f"{', '.join(map(str, urls))}: give NAME=URL"
                raise InputError(f"Sweep {sweep.id} has no server named '{name}'. It ran on {fix}.", "server")
            urls[name] = moved.url
        names = dict(sweep.spec.get("model_map", {}))
        for model, others in read_model_map(model_map).items():
            names[model] = [*others, *names.get(model, ())]
        addresses = [Address(*each) for each in urls.items()]
        counts = _read_slots(slots, addresses)
        return cls(addresses, names, counts if _EVERY_SERVER in counts else sweep.spec.get("slots", {}) | counts)

    def slots_on(self, address: Address) -> SlotCount:
        return self.slots.get(address.name or _EVERY_SERVER) or self.slots.get(_EVERY_SERVER, 1)

    def to_stored(self) -> dict[str, Any]:
        """For the sweep's stored spec. One server with no name has a column of its own."""
        named = [asdict(address) for address in self.addresses if address.name]
        parts = {"servers": named, "model_map": self.model_map, "slots": self.slots}
        return {key: value for key, value in parts.items() if value}


def _read_addresses(given: Sequence[str]) -> list[Address]:
    """From `URL` or `NAME=URL`. Of several, one without a name goes by its host and port."""
    texts = list(dict.fromkeys(text.strip() for text in given))
    addresses = []
    for text in texts:
        if named := _NAMED.fullmatch(text):
            addresses.append(Address(named[1], named[2]))
        else:
            addresses.append(Address(parse_url(text).netloc.decode() if len(texts) > 1 else None, text))
    variables = [_own_key_variable(address) for address in addresses]
    for address, variable in zip(addresses, variables, strict=True):
        if variables.count(variable) > 1:
            raise InputError(
                f"Two servers go by '{address.name}'. Give each its own name: --server NAME=URL.", "server"
            )
    return addresses


def _read_slots(given: Sequence[str], addresses: Sequence[Address]) -> dict[str, SlotCount]:
    """From `N` or `NAME=N`, where N may be `auto`."""
    names = [address.name for address in addresses if address.name]
    counts: dict[str, SlotCount] = {}
    for text in given:
        name, _, count = map(str.strip, text.rpartition("="))
        if name and name not in names:
            fix = f"The servers are {', '.join(names)}" if names else "Give the number alone"
            raise InputError(f"--slots names '{excerpt(name)}', and no server goes by that. {fix}.", "slots")
        counts[name] = read_slots(count)
    return counts


def read_model_map(pairs: Iterable[str]) -> dict[str, list[str]]:
    """From `NAME=SERVER_NAME`."""
    names: dict[str, list[str]] = {}
    for pair in dict.fromkeys(pairs):
        name, _, served = map(str.strip, pair.partition("="))
        if not (name and served and pair.isprintable()):
            raise InputError(f"--map '{excerpt(pair)}' is not NAME=SERVER_NAME, as in qwen3:8b=Qwen3-8B-4bit.", "map")
        names.setdefault(canonical(name), []).append(served)
    return names


def _own_key_variable(address: Address) -> str:
    return re.sub(r"\W", "_", f"{KEY_VARIABLE}_{address.name}").upper() if address.name else KEY_VARIABLE


def key_warnings(addresses: Sequence[Address]) -> list[str]:
    variables = list(map(_own_key_variable, addresses))
    if len(variables) == 1 or not os.environ.get(KEY_VARIABLE) or any(map(os.environ.get, variables)):
        return []
    return [f"{KEY_VARIABLE} goes to none of several servers. Each has its own: {', '.join(variables)}."]


async def connect_to(address: Address, *, alone: bool) -> Server:
    """The general key could be any one server's, so it goes only to a run's only server."""
    own = _own_key_variable(address)
    return await connect(address.url, key_variable=KEY_VARIABLE if alone and not os.environ.get(own) else own)


async def find_models(name: str | None, server: Server, wanted: Sequence[str], model_map: ModelMap) -> OpenServer:
    """Those of the wanted ones that it has, or with none wanted its usual ones. A name with `*` is a pattern."""
    listed = {canonical(model): model for model in await (server.models() if wanted else server.default_models())}

    async def own_name(model: str) -> str | None:
        for each in [*model_map.get(canonical(model), ()), model]:
            if canonical(each) in listed or await server.serves(each):
                return listed.get(canonical(each), each)
        return None

    sweeps_name = {canonical(other): model for model, others in model_map.items() for other in others}
    renamed = {key: own for key, own in listed.items() if key not in sweeps_name}
    renamed |= {sweeps_name[key]: own for key, own in listed.items() if key in sweeps_name}
    models: dict[str, str] = {}
    for model in wanted or ["*"]:
        if "*" in model and canonical(model) not in listed:
            models |= {key: own for key, own in renamed.items() if _fits(model, key, own)}
        elif own := await own_name(model):
            models[canonical(model)] = own
    lacking = {canonical(model) for model in wanted if "*" not in model} - models.keys()
    installed = {canonical(each.served_model) for each in await server.listed()} if lacking else set()
    return OpenServer(name, server, models, list(listed), sorted(lacking & installed))


def choose_models(wanted: Sequence[str], servers: Sequence[OpenServer]) -> tuple[list[str], list[str]]:
    """The sweep's models, and those of them that no server has. At least one must be able to run."""
    found = [(key, own) for each in servers for key, own in each.models.items()]
    if not found and not wanted:
        raise UnavailableError(f"{_subject(servers)} no chat model. Install one, or try `toolsoak demo`.")
    chosen, absent = [], []
    for model in wanted or ["*"]:
        if any(key == canonical(model) for key, _ in found):
            chosen.append(model)
        elif fitting := [(key, own) for key, own in found if _fits(model, key, own)]:
            chosen += [own if canonical(own) == key else key for key, own in fitting]
        else:
            chosen.append(model)
            absent.append(model)
    if absent == chosen:
        raise no_such_model(absent[0], servers)
    return chosen, absent


def _fits(pattern: str, *names: str) -> bool:
    spellings = (canonical(name).lower() + tag for name in names for tag in ("", ":latest"))
    return "*" in pattern and any(fnmatchcase(each, pattern.lower()) for each in spellings)


def no_such_model(model: str, servers: Sequence[OpenServer]) -> InputError:
    served = dict.fromkeys(name for each in servers for name in each.listed)
    meant = closest(canonical(model), served)
    fix = f"Did you mean {meant}? " if meant else ""
    if "," in model:
        fix = "Give -m once for each model. "
    elif any(canonical(model) in each.cannot_chat for each in servers):
        fix = "It is installed, but cannot chat: it may be an embedding model. "
    elif "*" not in model and any(each.server.backend == "ollama" for each in servers):
        fix += f"`ollama pull {excerpt(model, 200)}` fetches it. "
    has = f"{'It has' if len(servers) == 1 else 'They have'}: {excerpt(', '.join(served), 1000) or 'none'}"
    return InputError(f"{_subject(servers)} no chat model {model!r}. {fix}{has}.", "models")


def model_warnings(models: Sequence[str], servers: Sequence[OpenServer], model_map: ModelMap) -> list[str]:
    served = {canonical(own) for each in servers for own in [*each.listed, *each.models.values()]}
    warnings = [
        f"--map gives {name} the name {other}, which no server has."
        for name, others in model_map.items()
        for other in others
        if canonical(other) not in served
    ]
    running = set(map(canonical, models))
    for name in model_map:
        if name not in served and name not in running:
            meant = closest(name, sorted(running))
            warnings.append(
                f"--map has no effect for {name}, which no server has and this sweep does not run."
                + f" Did you mean {meant}?" * bool(meant)
            )
    for each in servers:
        if lacking := [model for model in models if canonical(model) not in each.models]:
            warnings.append(
                f"{each.name} does not run {excerpt(', '.join(lacking), 200)}: it has no model of that name. "
                f"To pair one with its name there, add --map {excerpt(lacking[0], 200)}=ITS_NAME. "
                f"It has: {excerpt(', '.join(each.listed), 300) or 'none'}."
            )
    return warnings


def _subject(servers: Sequence[OpenServer]) -> str:
    urls = ", ".join(each.server.url for each in servers)
    return f"The server at {urls} has" if len(servers) == 1 else f"The servers at {urls} have"
