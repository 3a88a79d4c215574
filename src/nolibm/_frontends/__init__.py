"""The ways in: the public functions, `fuse`, `emit`, and each host library, which is imported once it is in use."""
