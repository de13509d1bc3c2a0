"""toolsoak import"""

from pathlib import Path

import click

from toolsoak.errors import InputError
from toolsoak.importers.bfcl.sets import import_sets
from toolsoak.text import plural, printable


@click.group("import")
def command() -> None:
    """Turn another benchmark's cases into scenarios."""


@command.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the scenario files. Several imports can share one.",
)
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Import only N cases, drawn from all FILEs.")
@click.option("--seed", default=0, show_default=True, help="The same seed draws the same sample.")
def bfcl(files: tuple[Path, ...], out: Path, sample: int | None, seed: int) -> None:
    """Import single-turn Python sets of BFCL v4, live sets included.

    FILE holds the questions, such as BFCL_v4_simple_python.json. Its answers are found in possible_answer/ beside it.
    """
    imported = import_sets(files, out, sample, seed)
    for case_id, reason in imported.skipped.items():
        click.echo(printable(f"Skipped {case_id}: {reason}."))
    if not imported.written:
        raise InputError("No case could be imported.")
    skipped = f", and skipped {len(imported.skipped):,}" if imported.skipped else ""
    click.echo(printable(f"Wrote {plural(len(imported.written), 'scenario')} to {out}{skipped}."))
