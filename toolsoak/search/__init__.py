"""The search behind `find`, as a pure function of the results so far. docs/statistics.md gives its reasoning."""
