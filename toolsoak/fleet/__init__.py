"""Keeping several machines at work: hardware, schedules and health."""
