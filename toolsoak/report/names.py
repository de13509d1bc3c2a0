"""What to call a model under a variant on a server, so that no two results share a name."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

from toolsoak.report.shapes import Subject
from toolsoak.text import printable
from toolsoak.variants.variant import BASELINE

_FIELDS = attrgetter(*Subject.model_fields)


class _Served(Protocol):
    @property
    def backend(self) -> str | None: ...
    @property
    def server_version(self) -> str | None: ...


class _Named(Protocol):
    model: str
    variant: str
    target: str | None


def short_digest(digest: str | None) -> str:
    return printable(digest.removeprefix("sha256:")[:12]) if digest else "unknown"


def server_name(served: _Served) -> str:
    return printable(" ".join(filter(None, (served.backend, served.server_version)))) or "unknown server"


def describe_origin(subject: Subject) -> str:
    """What answered, as far as the server told."""
    if subject.backend is None:
        return ""
    served = subject.served_model if subject.served_model != subject.model else None
    digest = subject.model_digest and short_digest(subject.model_digest)
    return printable(", ".join(filter(None, (server_name(subject), subject.quantization, digest, served))))


def subject_name(subject: _Named, *, variant: bool = True) -> str:
    with_variant = f" with {subject.variant}" if variant and subject.variant != BASELINE else ""
    return printable(f"{subject.model}{with_variant}{f' on {subject.target}' if subject.target else ''}")


def subject_names(subjects: Sequence[Subject], *, variant: bool = True) -> list[str]:
    """A name for each, which adds the digest or the server only where nothing else tells two of them apart."""
    keys = list(map(_FIELDS, subjects))
    named = {
        key: (subject_name(each, variant=variant), each) for key, each in dict(zip(keys, subjects, strict=True)).items()
    }
    digests, origins = defaultdict(set), defaultdict(set)
    for name, subject in named.values():
        digests[name].add(subject.model_digest)
        origins[name].add((subject.model_digest, describe_origin(subject)))

    def distinct(name: str, subject: Subject) -> str:
        if len(origins[name]) == 1:
            return name
        by_digest = subject.model_digest and len(digests[name]) == len(origins[name])
        return f"{name} ({short_digest(subject.model_digest) if by_digest else describe_origin(subject) or 'unknown'})"

    names = {key: distinct(*each) for key, each in named.items()}
    return [names[key] for key in keys]
