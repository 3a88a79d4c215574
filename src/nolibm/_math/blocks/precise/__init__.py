"""Arithmetic and elementary functions at the precision of a stage of correct rounding.

A formula that is written once over `Precise` numbers gives the fast path in two words, and the slow path in three.
"""
