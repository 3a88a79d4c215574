"""Turning graphs into machine code and source text. No back end knows a function by name."""
