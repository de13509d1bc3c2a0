"""toolsoak import"""

from collections.abc import Iterable
from pathlib import Path

import click

from toolsoak.cli.import_options import (
    out_option,
    overwrite_option,
    reads_option,
    system_option,
    tools_option,
    writes_option,
)
from toolsoak.errors import InputError
from toolsoak.importers.bfcl.sets import import_sets
from toolsoak.importers.chats.importer import Importer
from toolsoak.importers.chats.log import counted
from toolsoak.render.imported import describe_import
from toolsoak.scenario.tool_sets import read_tool_set
from toolsoak.text import plural, printable

_files = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
_seed = click.option("--seed", default=0, show_default=True, help="The same seed draws the same sample.")


@click.group("import")
def command() -> None:
    """Turn logged conversations, or another benchmark's cases, into scenarios."""


@command.command()
@_files
@out_option
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Import only N cases, drawn from all FILEs.")
@_seed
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


@command.command()
@_files
@out_option
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Write only N scenarios, drawn from all FILEs.")
@_seed
@writes_option
@reads_option
@tools_option
@system_option
@overwrite_option
def chats(
    files: tuple[Path, ...],
    out: Path,
    sample: int | None,
    seed: int,
    writes: tuple[str, ...],
    reads: tuple[str, ...],
    tools: Path | None,
    system: str,
    overwrite: bool,
) -> None:
    """Import logged conversations, as an agent file and a scenario for each user turn that matters.

    FILE is JSON or JSON Lines, or a folder of such files. Its format is found from its content: a chat API's requests,
    a framework's messages, a trace, or an agent's session.
    """
    with Importer(out, overwrite, writes, reads, read_tool_set(tools) if tools else (), system) as importer:
        _list_problems(problem for file in files for problem in importer.add_file(file))
        importer.check_tool_names()
        _list_problems(importer.write(sample=sample, seed=seed).problems)
        summary = importer.summary()
    if not summary.scenarios and not summary.kept:
        raise InputError("No scenario could be made. That takes a user's turn with tools on offer, and its reply.")
    click.echo("\n".join(describe_import(summary, out)))


def _list_problems(problems: Iterable[str]) -> None:
    for problem in counted(problems):
        click.echo(printable(problem), err=True)
