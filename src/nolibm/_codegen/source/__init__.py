"""Source text in C, CUDA, OpenCL and WGSL: one printer, and a table for each language."""
