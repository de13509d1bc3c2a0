"""Standing between a live agent and its server: to serve it a measured model, or to record what they say."""
