"""The formats, the IR, op sets, the legaliser and soft-float. Nothing here knows a function by name."""
