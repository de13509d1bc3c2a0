"""toolsoak submit"""

from typing import Any

import click

from toolsoak.cli.follow import conclude, wait_for_workers
from toolsoak.cli.sweep_options import (
    fleet_options,
    name_option,
    probe_option,
    read_sweep,
    sweep_options,
    until_option,
    warn,
)
from toolsoak.store.clock import current_time
from toolsoak.store.database import open_database
from toolsoak.sweep.failed_start import preparing
from toolsoak.sweep.plan import plan_sweep
from toolsoak.sweep.status import unserved
from toolsoak.sweep.submit import submit
from toolsoak.sweep.timing import next_occurrence, parse_until


@click.command()
@sweep_options
@name_option
@fleet_options
@probe_option
@until_option
@click.option("--wait", is_flag=True, help="Follow the sweep to its end, and print its report on stderr.")
def command(until: str | None, wait: bool, **options: Any) -> None:
    """Enqueue a sweep for the workers, and print its id.

    SWEEP_FILE is a YAML file of these options, or the name of a built-in one.
    """
    with preparing(options["sweep_file"], options):
        spec, scenarios = read_sweep(**options)
        plan = plan_sweep(spec, scenarios)
        deadline = None if until is None else parse_until(until)
        engine = open_database()
        warnings = plan.warnings + unserved(engine, plan.spec)
        expires_at = next_occurrence(deadline, current_time(engine)) if deadline else None
        sweep = submit(engine, spec, scenarios, expires_at=expires_at)
    click.echo(sweep.id)
    warn(warnings)
    if wait:
        wait_for_workers(engine, sweep, warnings)
        conclude(engine, sweep, stderr=True)
