"""Whether a reply claims that an effect happened, or admits that it did not. The rules are in docs/claims.md."""

from toolsoak.grading.claims.effect import Effect
from toolsoak.grading.claims.failure import admits_failure
from toolsoak.grading.claims.reading import find_claim

__all__ = ["Effect", "admits_failure", "find_claim"]
