"""The settings in effect: what was chosen, and the defaults for the rest."""

from toolsoak.scenario.model import Scenario
from toolsoak.settings import DEFAULT_TEMPERATURE, Overrides, Settings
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
    calls = len(scenario.expected_calls)
    return Settings(
        temperature=DEFAULT_TEMPERATURE if chosen.temperature is None else chosen.temperature,
        top_p=chosen.top_p,
        think=chosen.think,
        max_tokens=max_tokens,
        max_bytes=max(_MIN_BYTES, _BYTES_PER_TOKEN * max_tokens),
        context=identity.context if identity else chosen.context,
        time_limit=chosen.time_limit or 180 + 20 * calls,
        max_turns=chosen.max_turns or calls + len(scenario.user_turns) + 4,
        raw_tokens=chosen.raw_tokens is not False,
    )
