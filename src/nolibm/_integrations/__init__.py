"""Other libraries' arrays and compilers. Each module is imported only once its library is in use."""

from typing import Any

from nolibm._arrays.protocols import Adapters


def _on_tensors(*arguments: Any) -> Any:
    from nolibm._integrations.torch.operator import apply

    return apply(*arguments)


def _on_jax_arrays(*arguments: Any) -> Any:
    from nolibm._integrations.jax import apply

    return apply(*arguments)


def _on_dask_arrays(*arguments: Any) -> Any:
    from nolibm._integrations.dask import apply

    return apply(*arguments)


def _under_torch_compile(*arguments: Any) -> Any:
    from nolibm._integrations.torch.dynamo import record

    return record(*arguments)


Adapters.arrays += [("torch", "Tensor", _on_tensors), ("dask.array", "Array", _on_dask_arrays)]
Adapters.arrays += [("jax", "Array", _on_jax_arrays)]
Adapters.record_for_torch = _under_torch_compile
