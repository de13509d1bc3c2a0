"""A real sweep on a machine that has no inference server."""
