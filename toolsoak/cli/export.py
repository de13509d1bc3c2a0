"""toolsoak export"""

import click

from toolsoak.cli.chosen import chosen_configuration
from toolsoak.cli.result_options import as_document, rate, selection_options, write
from toolsoak.render.export import modelfile
from toolsoak.report.samples import Selection


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--min-reliability", "--reliability", "reliability", type=rate, help="As for `recommend`.")
@click.option("--max-memory", metavar="SIZE", help="When loaded, such as 11GB or 24GiB.")
@selection_options
@click.option("--target", metavar="NAME", help="Only this server or pool.")
@click.option("--format", "form", type=click.Choice(["json", "modelfile"]), default="json", show_default=True)
def command(
    reference: str | None,
    reliability: float | None,
    max_memory: str | None,
    only: Selection,
    target: str | None,
    form: str,
) -> None:
    """Print the recommended configuration as it ran, or that of -m and --variant.

    JSON is for an agent's code or `proxy --config`, and a Modelfile for `ollama create`.
    What the format cannot carry goes to stderr.
    """
    found = chosen_configuration(reference, only, reliability, max_memory, target)
    text, notes = modelfile(found) if form == "modelfile" else (as_document(found), found.notes)
    write(None, [text])
    click.echo("\n".join([found.evidence, *(f"Note: {note}" for note in notes)]), err=True)
