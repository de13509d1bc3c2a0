"""Matchers that read English as people and models write it. Where a text has two readings, they take the kinder."""
