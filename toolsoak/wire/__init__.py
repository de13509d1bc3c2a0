"""Messages, requests, replies and streams: one neutral model, and one codec for each API's format."""
