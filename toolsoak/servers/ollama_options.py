"""Until choose/export.py imports this from wire/."""

from toolsoak.wire.ollama import KEEP_CONTEXT as KEEP_CONTEXT
