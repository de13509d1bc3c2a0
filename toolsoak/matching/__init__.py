"""Which values are right: matchers and tools' schemas."""
