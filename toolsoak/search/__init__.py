"""Which trials a search runs and what they prove, as a pure function of its results. See docs/statistics.md."""
