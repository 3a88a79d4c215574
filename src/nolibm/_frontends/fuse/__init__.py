"""Tracing a Python function of arrays, so that it becomes one kernel."""
