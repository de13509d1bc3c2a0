"""Changes to what the model sees, and to its settings."""
