"""Whether a night ran in full and was good."""
