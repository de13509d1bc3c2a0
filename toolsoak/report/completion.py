"""Whether a sweep that has ended did its job, whatever its models' rates. This decides the exit status of `run`."""

from sqlalchemy import Engine

from toolsoak.store.sweeps import Sweep, progress
from toolsoak.store.tallies import spoiled_cells
from toolsoak.text import plural


def why_incomplete(engine: Engine, sweep: Sweep) -> str | None:
    if sweep.cancelled_at:
        missing = plural(progress(engine, sweep.id).cancelled, "trial")
        return f"Sweep {sweep.id} was cancelled, with {missing} not run. `toolsoak resume` runs them."
    if reasons := spoiled_cells(engine, sweep.id):
        return (
            f"Errors that are not the model's left {plural(len(reasons), 'cell')} with no scored trial. {reasons[0]} "
            f"Once that is mended, run `toolsoak resume {sweep.id} --retry-errors`; but if you edit a scenario, "
            "start a new sweep."
        )
    return None
