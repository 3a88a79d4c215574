"""Enclosures of true values on sets of inputs, in which each family's `proof.py` states what is to be proved.

These modules need python-flint, so only the prover imports them. Like the oracles, they owe nothing to the kernels.
"""
