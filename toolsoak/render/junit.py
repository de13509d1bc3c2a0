"""A gate's checks as JUnit XML, for CI."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from toolsoak.render.gate import GateCheck, GateDocument
from toolsoak.render.wording import describe_changes, describe_smallest_drop
from toolsoak.report.names import subject_names
from toolsoak.text import printable


def to_junit(result: GateDocument) -> str:
    """ASCII only, so that it reads the same however it is saved."""
    problems = len(result.problems)
    root = Element("testsuites", _counts(result.checks, problems), name=f"toolsoak sweep {result.sweep_id}")
    if problems:
        suite = SubElement(root, "testsuite", _counts([], problems), name="the sweep")
        for problem in result.problems:
            case = SubElement(suite, "testcase", classname="the sweep", name=problem.kind)
            SubElement(case, "failure", message=printable(problem.message), type=problem.kind).text = result.summary
    by_subject: dict[str, list[GateCheck]] = {}
    for name, check in zip(subject_names(result.checks), result.checks, strict=True):
        by_subject.setdefault(name, []).append(check)
    for name, checks in by_subject.items():
        suite = SubElement(root, "testsuite", _counts(checks), name=name)
        properties = SubElement(suite, "properties")
        for note in result.notes:
            SubElement(properties, "property", name="note", value=printable(note))
        for check in checks:
            title = printable(f"{check.scenario or 'across scenarios'}: {check.kind}")
            case = SubElement(suite, "testcase", classname=name, name=title)
            if check.failed:
                SubElement(case, "failure", message=printable(check.message), type=check.kind).text = _details(check)
            else:
                SubElement(case, "system-out").text = _details(check)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="us-ascii").decode()}\n'


def _counts(checks: Sequence[GateCheck], problems: int = 0) -> dict[str, str]:
    failures = sum(check.failed for check in checks) + problems
    return {"tests": str(len(checks) + problems), "failures": str(failures), "errors": "0"}


def _details(check: GateCheck) -> str:
    lines = [check.message, *(f"Changed: {change}" for change in describe_changes(check.changes))]
    if check.difference:
        lines.append(f"Smallest drop that would have shown: {describe_smallest_drop(check.smallest_drop)}")
    if check.example_trial:
        lines.append(f"toolsoak show {check.example_trial}: {check.example_reason}")
    return printable("\n".join(lines))
