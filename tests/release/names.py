"""Every name that a user's program may rely on, as found on a release's database."""

import inspect
import json
import re
from enum import Enum

import click
import sqlalchemy as sa
from fastapi.testclient import TestClient
from pydantic import BaseModel

import toolsoak
from tests.release.stored import FIRST, run, run_json, stored_transcripts
from toolsoak.cli import main
from toolsoak.store.database import open_database
from toolsoak_api.app import create_app

VIEWS = ["results", "reliability", "daily_reliability", "step_results", "trial_attempts", "argument_errors"]
COMMANDS = [
    *("report variants", "report openai", "report halted", "report nightly --history 2", "status", "workers"),
    *("compare baseline distinct-names --sweep variants", "recommend variants --min-reliability 0.1"),
    *("recommend variants", "gate nightly --floor 0.9 --history 1", "scenarios services", "schedule list"),
]
PATHS = [
    *("sweeps", "sweeps/waiting", "sweeps/variants/report", "sweeps/variants/recommendation?min_reliability=0.1"),
    *("history?name=nightly", "compare?a=baseline&b=distinct-names&sweep=variants", "trials", "trials/1"),
    *("workers", "schedules", "schedules/weekly", "scenarios", "sweeps/unknown"),
]
PAGES = ["/", "/sweeps", "/sweeps/1", "/cells/1", "/trials", "/trials/1", "/history", "/fleet", "/healthz", "/metrics"]
# What these hold is the user's or the model's, and no name of ours.
_FREE_FORM = {"arguments", "parameters", "values", "real_names"}
_DEEPEST = 8


def public_names(release):
    trials = [trial for trial, _ in stored_transcripts(release)]
    has_search = release != FIRST
    engine = open_database()
    with TestClient(create_app(engine), base_url="http://localhost") as client:
        found = {
            "commands": _command_names(main, "toolsoak"),
            "command output": _output_names(trials, has_search),
            "views": _view_names(sa.inspect(engine)),
            "routes": _route_names(client),
            "answers": _answer_names(client, trials, has_search),
            "python": _python_names(),
            "python results": _result_names(trials, has_search),
        }
        return {kind: sorted(set(names)) for kind, names in found.items()}


def _command_names(command, path):
    yield path
    context = click.Context(command)
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield from (f"{path} argument {place}" for place in range(1, len(arguments) + 1))
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for flag in option.opts + option.secondary_opts:
            yield f"{path} {flag}"
            yield from (f"{path} {flag} {choice}" for choice in getattr(option.type, "choices", ()))
            if option.multiple:
                yield f"{path} {flag} (repeatable)"
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command_names(command.get_command(context, name), f"{path} {name}")


def _view_names(inspector):
    for view in set(VIEWS) & set(inspector.get_view_names()):
        yield from (f"{view}.{column['name']}" for column in inspector.get_columns(view))


def _output_names(trials, has_search):
    for command in COMMANDS + ["recommend found", "export -m good --variant v2 own"] * has_search:
        yield from _fields(run_json(*command.split(), statuses=(0, 1)), f"{command.split()[0]} ")
    for trial in trials:
        yield from _fields(run_json("show", trial), "show ")
    yield from _fields([*map(json.loads, run("report", "variants", "--format", "jsonl").splitlines())], "report jsonl ")
    heading = run("report", "variants", "--format", "csv").lstrip("\ufeff").splitlines()[0]
    yield from (f"report csv {column}" for column in heading.split(","))


def _route_names(client):
    spec = client.get("/api/openapi.json").json()
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} takes {parameter['name']}" for parameter in operation.get("parameters", ()))
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"schema {name}.{member}" for member in [*schema.get("properties", ()), *schema.get("enum", ())])
    yield from (f"page {page}" for page in PAGES if client.get(page).status_code == 200)
    yield from (f"metric {name}" for name in re.findall(r"# TYPE (\w+)", client.get("/metrics").text))


def _answer_names(client, trials, has_search):
    for path in PATHS + ["sweeps/found/search"] * has_search:
        yield from _fields(client.get(f"/api/{path}").json(), f"{path.partition('?')[0]} ")
    for trial in trials:
        yield from _fields(client.get(f"/api/trials/{trial}/transcript").json(), "transcript ")


def _python_names():
    for name in toolsoak.__all__:
        yield name
        if inspect.isclass(value := getattr(toolsoak, name)):
            yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-1])
            continue
        yield f"{name} is {'async' if inspect.iscoroutinefunction(value) else 'sync'}"
        for place, parameter in enumerate(inspect.signature(value).parameters.values(), 1):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                yield f"{name}({parameter.name}) is argument {place}"
            if parameter.kind is not parameter.VAR_KEYWORD:
                yield f"{name}({parameter.name})"


def _result_names(trials, has_search):
    results = {
        "read_report()": [toolsoak.read_report(name) for name in ("variants", "openai")],
        "read_search()": [toolsoak.read_search("found")] if has_search else [],
        "read_trials()[]": toolsoak.read_trials("variants"),
        "read_transcript()": [toolsoak.read_transcript(trial) for trial in trials],
    }
    for call, values in results.items():
        for value in values:
            yield from _fields(value, call)
            yield from _fields(value.model_dump(), f"{call}.model_dump()")


def _fields(value, path, depth=0):
    """The path to each key of plain data, and to each attribute of our own objects."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _fields(item, f"{path}[]", depth)
    elif depth < _DEEPEST:
        for name, member in _members(value).items():
            yield f"{path}.{name}"
            if name not in _FREE_FORM:
                yield from _fields(member, f"{path}.{name}", depth + 1)


def _members(value):
    if isinstance(value, dict):
        return value
    if isinstance(value, Enum) or not type(value).__module__.startswith("toolsoak"):
        return {}
    names = [name for name in set(dir(value)) - set(dir(BaseModel)) if not name.startswith("_")]
    return {name: member for name in names if not callable(member := getattr(value, name))}
