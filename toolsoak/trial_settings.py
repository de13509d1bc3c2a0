"""The settings in effect: what was chosen, the server's own for the rest, and the limits of the test."""

from toolsoak.scenario.model import Scenario
from toolsoak.settings import Overrides, Settings
from toolsoak.transcript import Identity

# Real text averages about four bytes a token, so only a flood gets here before the token cap.
_BYTES_PER_TOKEN = 64
_MIN_BYTES = 65_536


def resolve_settings(
    scenario: Scenario, chosen: Overrides, identity: Identity | None, thinks: bool = False
) -> Settings:
    """`thinks` is for a model that was seen thinking although its server does not say so."""
    thinks = thinks or (chosen.think if chosen.think is not None else bool(identity and identity.thinks))
    max_tokens = chosen.max_tokens or (4_096 if thinks else 1_024)
    calls = scenario.most_calls
    given = chosen.model_dump(exclude_none=True)
    defaults = {
        "temperature": None,
        "time_limit": 180 + 20 * calls,
        "max_turns": calls + len(scenario.user_turns) + 4,
    }
    derived = {
        "max_tokens": max_tokens,
        "max_bytes": max(_MIN_BYTES, _BYTES_PER_TOKEN * max_tokens),
        "context": identity.context if identity else chosen.context,
    }
    own = identity.samplers | {"context": identity.context} if identity else {}
    own = {name: value for name, value in own.items() if name not in given and value is not None}
    return Settings.model_validate(defaults | given | own | derived | ({"not_sent": sorted(own)} if own else {}))
