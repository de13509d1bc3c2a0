"""Inference servers behind one small protocol."""
