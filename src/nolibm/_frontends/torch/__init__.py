"""PyTorch: the public functions on tensors, and the switch that puts nolibm under its own operations."""
