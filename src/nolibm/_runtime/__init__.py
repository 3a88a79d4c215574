"""The public array functions: dispatch, the kernel cache and threads."""
