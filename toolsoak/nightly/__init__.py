"""Schedules and the webhook."""
