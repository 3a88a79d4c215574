"""What ordinary C, soft-float C and the C library share: the frame of a file."""

from collections.abc import Sequence

from nolibm._codegen.routine import Routine, header
from nolibm._codegen.source.definitions import fingerprint
from nolibm._codegen.source.printer import Printer
from nolibm._codegen.target import Options

INCLUDES = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>"


def if_defined(macro: str, *parts: str) -> str:
    return "\n".join([f"#if defined({macro})", *parts, "#endif"])


def with_c_linkage(*parts: str) -> list[str]:
    return ['#ifdef __cplusplus\nextern "C" {\n#endif', *parts, "#ifdef __cplusplus\n}\n#endif"]


def array_head(printer: Printer, routine: Routine) -> str:
    return (
        f"void {routine.array_name}({printer.parameters(routine, 'const {type} *{name}', '{type} *{name}')}, size_t n)"
    )


def write_file(
    printer: Printer,
    routines: Sequence[Routine],
    options: Options,
    notes: Sequence[str],
    setup: str,
    prototypes: Sequence[str],
    functions: Sequence[str],
) -> str:
    """Write a source file, which declares its `prototypes`, or a header, which has none and stands behind an include
    guard.
    """
    before, after = [INCLUDES, setup], []
    if options.header_only:  # named after its content, so that another version clashes rather than being skipped
        guard = f"$INCLUDED_{fingerprint(functions)}"
        before, after = [f"#ifndef {guard}\n#define {guard}", *before], ["#endif"]
    else:
        before.append("\n".join(with_c_linkage(*prototypes)))
    return printer.assemble(options.prefix, header(routines, notes, "//"), before, functions, after)
