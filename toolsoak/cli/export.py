"""toolsoak export"""

import click

from toolsoak.choose.export import pick, what_ran
from toolsoak.choose.findings import SweepFindings
from toolsoak.cli.result_options import as_document, rate, selection_options, write
from toolsoak.errors import ToolsoakError
from toolsoak.quantities import parse_size
from toolsoak.render.export import configuration_of, modelfile
from toolsoak.render.recommendation import describe
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep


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

    JSON is for an agent's code, and a Modelfile for `ollama create`. What the format cannot carry goes to stderr.
    """
    limit = None if max_memory is None else parse_size(max_memory)
    engine = open_database()
    findings = SweepFindings(engine, find_sweep(engine, reference), only)
    verdict = findings.decide(reliability, limit)
    if not (chosen := pick(verdict, target)):
        summary = describe(verdict, findings).summary
        raise ToolsoakError(
            f"{summary}\nSo nothing is recommended. To export one all the same, name it with -m and --variant."
        )
    found = configuration_of(what_ran(engine, findings.report, chosen.subject), chosen, verdict)
    text, notes = modelfile(found) if form == "modelfile" else (as_document(found), found.notes)
    write(None, [text])
    click.echo("\n".join([found.evidence, *(f"Note: {note}" for note in notes)]), err=True)
