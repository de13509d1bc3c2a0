"""toolsoak record"""

from pathlib import Path

import click

from toolsoak.cli.import_options import out_option, overwrite_option, reads_option, tools_option, writes_option
from toolsoak.importers.chats.importer import Importer
from toolsoak.proxy.serving import record
from toolsoak.render.imported import describe_recording
from toolsoak.scenario.tool_sets import read_tool_set
from toolsoak.text import printable


@click.command()
@click.option("--server", required=True, metavar="URL", help="The server that your agent uses now.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback lets other machines in.")
@click.option("--port", type=click.IntRange(0, 65535), default=11435, show_default=True, help="0 takes a free one.")
@out_option
@writes_option
@reads_option
@tools_option
@overwrite_option
def command(
    server: str,
    host: str,
    port: int,
    out: Path,
    writes: tuple[str, ...],
    reads: tuple[str, ...],
    tools: Path | None,
    overwrite: bool,
) -> None:
    """Pass a live agent's requests to its server, and write its conversations as scenarios.

    It records Ollama's API, OpenAI's chat completions and Responses, and Anthropic's Messages. Stop it with Ctrl-C.
    """
    with Importer(out, overwrite, writes, reads, read_tool_set(tools) if tools else ()) as importer:
        record(server, host, port, importer, lambda line: click.echo(printable(line)))
        click.echo("\n".join(describe_recording(importer.summary(), out)))
        if importer.summary().scenarios:
            importer.check_tool_names()
