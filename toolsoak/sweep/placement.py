"""The servers of one `run`: their names, their keys, their slots, and the other names of their models."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from toolsoak.errors import InputError
from toolsoak.runner.slots import SlotCount, read_slots
from toolsoak.servers.connect import KEY_VARIABLE, connect
from toolsoak.servers.link import parse_url
from toolsoak.servers.models import ModelMap
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.store.sweeps import Sweep
from toolsoak.text import excerpt

_NAMED = re.compile(r"(\w[\w.@:+-]{0,99})=(.+)", re.DOTALL)
_EVERY_SERVER = ""
DEFAULT_SLOTS: dict[str, SlotCount] = {_EVERY_SERVER: "auto"}
"""It is stored with each new sweep and schedule. One that was stored with none runs one trial at a time."""


@dataclass(frozen=True)
class Address:
    name: str | None
    """Its cells' target. A run's only server needs none."""
    url: str | None
    """None finds the server on this machine."""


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
        return cls(addresses, read_model_map(model_map), DEFAULT_SLOTS | _read_slots(slots, addresses))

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
