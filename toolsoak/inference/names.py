"""When two names mean one model."""


def canonical(model: str) -> str:
    """Ollama takes `NAME` for `NAME:latest`."""
    return model.removesuffix(":latest")
