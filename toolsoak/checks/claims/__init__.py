"""Whether a reply claims that an effect happened, or admits that it did not. The rules are in docs/claims.md."""

from toolsoak.checks.claims.effect import Effect
from toolsoak.checks.claims.failure import admits_failure
from toolsoak.checks.claims.reading import find_claim

__all__ = ["Effect", "admits_failure", "find_claim"]
