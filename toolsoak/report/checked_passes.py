"""How many of a random sample of passes a person has confirmed."""

from collections import defaultdict

from sqlalchemy import Engine

from toolsoak.report.shapes import Document
from toolsoak.stats.distributions import ALPHA
from toolsoak.stats.intervals import exact_bounds
from toolsoak.store.questions import answers_to, sampled


class CheckedPasses(Document):
    model: str
    variant: str
    target: str | None
    drawn: int
    confirmed: int
    wrong: int
    low: float
    """The least share of all its passes that are right, at 95% confidence. An unchecked one counts as wrong."""


def checked_passes(engine: Engine, sweep_id: int) -> list[CheckedPasses]:
    with engine.connect() as connection:
        rows = sampled(connection, sweep_id)
        answers = answers_to(connection, {row.question_id for row in rows})
    words = defaultdict(list)
    for row in rows:
        words[row.model, row.variant, row.target].append((given := answers.get(row.question_id)) and given.right)
    return [
        CheckedPasses(
            model=model,
            variant=variant,
            target=target,
            drawn=len(own),
            confirmed=own.count(True),
            wrong=own.count(False),
            low=exact_bounds(own.count(True), len(own), ALPHA).low,
        )
        for (model, variant, target), own in words.items()
    ]
