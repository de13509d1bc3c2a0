"""Asking a person what the rules cannot tell."""
