"""Verdicts, as pure functions of a scenario and a transcript."""
