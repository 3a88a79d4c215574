"""What users call on arrays: the library's functions, graphs and fused functions."""
