"""When two names mean one model."""

import re


def canonical(model: str) -> str:
    """Ollama takes `NAME` for `NAME:latest`."""
    return model.removesuffix(":latest")


def is_release_of(answered: str, asked: str) -> bool:
    """Hosted servers answer for `gpt-4o` as `gpt-4o-2024-08-06`, and some add or drop the publisher."""
    answered, asked = (canonical(name).lower().rpartition("/")[2] for name in (answered, asked))
    return answered == asked or bool(
        re.fullmatch(rf"{re.escape(asked.removesuffix('-latest'))}[-@][\d-]{{3,}}", answered)
    )
