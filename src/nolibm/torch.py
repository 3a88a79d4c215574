"""nolibm for PyTorch. The public functions take tensors as they are; import this to load a program saved with them."""

import nolibm._integrations.torch  # noqa: F401 (it defines the operator)

__all__: list[str] = []
