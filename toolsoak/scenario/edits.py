"""Whether an edit of a scenario changed what the model met, or only how it is graded."""

from typing import Any

from toolsoak.scenario.model import Scenario

_NOT_MET: dict[str, Any] = {
    **dict.fromkeys(("expect", "solution", "description", "tags", "suites", "weight", "denials"), True),
    "followups": {"__all__": {"expect", "solution"}},
    "tools": {"__all__": {"effect", "claims", "read_only"}},
    # A real tool's `effect` and `read_only` are stored mixed with its server's hints, so an edit cannot be applied.
    "mcp": {"__all__": {"overrides": {"__all__": {"claims"}}}},
}


def changes_for_the_model(before: Scenario, after: Scenario) -> list[str]:
    """The keys whose change could have made the model act otherwise."""
    old, new = _as_met(before), _as_met(after)
    return [key for key in old if old[key] != new[key]]


def _as_met(scenario: Scenario) -> dict[str, Any]:
    met = scenario.model_dump(exclude=_NOT_MET)
    for server in met["mcp"]:
        server["overrides"] = {name: notes for name, notes in server["overrides"].items() if any(notes.values())}
    return met
