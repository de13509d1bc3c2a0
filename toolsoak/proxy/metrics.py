"""What the proxy has done since it started, in Prometheus's text format."""

from dataclasses import dataclass, field, fields
from typing import Any


def _counter(meaning: str) -> Any:
    return field(default=0, metadata={"meaning": meaning})


@dataclass
class Metrics:
    requests: int = _counter("Chat requests.")
    untested_requests: int = _counter("Requests that offered a tool which no trial had.")
    repairs: int = _counter("Replies that repair changed.")
    retries: int = _counter("Times that retry asked again.")
    unusable_replies: int = _counter("Replies that still could not be run: a broken call, a call as text, or nothing.")
    cut_replies: int = _counter("Replies that ended at a token cap, a full context or a repetition.")
    server_errors: int = _counter("Requests that the server failed, or did not answer.")
    remedy_failures: int = _counter("Times that a remedy failed, and the agent got the model's reply as it came.")
    prompt_tokens: int = _counter("Tokens that the model read, retries included.")
    output_tokens: int = _counter("Tokens that the model wrote, retries included.")

    def text(self) -> str:
        lines = []
        for counter in fields(self):
            name = f"toolsoak_proxy_{counter.name}_total"
            lines += [f"# HELP {name} {counter.metadata['meaning']}", f"# TYPE {name} counter"]
            lines.append(f"{name} {getattr(self, counter.name)}")
        return "\n".join(lines) + "\n"
