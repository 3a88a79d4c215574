"""A library's self-test, made like that of ordinary emitted C."""

from collections.abc import Sequence

from nolibm._codegen.libm.pieces import SUFFIXES, in_format
from nolibm._codegen.libm.variants import Variants, define
from nolibm._codegen.source.c_file import if_defined
from nolibm._codegen.source.c_self_test import SAMPLES, drawn, expected_hash, mixed, opening
from nolibm._codegen.source.printer import indent
from nolibm._core.formats import Format


def write_self_test(kernels: Sequence[Variants]) -> str:
    tested = [kernel for kernel in kernels if not kernel.outputs]
    lines = ["int faults = $CHOOSE($is_inexact_with_fma, $is_inexact)();"]
    for kernel in tested:
        hashes = f"{expected_hash(kernel.plain):#x}u"
        if kernel.owes_to_fma:
            hashes = f"$CHOOSE({expected_hash(kernel.fused):#x}u, {hashes})"
        functions = f"${kernel.name}_scalar, NULL" if len(kernel.inputs) == 1 else f"NULL, ${kernel.name}_scalar"
        lines.append(f"faults += $hash{SUFFIXES[kernel.fmt]}({functions}) != {hashes};")
    return "\n\n".join(
        [
            *map(_hash_function, dict.fromkeys(kernel.fmt for kernel in tested)),
            if_defined("$FUSED", "$FUSED $HELPER bool $is_inexact_with_fma(void) { return $is_inexact(); }"),
            "// 0 if the compiler has kept every result. It sets errno and flags, and needs the default mode.\n"
            + define("$PUBLIC int $self_test(void)", [*lines, "return faults;"]),
        ]
    )


def _hash_function(fmt: Format) -> str:
    argument = f"$real@((BITS){drawn(fmt, '&state', 'wide')})"
    sample = [
        f"const bool wide = i >= {SAMPLES // 2};",
        f"const REAL x = {argument};",
        f"const REAL result = of_one ? of_one(x) : of_two(x, {argument});",
        mixed(fmt, "$bits@(result)"),
    ]
    lines = [*opening(), f"for (int i = 0; i < {SAMPLES}; ++i) {{", *indent(sample), "}", "return hash;"]
    return in_format(define("$APART uint64_t $hash@(REAL (*of_one)(REAL), REAL (*of_two)(REAL, REAL))", lines), fmt)
