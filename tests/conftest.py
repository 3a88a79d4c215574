import gc
import sys

from hypothesis import settings

# The graphs that tests leave in caches hold millions of tuples, which every full collection would walk again.
gc.set_threshold(100_000)

# PyTorch imports Triton if it can, which crashes once lavapipe has loaded the system's LLVM. No test needs it.
sys.modules["triton"] = None

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
