"""A name that check/measure.py still imports."""

from nolibm._runtime.scheduler import usable_cores

__all__ = ["usable_cores"]
