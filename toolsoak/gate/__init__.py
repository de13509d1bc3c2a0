"""Whether a night ran in full and was good. It only reads, and `render.gate` has the words."""
