"""What each of tinygrad's renderers can compute exactly, and how an expansion must be written to stay exact there."""

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from tinygrad.dtype import DType, dtypes
from tinygrad.renderer import Renderer
from tinygrad.renderer.cstyle import (
    ClangRenderer,
    CStyleLanguage,
    CUDARenderer,
    HIPRenderer,
    MetalRenderer,
    OpenCLRenderer,
)
from tinygrad.renderer.isa import ISARenderer
from tinygrad.renderer.llvmir import CPULLVMRenderer, LLVMRenderer, ldt
from tinygrad.renderer.ptx import PTXRenderer
from tinygrad.runtime.ops_python import PythonRenderer
from tinygrad.uop.ops import Ops, PatternMatcher, UOp, UPat

from nolibm._codegen.llvm.machine import Machine, host
from nolibm._codegen.source.definitions import fingerprint
from nolibm._core.ir import Graph, OpSet
from nolibm._frontends.tinygrad.helpers import Helper, c_helper, llvm_helper
from nolibm._frontends.tinygrad.listing import definition_of, own_text

Spelling = Callable[..., UOp]

_OPTIONAL = ("fma", "div", "sqrt", "lookup")
_CPU_BRANCH = 100  # operations; a shorter rare path costs less in line than a branch, which stops clang's vectoriser


@dataclass(frozen=True)
class RendererDialect:
    """`spellings` has the operations that are more than a plain UOp, among them each of `_OPTIONAL` that is there.

    The results of the `shielded` operations are hidden from an optimiser that would merge them into the next one.
    """

    spellings: dict[str, Spelling] = field(default_factory=dict)
    shielded: tuple[str, ...] = ()
    wide: bool = False  # whether 64-bit types are fast enough to serve narrower formats
    shortest_branch: float = 8  # operations; a rare path with fewer is a selection
    helper: Callable[[Graph, DType, Machine], Helper] | None = None  # where kernels can carry the JIT's code

    def ops(self, format: str) -> OpSet:
        wide_types = () if self.wide or format == "float64" else ("float64", "int64")
        return OpSet.STANDARD.without(*(op for op in _OPTIONAL if op not in self.spellings), *wide_types)


@lru_cache(maxsize=64)
def dialect_of(renderer: Renderer) -> RendererDialect:
    is_ours = _is_for_this_processor(renderer)
    if type(renderer) is ClangRenderer:  # it contracts only within a statement
        fused = {"fma": _c_builtin("fma")} if _has_fma(renderer, _C_PROBE) else {}
        exact = {"div": _statement("{0}/{1}"), "sqrt": _c_builtin("sqrt"), "lookup": _c_lookup}
        return RendererDialect(_C_ARITHMETIC | fused | exact, (), True, _CPU_BRANCH, c_helper if is_ours else None)
    if isinstance(renderer, CPULLVMRenderer):
        fused = {"fma": _llvm_intrinsic("fma")} if _has_fma(renderer, _LLVM_PROBE) else {}
        exact = {"div": _llvm_instruction("fdiv"), "sqrt": _llvm_intrinsic("sqrt"), "lookup": _llvm_lookup}
        helper = llvm_helper if is_ours else None
        return RendererDialect(_LLVM_ARITHMETIC | fused | exact, (), True, _CPU_BRANCH, helper)
    if isinstance(renderer, LLVMRenderer):
        return RendererDialect(_LLVM_ARITHMETIC | {"fma": _llvm_intrinsic("fma")})
    if isinstance(renderer, ISARenderer):  # nothing optimises after it, and it has no IF
        return RendererDialect(wide=True, shortest_branch=math.inf)
    if isinstance(renderer, PythonRenderer):
        return RendererDialect(wide=True)
    if isinstance(renderer, PTXRenderer):
        return RendererDialect({"fma": lambda a, b, c: a.alu(Ops.MULACC, b, c)}, ("mul",))
    if isinstance(renderer, HIPRenderer):
        return RendererDialect(_C_ARITHMETIC | {"fma": _c_builtin("fma")}, ("mul",))
    if isinstance(renderer, CUDARenderer | MetalRenderer | OpenCLRenderer):
        return RendererDialect(_C_ARITHMETIC | {"fma": _statement("fma({0},{1},{2})")}, ("mul",))
    # Shader compilers may reassociate too. So may any that is not known here.
    return RendererDialect(_C_ARITHMETIC if isinstance(renderer, CStyleLanguage) else {}, ("mul", "add"))


def _is_for_this_processor(renderer: Renderer) -> bool:
    """Windows is left out since it grows a stack page by page, and tinygrad's kernels would skip one with a batch."""
    arch = {"x86_64": "x86_64", "aarch64": "arm64"}.get(host().arch)
    return renderer.target.arch == f"{arch},native" and sys.platform != "win32"


def definitions(uops: Iterable[UOp]) -> str:
    """The tables and declarations that a kernel's source must begin with."""
    return "".join(dict.fromkeys(f"{text}\n" for text in map(definition_of, uops) if text))


def symbol(kind: str, contents: object) -> str:
    return f"nolibm_{kind}_{fingerprint(contents)}"


_C_PROBE = "float probe(float a, float b, float c) { return __builtin_fmaf(a, b, c); }"
_LLVM_PROBE = """declare float @llvm.fma.f32(float, float, float)
define float @probe(float %a) { %r = call float @llvm.fma.f32(float %a, float %a, float %a) ret float %r }"""


def _has_fma(renderer: Renderer, probe: str) -> bool:
    """Without the instruction, the compiler leaves a call to libm's fmaf."""
    return b"fmaf" not in renderer.compiler.compile_cached(probe)


def _statement(template: str) -> Spelling:
    return lambda *operands: own_text(operands[0].dtype, template, *operands)


# A statement each, since the C renderers drop the parentheses of a + (b + c) and a * (b * c).
_C_ARITHMETIC = {"add": _statement("{0}+{1}"), "mul": _statement("{0}*{1}")}


def _c_builtin(name: str) -> Spelling:
    def spell(*operands: UOp) -> UOp:
        suffix = "f" if operands[0].dtype == dtypes.float32 else ""
        arguments = ",".join(f"{{{i}}}" for i in range(len(operands)))
        return own_text(operands[0].dtype, f"__builtin_{name}{suffix}({arguments})", *operands)

    return spell


def _c_lookup(index: UOp, dtype: DType, patterns: tuple[int, ...]) -> UOp:
    name, word = symbol("table", (dtype.name, patterns)), f"__UINT{dtype.bitsize}_TYPE__"
    table = f"static const {word} {name}[] = {{{','.join(map(hex, patterns))}}};"
    return own_text(dtype, f"__builtin_bit_cast({dtype.name}, {name}[{{0}}])", index, definition=table)


def _llvm_instruction(name: str) -> Spelling:
    """Spell an instruction without the flags that tinygrad gives it: nsz, arcp, contract and afn."""
    return lambda a, b: own_text(a.dtype, f"{{out}} = {name} {ldt(a.dtype)} {{0}}, {{1}}", a, b)


_LLVM_ARITHMETIC = {"add": _llvm_instruction("fadd"), "mul": _llvm_instruction("fmul")}


def _llvm_intrinsic(name: str) -> Spelling:
    def spell(*operands: UOp) -> UOp:
        dtype = operands[0].dtype
        head = f"{ldt(dtype)} @llvm.{name}.f{dtype.bitsize}"
        arguments = ", ".join(f"{ldt(dtype)} {{{i}}}" for i in range(len(operands)))
        declaration = f"declare {head}({', '.join([ldt(dtype)] * len(operands))})"
        return own_text(dtype, f"{{out}} = call {head}({arguments})", *operands, definition=declaration)

    return spell


def _llvm_lookup(index: UOp, dtype: DType, patterns: tuple[int, ...]) -> UOp:
    name, word = symbol("table", (dtype.name, patterns)), f"i{dtype.bitsize}"
    array = f"[{len(patterns)} x {word}]"
    table = f"@{name} = private constant {array} [{', '.join(f'{word} {bits}' for bits in patterns)}]"
    lines = (
        f"{{out}}_at = getelementptr inbounds {array}, {array}* @{name}, i32 0, {ldt(index.dtype)} {{0}}",
        f"{{out}}_bits = load {word}, {word}* {{out}}_at",
        f"{{out}} = bitcast {word} {{out}}_bits to {ldt(dtype)}",
    )
    return own_text(dtype, "\n  ".join(lines), index, definition=table)


# The LLVM renderers have no rule of their own for source text.
LLVM_TEMPLATES = PatternMatcher(
    [(UPat(Ops.CUSTOM, name="x"), lambda ctx, x: "  " + x.arg.format(*(ctx[source] for source in x.src), out=ctx[x]))]
)
