"""Point estimates beside the pass rate."""

from collections.abc import Sequence
from math import comb


def pass_hat_k(passed: int, scored: int, k: int) -> float | None:
    """The unbiased estimate of the chance that k trials in a row all pass. It needs at least k trials."""
    return comb(passed, k) / comb(scored, k) if scored >= k else None


def percentile(ordered: Sequence[float], share: float) -> float | None:
    """Interpolated linearly between the sorted values."""
    if not ordered:
        return None
    index, part = divmod(share * (len(ordered) - 1), 1)
    below, above = ordered[int(index)], ordered[min(int(index) + 1, len(ordered) - 1)]
    return below + part * (above - below)
