"""Real tools, from MCP servers."""
