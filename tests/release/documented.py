"""Which of the names that a release has are promised: those that its user docs show."""

import re
import subprocess

_REPORT = ("reports", "sql", "python")
_TRANSCRIPT = ("guides/transcripts", "python")
_CHOICE = ("reports", "guides/find", "python")
_NIGHT = ("reports", "nightly", "guides/nightly")
# The pages that describe the fields of each command, route and function.
_PAGES = {
    **dict.fromkeys(["report", "sweeps/variants/report", "history", "read_report()"], _REPORT),
    **dict.fromkeys(["show", "transcript", "read_transcript()"], _TRANSCRIPT),
    **dict.fromkeys(["recommend", "sweeps/variants/recommendation", "sweeps/found/search", "read_search()"], _CHOICE),
    **dict.fromkeys(["trials", "trials/1", "read_trials()"], ("sql", "api")),
    **dict.fromkeys(["sweeps", "sweeps/waiting", "sweeps/unknown", "schedules", "schedules/weekly"], ("api",)),
    "gate": _NIGHT,
    "export": ("variants",),
}


def documented(names, release):
    words = _Words(release)
    rules = {
        "commands": lambda name: True,  # docs/cli.md is their --help
        "views": lambda name: words.shown(name.split("."), "sql"),
        "routes": lambda name: _is_documented_route(name, words),
        "python": lambda name: words.shown(re.findall(r"\w+", name.partition(" is ")[0]), "python"),
    }

    def is_documented_field(name):
        source, _, path = re.sub(r" (csv|jsonl) ", " ", name).replace("()", "() ", 1).partition(" ")
        if ".spec." in path and not words.shown(path.partition(".spec.")[2].split("."), "sweeps"):
            return False  # a spec is promised to have the keys of a sweep file
        return words.shown(re.findall(r"\w+", path), *_PAGES.get(source, ()))

    return {kind: [*filter(rules.get(kind, is_documented_field), found)] for kind, found in names.items()}


def _is_documented_route(name, words):
    if name.startswith("schema "):
        return name.startswith("schema Outcome.") or (
            name.startswith(("schema SweepSpec.", "schema NewSchedule."))
            and words.shown(name.split(".")[1:], "api", "sweeps")
        )
    if " takes " in name or name.startswith("metric "):
        return words.shown(name.split()[-1:], "api")
    return True


class _Words:
    """What a release's pages set as code."""

    def __init__(self, release):
        self._release, self._pages = release, {}

    def shown(self, words, *pages):
        return bool(pages) and set(words) <= set().union(*map(self._of, pages))

    def _of(self, page):
        if page not in self._pages:
            command = ["git", "show", f"{self._release}:docs/{page}.md"]
            text = subprocess.run(command, capture_output=True, text=True, check=False).stdout
            code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.DOTALL))
            self._pages[page] = {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", code)}
        return self._pages[page]
