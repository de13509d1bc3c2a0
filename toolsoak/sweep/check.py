"""Checking scenario files, tool sets and sweep files before any model runs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from toolsoak.agent.replay import UselessModel, prove, useless_pass
from toolsoak.errors import InputError
from toolsoak.lint import agent_warnings, warnings
from toolsoak.progress import tracked
from toolsoak.scenario.agent_file import read_agent
from toolsoak.scenario.catalog import distinct, files_in, kind_of, locate_scenarios
from toolsoak.scenario.model import Scenario
from toolsoak.scenario.reader import Located, ScenarioReader
from toolsoak.scenario.tool_sets import read_tool_set
from toolsoak.scenario.validation import locate, place_in
from toolsoak.sweep.files import read_sweep_file, shipped_sweeps
from toolsoak.sweep.live_check import live_problems
from toolsoak.variants.files import read_variant_file
from toolsoak.variants.variant import parse_variant

_MOST_REPLAYS = 100


@dataclass
class Checked:
    """Each error starts with its file and line. One from a file that many include is given once."""

    errors: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, dict[str, None]] = field(default_factory=dict)
    """Each with the places that it is about."""
    useless_passes: dict[UselessModel, dict[str, None]] = field(default_factory=dict)
    """The names of the scenarios that each useless model passes."""
    scenarios: set[str] = field(default_factory=set)
    """The names of those that can be passed."""
    unstarted: dict[str, Located] = field(default_factory=dict)
    """Those of them whose MCP tools or `state` were taken on trust."""
    tool_sets: int = 0
    sweeps: int = 0
    variants: int = 0
    agents: list[Path] = field(default_factory=list)

    def warn(self, place: object, message: str) -> None:
        self.warnings.setdefault(message, {})[str(place)] = None

    @contextmanager
    def noting(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.errors.update(dict.fromkeys(f"{prefix}{line}" for line in str(error).splitlines()))


def check(references: Sequence[str], context: int | None = None, live: bool = False) -> Checked:
    """Goes on after a bad file, so that one run shows all that is wrong."""
    checked = Checked()
    located: list[Located] = []
    reader = ScenarioReader()
    for reference in references:
        with checked.noting():
            if not (paths := _files(reference)):
                located += locate_scenarios(reference)
            for path in tracked(paths, "Reading scenarios"):
                with checked.noting():
                    located += _check_file(path, reader, context, checked)
    _check_scenarios(located, context, checked)
    if not located:  # else the scenarios have warned, of their agent's tools as they change them
        for agent, tree in map(read_agent, checked.agents):
            for where, message in agent_warnings(agent.system, agent.tools):
                checked.warn(locate(tree, tree.place, where)[0], message)
    if live:
        _check_live(checked)
    return checked


def _check_live(checked: Checked) -> None:
    located, checked.unstarted = list(checked.unstarted.values()), {}
    for found, problems in zip(located, live_problems([each.scenario for each in located]), strict=True):
        for problem in problems:
            place, message = found.place(problem.where), f"{found.scenario.name} {problem.message}"
            if problem.is_error:
                checked.errors[f"{place}: {message}"] = None
            else:
                checked.warn(place, message)


def _files(reference: str) -> list[Path]:
    if os.path.exists(reference):  # noqa: PTH110 (this one never raises)
        return files_in(Path(reference)) if Path(reference).is_dir() else [Path(reference)]
    return [path for name, path in shipped_sweeps().items() if name == reference]


def _check_file(path: Path, reader: ScenarioReader, context: int | None, checked: Checked) -> list[Located]:
    match kind_of(path):
        case "sweep":
            _check_sweep(path, context, checked)
            checked.sweeps += 1
        case "tools":
            read_tool_set(path)
            checked.tool_sets += 1
        case "agent":
            read_agent(path)
            checked.agents.append(path)
        case "variant":
            read_variant_file(str(path), Path())
            checked.variants += 1
        case "scenarios":
            return reader.read(path)
    return []


def _check_sweep(path: Path, context: int | None, checked: Checked) -> None:
    spec = read_sweep_file(path)
    for index, variant in enumerate(spec.variants):
        with checked.noting(f"{place_in(path, ('variants', index))}: "):
            parse_variant(variant)
    located: list[Located] = []
    for index, reference in enumerate(spec.scenarios):
        with checked.noting(f"{place_in(path, ('scenarios', index))}: "):
            located += locate_scenarios(reference, path.parent)
    _check_scenarios(located, context or spec.context, checked)


def _check_scenarios(located: list[Located], context: int | None, checked: Checked) -> None:
    with checked.noting():
        distinct(located)
    for found in tracked(located, "Checking scenarios"):
        scenario = found.scenario
        if reason := _obstacle(scenario):
            checked.errors[f"{found.place(('expect',))}: {scenario.name} cannot be passed: {reason}"] = None
        else:
            checked.scenarios.add(scenario.name)
            if model := useless_pass(scenario):
                checked.useless_passes.setdefault(model, {})[scenario.name] = None
            if scenario.mcp or scenario.state:
                checked.unstarted[scenario.name] = found
        for where, message in warnings(scenario, context):
            checked.warn(found.place(where), message)


def unpassable(scenarios: Sequence[Scenario]) -> list[str]:
    """Warnings for a sweep that is about to start. They stop nothing, since a replay may just have found no example.

    Only so many are replayed as keep nobody waiting. Those with `like` come last, since a log seldom holds a slip.
    """
    replayed = sorted(scenarios, key=lambda scenario: bool(scenario.expect.like))[:_MOST_REPLAYS]
    found = [
        f"{scenario.name} may fail every model: {reason} See `toolsoak check`."
        for scenario in tracked(replayed, "Checking scenarios")
        if (reason := _obstacle(scenario))
    ]
    if sum(not scenario.expect.like for scenario in scenarios) > _MOST_REPLAYS:
        found.append(
            f"Only {_MOST_REPLAYS} of the {len(scenarios):,} scenarios were checked. `toolsoak check` checks all."
        )
    return found


def _obstacle(scenario: Scenario) -> str | None:
    try:
        return prove(scenario)
    except ValidationError as failure:
        return f"with its values filled in, {failure.errors()[0]['msg'].removeprefix('Value error, ')}"
