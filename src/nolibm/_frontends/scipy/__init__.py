"""The switch for SciPy."""
