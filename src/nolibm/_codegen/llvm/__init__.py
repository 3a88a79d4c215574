"""Explicit SIMD code through LLVM."""
