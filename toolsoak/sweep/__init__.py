"""Planning a sweep and carrying out its trials."""
