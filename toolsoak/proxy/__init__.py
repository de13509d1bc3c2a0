"""Standing between a live agent and its server, and writing what they say as scenarios."""
