"""`toolsoak serve`"""

import click

from toolsoak.cli.terminal import console
from toolsoak_api.app import serve


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs TOOLSOAK_API_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
def command(host: str, port: int) -> None:
    """Serve the dashboard and the HTTP API."""
    serve(
        host, port, lambda url: console().print(f"Dashboard: {url}\nAPI spec:  {url}/api/openapi.json", soft_wrap=True)
    )
