"""Floating point from 32-bit integer operations."""
