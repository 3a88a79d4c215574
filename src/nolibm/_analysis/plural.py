"""Counts in messages and tables."""


def plural(count: int, noun: str) -> str:
    """Returns "1 thread" or "2 threads"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
