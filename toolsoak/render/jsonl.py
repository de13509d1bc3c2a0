"""A sweep's trials as JSON Lines."""

import json
from collections.abc import Iterator

from sqlalchemy import Engine

from toolsoak.store.browse import TrialFilter, list_results


def trial_lines(engine: Engine, sweep_id: int, batch: int = 1000) -> Iterator[str]:
    """One finished trial a line, in ASCII, a batch at a time. No connection is held while the reader is busy."""
    after = None
    while results := list_results(engine, TrialFilter(sweep_id=sweep_id), batch, after=after):
        yield "".join(json.dumps(result.model_dump(mode="json")) + "\n" for result in results)
        after = results[-1].trial_id
