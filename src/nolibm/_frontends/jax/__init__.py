"""JAX: a custom call with a gradient, and the handler that XLA calls."""
