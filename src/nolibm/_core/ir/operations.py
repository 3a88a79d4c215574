"""The operations. Each has one record: the rule that types it, its meaning, and any spelling from simpler ones.

Beyond their names, they mean this:

- `min(a, b)` is `where(a < b, a, b)` and `max(a, b)` is `where(b < a, a, b)`, so b wins on NaN and on equal zeros.
- `shr` is arithmetic on signed types. Shift counts and `idiv`'s divisor are constants, so nothing can trap.
- `lookup` takes its index modulo the table's length, a power of two, so nothing can read out of bounds.
- `rint` rounds to nearest even. `neg` and `abs` change only a float's sign bit.
- `call` applies its callee to its arguments.
- `loop` applies its body up to `limit` times. The body takes the state and then the invariants, which are the node's
  arguments, and gives whether to stop and then the next state. Each lane stops by itself, and keeps the state that came
  with its signal to stop.

`fma`, `div` and `sqrt` have exact spellings too, of tens or hundreds of operations; `_math/emulation.py` has those.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from nolibm._core.errors import RequestError
from nolibm._core.formats import BOOL, FLOAT32, Array, Type
from nolibm._core.ir import exact_fma
from nolibm._core.ir.nodes import Node

if TYPE_CHECKING:
    from nolibm._core.ir.tracer import Value

MAX_TABLE = 1 << 16
MAX_PASSES = 1 << 12

TypeRule: TypeAlias = Callable[[Node, list[Type]], bool]


class Operation(NamedTuple):
    arity: int | None  # None where the callee decides
    type_rule: TypeRule
    """Whether a node may have its type, given those of its arguments."""
    meaning: Callable[..., Any] | None = None
    """From the node and NumPy arrays, the result. The interpreter itself does inputs, calls and loops."""
    spelling: Callable[..., Value] | None = None
    """From the node and traced values, the same bits from operations that are nearer to `minimal`."""
    fault: Callable[[Node, list[Node]], str | None] = lambda node, args: None
    """What is wrong with a node's attributes or constant arguments, if anything is."""


def _is_float(t: Type) -> bool:
    return t.kind == "float" and not t.is_narrow


def _uniform(allowed: Callable[[Type], bool], result: Type | None = None) -> TypeRule:
    """The operands have one type, which the result has too unless another is given."""
    return lambda node, types: len(set(types)) == 1 and allowed(types[0]) and node.type is (result or types[0])


_FLOATS, _INTEGERS = _uniform(_is_float), _uniform(lambda t: t.is_integer)
_NUMBERS, _LOGIC = _uniform(lambda t: t.is_integer or _is_float(t)), _uniform(lambda t: t.kind != "float")
_ORDER, _EQUALITY = _uniform(lambda t: t.is_integer or _is_float(t), BOOL), _uniform(lambda t: not t.is_narrow, BOOL)


def _types_cast(node: Node, types: list[Type]) -> bool:
    pair = {node.type, types[0]}
    return len(pair) == 2 and node.type is not BOOL and (FLOAT32 in pair or not any(t.is_narrow for t in pair))


def _types_call(node: Node, types: list[Type]) -> bool:
    if node.callee is None or types != list(node.callee.input_types):
        return False
    results = list(node.callee.output_types)
    if node.op == "loop" and (results.pop(0) is not BOOL or results != types[: len(results)]):
        return False
    return 0 <= node.position < len(results) and node.type is results[node.position]


def _on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda node, *arrays: function(*arrays)


def _from_bits(patterns: tuple[int, ...], type: Type) -> Array:
    return np.array(patterns, bool if type is BOOL else type.unsigned.dtype).view(type.dtype)


def _spell_sub(node: Node, a: Value, b: Value) -> Value:
    if b.node.op == "mul" and (factors := b.operands)[1].node.op == "const":
        return a + factors[0] * -factors[1]  # the constant takes the sign, at no cost
    return a + -b


def _spell_shr(node: Node, a: Value, count: Value) -> Value:
    step = 1 << count.node.bits
    if node.type.kind == "uint":
        return a.idiv(step)
    if step == node.type.sign_bit:
        return (a < 0).choose(-1, 0, node.type)
    return (a & -step).idiv(step)  # an exact division, so truncation equals the floor


def _spell_rint(node: Node, x: Value) -> Value:
    whole = 2.0**x.format.mantissa_bits  # from here up, every float is an integer
    size = abs(x)
    rounded = (((size + whole) - whole).bits | (x.bits & node.type.sign_bit)).bitcast(node.type)
    return (size < whole).choose(rounded, x)


def _spell_lookup(node: Node, index: Value) -> Value:
    """A tree of selections, with one level for each bit of the index."""
    level = [index.tracer.add(Node("const", node.type, bits=bits)) for bits in node.table]
    for bit in range(len(level).bit_length() - 1):
        odd = (index & (1 << bit)) != 0
        level = [odd.choose(b, a) for a, b in zip(level[::2], level[1::2], strict=True)]
    return level[0]


def _bad_count(node: Node, args: list[Node]) -> str | None:
    is_good = args[1].op == "const" and args[1].bits < node.type.bits
    return None if is_good else f"needs a constant count from 0 to {node.type.bits - 1}"


def _bad_divisor(node: Node, args: list[Node]) -> str | None:
    return None if args[1].op == "const" and node.type.decode(args[1].bits) > 0 else "needs a positive constant divisor"


def _bad_table(node: Node, args: list[Node]) -> str | None:
    if len(node.table).bit_count() == 1 and 2 <= len(node.table) <= MAX_TABLE:
        return None
    return f"needs a table whose length is a power of two from 2 to {MAX_TABLE}, not {len(node.table)}"


def _bad_limit(node: Node, args: list[Node]) -> str | None:
    return None if 1 <= node.limit <= MAX_PASSES else f"needs a limit from 1 to {MAX_PASSES}, not {node.limit}"


OPERATIONS = {
    "input": Operation(0, lambda node, types: True),
    "const": Operation(0, lambda node, types: True, lambda node: _from_bits((node.bits,), node.type)),
    "call": Operation(None, _types_call),
    "loop": Operation(None, _types_call, fault=_bad_limit),
    "cast": Operation(1, _types_cast, lambda node, x: x.astype(node.type.dtype)),
    "bitcast": Operation(
        1,
        lambda node, types: node.type.bits == types[0].bits and node.type is not BOOL,
        lambda node, x: x.view(node.type.dtype),
    ),
    "where": Operation(3, lambda node, types: types == [BOOL, node.type, node.type], _on_arrays(np.where)),
    "and": Operation(2, _LOGIC, _on_arrays(np.bitwise_and)),
    "or": Operation(2, _LOGIC, _on_arrays(np.bitwise_or)),
    "add": Operation(2, _NUMBERS, _on_arrays(np.add)),
    "mul": Operation(2, _NUMBERS, _on_arrays(np.multiply)),
    "neg": Operation(1, _NUMBERS, _on_arrays(np.negative)),
    "idiv": Operation(2, _INTEGERS, lambda node, a, b: (a - np.fmod(a, b)) // b, fault=_bad_divisor),
    "cmpne": Operation(2, _EQUALITY, _on_arrays(np.not_equal)),
    "cmplt": Operation(2, _ORDER, _on_arrays(np.less)),
    "sub": Operation(2, _NUMBERS, _on_arrays(np.subtract), _spell_sub),
    "xor": Operation(
        2, _LOGIC, _on_arrays(np.bitwise_xor), lambda node, a, b: a != b if node.type is BOOL else a + b + (a & b) * -2
    ),
    "shl": Operation(2, _INTEGERS, _on_arrays(np.left_shift), lambda node, a, n: a * (1 << n.node.bits), _bad_count),
    "shr": Operation(2, _INTEGERS, _on_arrays(np.right_shift), _spell_shr, _bad_count),
    "abs": Operation(
        1, _FLOATS, _on_arrays(np.abs), lambda node, x: (x.bits & (node.type.sign_bit - 1)).bitcast(node.type)
    ),
    "rint": Operation(1, _FLOATS, _on_arrays(np.rint), _spell_rint),
    "lookup": Operation(
        1,
        lambda node, types: types[0].is_integer and types[0].bits >= 32 and node.type.bits >= 32,
        lambda node, index: _from_bits(node.table, node.type).take((index & (len(node.table) - 1)).astype(np.intp)),
        _spell_lookup,
        _bad_table,
    ),
    "min": Operation(2, _NUMBERS, lambda node, a, b: np.where(a < b, a, b), lambda node, a, b: (a < b).choose(a, b)),
    "max": Operation(2, _NUMBERS, lambda node, a, b: np.where(b < a, a, b), lambda node, a, b: (b < a).choose(a, b)),
    "cmpeq": Operation(2, _EQUALITY, _on_arrays(np.equal), lambda node, a, b: ~(a != b)),
    "cmple": Operation(
        2, _ORDER, _on_arrays(np.less_equal), lambda node, a, b: ~(b < a) if a.type.is_integer else (a < b) | ~(a != b)
    ),
    "div": Operation(2, _FLOATS, _on_arrays(np.divide)),
    "sqrt": Operation(1, _FLOATS, _on_arrays(np.sqrt)),
    "fma": Operation(3, _FLOATS, _on_arrays(exact_fma.fma)),
}


def check_node(node: Node, earlier: Sequence[Node]) -> None:
    """Refuse a node that is ill-formed or ill-typed, given the nodes before it."""
    if (operation := OPERATIONS.get(node.op)) is None:
        raise RequestError(f"unknown operation {node.op!r}; the operations are {', '.join(sorted(OPERATIONS))}")
    if operation.arity not in (None, len(node.args)):
        raise RequestError(f"{node.op} takes {operation.arity} arguments, not {len(node.args)}")
    if node.args and not 0 <= min(node.args) <= max(node.args) < len(earlier):
        raise RequestError(f"{node.op} has arguments {list(node.args)}, but may use only earlier nodes (no cycles)")
    args = [earlier[arg] for arg in node.args]
    if not operation.type_rule(node, [arg.type for arg in args]):
        raise RequestError(f"{node.op} cannot give {node.type} from ({', '.join(arg.type.name for arg in args)})")
    patterns = node.bits, *node.table
    if min(patterns) < 0 or max(patterns) >> node.type.bits:
        raise RequestError(f"{node.op} has a bit pattern that does not fit {node.type}")
    if node.rare and node.op != "where":
        raise RequestError(f"{node.op} cannot be rare; only where can")
    if fault := operation.fault(node, args):
        raise RequestError(f"{node.op} {fault}")
