"""What a model acts in: scripted tools, MCP servers, files and the mail sink."""
