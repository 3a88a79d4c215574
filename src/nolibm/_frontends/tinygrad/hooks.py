"""Every change that the plug-in makes to tinygrad, and their undoing."""

from contextlib import ExitStack
from functools import cache
from typing import Any
from unittest.mock import patch

from tinygrad import Tensor, codegen
from tinygrad.engine import worker
from tinygrad.mixin import gradient
from tinygrad.renderer import Renderer
from tinygrad.renderer.isa import ISARenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, CPULLVMRenderer
from tinygrad.uop.ops import Ops, PatternMatcher, UOp, UPat

from nolibm._core.ir import Accuracy
from nolibm._frontends.switch import parse_exclude
from nolibm._frontends.tinygrad import tensors
from nolibm._frontends.tinygrad.batches import write_batches
from nolibm._frontends.tinygrad.branches import write_branches
from nolibm._frontends.tinygrad.dialects import LLVM_TEMPLATES, definitions
from nolibm._frontends.tinygrad.lowering import Settings, claim, expand, expansion

_patches = ExitStack()
_settings: Settings | None = None


def install(accuracy: Accuracy, force: bool, exclude: object) -> None:
    switch_to(Settings(accuracy, force, parse_exclude(exclude, tensors.NAMES)))


def switch_to(settings: Settings | None) -> None:
    """Install the plug-in with these settings, or remove it for None."""
    global _settings
    before, _settings = _settings, settings
    _patches.close()
    for owner, name, replacement in _replacements(settings) if settings else ():
        _patches.enter_context(patch.object(owner, name, replacement))
    if before and not settings:
        tensors.restore_pending()
    if before or settings:
        _forget_programs()


def _replacements(settings: Settings) -> list[tuple[Any, str, Any]]:
    lower, llvm = codegen.full_rewrite_to_sink, (CPULLVMRenderer, AMDLLVMRenderer)
    decompositions = codegen.get_transcendental_patterns

    def full_rewrite_to_sink(ast: Any, ren: Any, optimize: bool = True) -> Any:
        lowered = lower(claim(ast, ren, settings), ren, optimize)
        # Again, since weak types get their width, and x ** 0.5 becomes a square root, only on the way.
        return expand(claim(lowered, ren, settings), ren, settings.accuracy)

    def get_transcendental_patterns(*arguments: Any) -> PatternMatcher:
        """tinygrad still decomposes the operations that are left to it."""
        patterns = decompositions(*arguments).patterns
        return PatternMatcher([each for each in patterns if each[0].op[0].name.lower() in settings.excluded])

    return [
        *((Tensor, name, method) for name, method in tensors.methods(settings.excluded).items()),
        (gradient, "pm_gradient", tensors.gradients(settings.excluded) + gradient.pm_gradient),
        (codegen, "full_rewrite_to_sink", full_rewrite_to_sink),
        (codegen, "get_transcendental_patterns", cache(get_transcendental_patterns)),
        *((renderer, "string_rewrite", LLVM_TEMPLATES + renderer.string_rewrite) for renderer in llvm),
        (codegen, "pm_to_program", _RENDER + codegen.pm_to_program),
    ]


def _render(ctx: Renderer, program: UOp, sink: UOp, linear: UOp) -> UOp | None:
    """Write the branches and batches as the source is rendered, after tinygrad has estimated the kernel's cost."""
    if sink.arg.estimates is None or isinstance(ctx, ISARenderer) or not any(u.op is Ops.CUSTOM for u in linear.src):
        return None
    source = definitions(linear.src) + ctx.render(write_branches(write_batches(list(linear.src))))
    return program.replace(src=(sink, linear, UOp(Ops.SOURCE, arg=source)))


_RENDER = PatternMatcher(
    [(UPat(Ops.PROGRAM, src=(UPat(name="sink"), UPat(Ops.LINEAR, name="linear")), name="program"), _render)]
)


def _forget_programs() -> None:
    """Drop the programs in memory. The disk cache is keyed by source text, so it can stay."""
    worker.terminate_worker_pool()
    codegen.to_program_cache.clear()
    expansion.cache_clear()  # so that the next settings give their warnings anew
