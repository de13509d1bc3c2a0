"""Finding the models that a sweep names among those that its servers have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from toolsoak.errors import InputError, UnavailableError
from toolsoak.mistake import closest
from toolsoak.servers.names import canonical
from toolsoak.servers.protocol import Server
from toolsoak.text import excerpt

ModelMap = Mapping[str, Sequence[str]]
"""By a sweep's name for a model, the names that servers may have for it."""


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
