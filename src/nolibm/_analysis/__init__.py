"""Measuring, fitting, proving and timing the functions."""
