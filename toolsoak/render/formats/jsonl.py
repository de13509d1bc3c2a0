"""A sweep's trials as JSON Lines."""

import json
from collections.abc import Iterator

from toolsoak.choose.findings import SweepFindings


def render(findings: SweepFindings) -> Iterator[str]:
    """One finished trial a line, in ASCII."""
    return ("".join(json.dumps(trial.model_dump(mode="json")) + "\n" for trial in batch) for batch in findings.trials())
