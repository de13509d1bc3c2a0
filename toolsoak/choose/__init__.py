"""Which model and variant to use, and how to deploy it."""
