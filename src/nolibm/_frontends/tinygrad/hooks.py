"""Every change that the plug-in makes to tinygrad, and their undoing."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest.mock import patch

from tinygrad import Tensor, codegen
from tinygrad.engine import worker
from tinygrad.mixin import gradient
from tinygrad.renderer.cstyle import ClangRenderer
from tinygrad.renderer.llvmir import AMDLLVMRenderer, CPULLVMRenderer
from tinygrad.uop.ops import PatternMatcher

from nolibm._core.ir import Accuracy
from nolibm._frontends.tinygrad import tensors
from nolibm._frontends.tinygrad.dialects import LLVM_TEMPLATES, definitions
from nolibm._frontends.tinygrad.lowering import claim, expand, expansion

_NO_DECOMPOSITIONS = PatternMatcher([])
_patches = ExitStack()
_settings: tuple[Accuracy, bool] | None = None


def switch_to(settings: tuple[Accuracy, bool] | None) -> tuple[Accuracy, bool] | None:
    """Install the plug-in with an accuracy and whether to force, or remove it. Return the settings that held before."""
    global _settings
    before, _settings = _settings, settings
    _patches.close()
    for owner, name, replacement in _replacements(*settings) if settings else ():
        _patches.enter_context(patch.object(owner, name, replacement))
    if before and not settings:
        tensors.restore_pending()
    if before or settings:
        _forget_programs()
    return before


def _replacements(accuracy: Accuracy, force: bool) -> list[tuple[Any, str, Any]]:
    lower, llvm = codegen.full_rewrite_to_sink, (CPULLVMRenderer, AMDLLVMRenderer)

    def full_rewrite_to_sink(ast: Any, ren: Any, optimize: bool = True) -> Any:
        lowered = lower(claim(ast, ren, force), ren, optimize)
        # Again, since weak types get their width, and x ** 0.5 becomes a square root, only on the way.
        return expand(claim(lowered, ren, force), ren, accuracy)

    return [
        *((Tensor, name, method) for name, method in tensors.methods().items()),
        (gradient, "pm_gradient", tensors.GRADIENTS + gradient.pm_gradient),
        (codegen, "full_rewrite_to_sink", full_rewrite_to_sink),
        (codegen, "get_transcendental_patterns", lambda *args: _NO_DECOMPOSITIONS),
        *((renderer, "string_rewrite", LLVM_TEMPLATES + renderer.string_rewrite) for renderer in llvm),
        *((renderer, "render", _with_definitions(renderer.render)) for renderer in (ClangRenderer, *llvm)),
        (worker, "_init_worker", partial(_start_worker, accuracy, force)),
    ]


def _with_definitions(render: Callable[[Any, Any], str]) -> Callable[[Any, Any], str]:
    return lambda self, uops: definitions(uops) + render(self, uops)


def _start_worker(accuracy: Accuracy, force: bool) -> None:
    """Compile workers are spawned, so each begins with a stock tinygrad."""
    worker._init_worker()
    switch_to((accuracy, force))


def _forget_programs() -> None:
    """Drop the programs in memory. The disk cache is keyed by source text, so it can stay."""
    worker.terminate_worker_pool()
    codegen.to_program_cache.clear()
    expansion.cache_clear()  # so that the next settings give their warnings anew
