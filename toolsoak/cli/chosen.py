"""The configuration that `export` prints and `proxy` serves."""

from toolsoak.choose.export import pick, what_ran
from toolsoak.choose.findings import SweepFindings
from toolsoak.errors import ToolsoakError
from toolsoak.quantities import parse_size
from toolsoak.render.export import Configuration, configuration_of
from toolsoak.render.recommendation import describe
from toolsoak.report.samples import Selection
from toolsoak.store.database import open_database
from toolsoak.store.sweeps import find_sweep


def chosen_configuration(
    reference: str | None, only: Selection, reliability: float | None, max_memory: str | None, target: str | None
) -> Configuration:
    limit = None if max_memory is None else parse_size(max_memory)
    engine = open_database()
    findings = SweepFindings(engine, find_sweep(engine, reference), only)
    verdict = findings.decide(reliability, limit)
    if not (chosen := pick(verdict, target)):
        summary = describe(verdict, findings).summary
        raise ToolsoakError(
            f"{summary}\nSo nothing is recommended. To take one all the same, name it with -m and --variant."
        )
    return configuration_of(what_ran(engine, findings.report, chosen.subject), chosen, verdict)
