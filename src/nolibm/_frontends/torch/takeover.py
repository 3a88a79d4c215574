"""One of ATen's operations, with nolibm's kernel and PyTorch's own."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch

from nolibm._core.locking import cached_property

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
COMPOSITE = "CompositeImplicitAutograd"  # the key of an operation that is made of others, on every device
TARGETS = ("out", "grad_input")  # the options that name a tensor to write
CPU_KEYS = torch.DispatchKeySet(torch.DispatchKey.CPU)
_EXACT_DTYPES = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}
_AFFIXES = re.compile(r"^aten::_?(special_|native_|fused_|foreach_)?|(_backward|_forward)?(_data)?_?$")


class Takeover:
    """`ours` takes this, the bound in ULP and the operation's arguments. It returns None for what it leaves to
    PyTorch's kernel, which is every call that is an error, so the errors stay PyTorch's. `name` is what `exclude`
    calls it: by default ATen's name, which its backward and in-place forms share."""

    def __init__(
        self, op: Any, ours: Callable[..., Any], key: str = "CPU", functional: Any = None, name: str = ""
    ) -> None:
        self.name = name or _AFFIXES.sub("", op._schema.name)
        self.op, self.ours, self.key = op, ours, key
        self.functional = functional  # of a form that writes: the one that returns a new tensor
        self._takes_two = [str(each.type) for each in op._schema.arguments if not each.is_out] == ["Tensor"] * 2

    @cached_property
    def original(self) -> Any:
        """PyTorch's own kernel for the CPU, if it has one. This must be read before that is replaced."""
        if torch._C._dispatch_has_computed_kernel_for_dispatch_key(self.op.name(), "CPU"):
            return torch.library.get_kernel(self.op, "CPU")
        return None

    def stock(self, *arguments: Any, **options: Any) -> Any:
        if not self.original:
            from torch._decomp import decomposition_table

            return decomposition_table[self.op](*arguments, **options)
        if self._takes_two:
            arguments = as_tensors(*arguments)
        return self.original.call_boxed(CPU_KEYS, *arguments, **options)

    def run(self, ulp: float, *arguments: Any, **options: Any) -> Any:
        with torch._C.DisableTorchFunction():  # no subclass or mode sees the inside of a kernel
            results = self.ours(self, ulp, *arguments, **options)
            return self.stock(*arguments, **options) if results is None else results


def as_tensors(a: Any, b: Any) -> tuple[Any, Any]:
    """The dispatcher hands Python the number that a tensor stood for, and PyTorch's kernel wants a tensor again."""
    b = b if isinstance(b, torch.Tensor) else _as_tensor(b, a)
    return a if isinstance(a, torch.Tensor) else _as_tensor(a, b), b


def _as_tensor(number: Any, other: Any) -> Any:
    with torch._C.DisableTorchFunction():
        if type(number) is bool:
            return _number(number, "", torch.bool)
        is_float = isinstance(other, torch.Tensor) and other.dtype in FLOATS and type(number) is not complex
        dtype = other.dtype if is_float else torch.result_type(other, number)
        return _number(number, "" if number else repr(number), dtype)


@lru_cache(maxsize=64, typed=True)
def _number(value: Any, zero: str, dtype: Any) -> Any:
    """`zero` tells -0.0 from 0.0, which are equal as keys."""
    with torch.inference_mode(False):
        exact = torch.uint64 if type(value) is int and value >> 63 > 0 else _EXACT_DTYPES[type(value)]
        return torch.tensor(value, dtype=exact, device="cpu").to(dtype)


def is_composed(op: Any) -> bool:
    """Whether on the CPU it is made of other operations, above autograd."""
    has = op.has_kernel_for_dispatch_key
    return bool(has(getattr(torch.DispatchKey, COMPOSITE)) and not has(torch.DispatchKey.CPU))


def working(dtype: Any) -> Any:
    """The format that a narrow one is computed in."""
    return torch.float64 if dtype is torch.float64 else torch.float32


def with_writers(functional: Takeover, in_place: Callable[..., Any] | None = None) -> list[Takeover]:
    """The operation and its in-place and `out=` forms. `in_place` may offer a quicker way for the first."""
    schema, found = functional.op._schema, [functional]
    name, types = schema.name.removeprefix("aten::"), [str(argument.type) for argument in schema.arguments]

    def write(own: Takeover, ulp: float, *arguments: Any, **options: Any) -> Any:
        """PyTorch's kernel checks and resizes the target, and then nolibm's result replaces its."""
        plain = {key: value for key, value in options.items() if key not in TARGETS}
        if in_place and plain.keys() == options.keys() and in_place(ulp, *arguments, **options):
            return arguments[0]
        try:
            result = functional.ours(functional, ulp, *arguments, **plain)
        except NotImplementedError:  # for such types; PyTorch may have more to say about the target
            return None
        return None if result is None else own.stock(*arguments, **options).copy_(result)

    for op in (*overloads(name), *overloads(f"{name}_")):
        same = [str(argument.type) for argument in op._schema.arguments if not argument.is_out] == types
        if same and op._schema.is_mutable and len(op._schema.returns) == 1:
            found.append(Takeover(op, write, functional=functional.op, name=functional.name))
    return found


def overloads(name: str) -> list[Any]:
    """The overloads of ATen's operation, if there is one, that have a kernel. TorchScript's have none."""
    packet = getattr(torch.ops.aten, name, None)
    every = [getattr(packet, overload) for overload in packet.overloads()] if packet else []
    return [op for op in every if torch._C._dispatch_has_kernel(op.name())]
