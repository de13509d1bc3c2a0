"""Logged conversations, turned into an agent file and scenarios."""
