"""NumPy: the switch, and the inner loops that stand in for its own."""
