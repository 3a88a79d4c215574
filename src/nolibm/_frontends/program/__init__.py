"""Whole programs: every switch at once, and the audit. `_nolibm_start` has the part that runs as a process starts."""
