"""What a switch was asked for."""

from typing import NamedTuple


class Setting(NamedTuple):
    ulp: float
    excluded: frozenset[str] = frozenset()  # the functions that are left to the host
