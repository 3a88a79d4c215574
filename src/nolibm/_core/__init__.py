"""The formats, the IR, op sets, the legaliser and soft-float. Nothing here knows a function by name."""

import time

IMPORTED_AT = time.time_ns()  # this package loads first, so every other module is read later
