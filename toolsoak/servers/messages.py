"""Until choose/export.py imports these from wire/."""

from toolsoak.wire import ollama, openai

tool_for_ollama, tool_for_openai = ollama.write_tool, openai.write_tool
