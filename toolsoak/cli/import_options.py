"""The options that `import`, `record` and `proxy` share."""

from pathlib import Path

import click

from toolsoak.text import decode


def _text_of(_: click.Context, __: click.Parameter, file: Path | None) -> str:
    try:
        return decode(file.read_bytes()).replace("\r\n", "\n").rstrip("\n") if file else ""
    except UnicodeError:
        raise click.BadParameter(f"{file} is not UTF-8 text.") from None


out_option = click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the scenario files. Several imports can share one.",
)
writes_option = click.option(
    "--writes", multiple=True, metavar="TOOL", help="A tool that changes something. Repeatable."
)
reads_option = click.option(
    "--reads", multiple=True, metavar="TOOL", help="A tool that only looks something up. Repeatable."
)
tools_option = click.option(
    "--tools", metavar="FILE", type=click.Path(path_type=Path), help="A tool set, for a log that has none."
)
system_option = click.option(
    "--system",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_text_of,
    help="The system prompt, for a log that has none.",
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace the files of an earlier import, with your edits to them."
)
