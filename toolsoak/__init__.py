"""Find out which local model calls tools reliably, how the others fail, and which remedy works."""
