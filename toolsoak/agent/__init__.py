"""The agent loop, its limits, its variants and its tools."""
