"""The check of what the model says that it did, against what the tools did. The rules are in docs/claims.md."""

from toolsoak.checks.claims.compare import check

__all__ = ["check"]
