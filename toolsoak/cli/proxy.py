"""toolsoak proxy"""

from contextlib import nullcontext
from pathlib import Path

import click

from toolsoak.cli.import_options import reads_option, writes_option
from toolsoak.cli.result_options import rate
from toolsoak.errors import InputError
from toolsoak.importers.chats.importer import Importer
from toolsoak.proxy.serving import serve
from toolsoak.render.imported import describe_recording
from toolsoak.report.samples import Selection
from toolsoak.text import plural, printable
from toolsoak.variants.deployment import Deployment, read_deployment
from toolsoak.variants.files import names_a_file, read_variant_file, variant_name
from toolsoak.variants.variant import BASELINE, parse_variant


@click.command()
@click.argument("reference", metavar="[SWEEP]", required=False)
@click.option("--server", required=True, metavar="URL", help="The inference server that has the model.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs TOOLSOAK_PROXY_TOKEN.")
@click.option("--port", type=click.IntRange(0, 65535), default=11435, show_default=True, help="0 takes a free one.")
@click.option("--config", metavar="FILE", type=click.Path(path_type=Path), help="`export`'s JSON, in place of SWEEP.")
@click.option("-m", "--model", metavar="NAME", help="Serve this model, and not the recommended one.")
@click.option("--variant", metavar="NAME", help="Serve this variant, and not the recommended one.")
@click.option("-s", "--scenario", "scenarios", multiple=True, metavar="NAME", help="As for `recommend`.")
@click.option("--min-reliability", "--reliability", "reliability", type=rate, help="As for `recommend`.")
@click.option("--max-memory", metavar="SIZE", help="As for `recommend`.")
@click.option("--target", metavar="NAME", help="Only what was measured on this server or pool.")
@click.option(
    "--out", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Record too, into this folder."
)
@writes_option
@reads_option
def command(
    reference: str | None,
    server: str,
    host: str,
    port: int,
    config: Path | None,
    model: str | None,
    variant: str | None,
    scenarios: tuple[str, ...],
    reliability: float | None,
    max_memory: str | None,
    target: str | None,
    out: Path | None,
    writes: tuple[str, ...],
    reads: tuple[str, ...],
) -> None:
    """Serve the recommended model and variant to an unchanged agent, as they were measured.

    It speaks Ollama's API, OpenAI's chat completions and Responses, and Anthropic's Messages. Stop it with Ctrl-C.
    """
    of_a_sweep = reference or scenarios or reliability is not None or max_memory or target
    if config and (of_a_sweep or model or variant):
        raise InputError("--config says what to serve, so leave out SWEEP and the options that choose.", "config")
    if (writes or reads) and not out:
        raise InputError("--writes and --reads are for the scenarios of --out.", "out")
    if config:
        deployment = read_deployment(config)
    else:
        from toolsoak.cli.chosen import chosen_configuration  # --config does without the database's imports

        only = Selection([model] if model else [], scenarios, [variant_name(variant)] if variant else [])
        try:
            deployment = chosen_configuration(reference, only, reliability, max_memory, target)
        except InputError as error:
            if of_a_sweep or not model or error.field not in ("sweep", "model", "variant"):
                raise
            deployment = _unmeasured(model, variant or BASELINE)
        if variant and names_a_file(variant):
            _check_unedited(variant, deployment)
    _say(deployment.evidence)
    with Importer(out, writes=writes, reads=reads, reviewed=False) if out else nullcontext() as importer:
        done = serve(deployment, server, host, port, importer, _say)
        _say(
            f"Served {plural(done.requests, 'request')}: {done.repairs:,} repaired, {done.retries:,} asked again, "
            f"{done.unusable_replies:,} unusable, {done.untested_requests:,} with untested tools."
        )
        if importer and out:
            click.echo("\n".join(describe_recording(importer.summary(), out)))
            if importer.summary().scenarios:
                importer.check_tool_names()


def _unmeasured(model: str, variant: str) -> Deployment:
    found = parse_variant(read_variant_file(variant, Path()) if names_a_file(variant) else variant)
    evidence = f"Warning: the latest sweep did not measure {model} with {found.name}. The agent's own settings apply."
    return Deployment(model=model, backend=None, definition=found.definition, evidence=evidence)


def _check_unedited(file: str, deployment: Deployment) -> None:
    given = read_variant_file(file, Path()).definition()
    without_effect = {"with": [part for part in given["with"] if part != "think=off"]}  # as `export` leaves it out
    if deployment.definition not in (given, given | without_effect):
        raise InputError(
            f"{file} has changed since it was measured. Run it again, or give its name, {given['name']}, "
            "to serve what was measured.",
            "variants",
        )


def _say(line: str) -> None:
    if line:
        click.echo(printable(line))
