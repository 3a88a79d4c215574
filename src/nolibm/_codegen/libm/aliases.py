"""The other symbols of a function: those that a compiler or an old header calls in its place, and a prefixed one."""

import re

from nolibm._codegen.libm.names import NEW_IN_C23, exports
from nolibm._codegen.libm.pieces import c_type

# Under -ffast-math, glibc's header before 2.31 sent these to `__NAME_finite`.
FINITE = {
    **dict.fromkeys("acos acosh asin atanh cosh exp exp10 exp2 log log10 log2 sinh sqrt".split(), "x"),
    **dict.fromkeys("atan2 fmod hypot pow remainder".split(), "xy"),
}
_DEFINITION = re.compile(
    r"\$PUBLIC [$\w ]+ (?P<vector>_ZGV[a-zA-Z0-9]+_)?(?P<name>\w+)\((?:.*\}$|(?s:.*?)^\}$)", re.MULTILINE
)


def finite_alias(name: str) -> str:
    """Define `__NAME_finite` for an exported name that has it. The other aliases are in c/aliases.h."""
    function, fmt = exports()[name]
    parameters, arguments = ", ".join(f"{c_type(fmt)} {x}" for x in FINITE[function]), ", ".join(FINITE[function])
    return f"$PUBLIC {c_type(fmt)} __{name}_finite({parameters}) {{ return {name}({arguments}); }}"


def kept_from_capturing(piece: str) -> str:
    """A piece of C in which a name that is new in C23 gives way to a program's own function of that name.

    Such a name is weak, and a shared library exports it only with a prefix, to which the header sends its callers. gcc
    puts that prefix in the names of the vector variants too, and clang does not.
    """

    def amend(definition: re.Match[str]) -> str:
        vector, name = definition["vector"] or "", definition["name"]
        if name not in exports() or exports()[name].function not in NEW_IN_C23:
            return definition[0]
        own = definition[0] if vector else definition[0].replace("$PUBLIC", "$YIELDING", 1)
        return f"{own}\n$ALSO_AS({vector}$c23_{name}, {vector}{name})"

    return _DEFINITION.sub(amend, piece)
