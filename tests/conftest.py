import gc

# The graphs that tests leave in caches hold millions of tuples, which every full collection would walk again.
gc.set_threshold(100_000)
