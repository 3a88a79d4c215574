"""The other symbols of a function: those that a compiler or an old header calls in its place, and a prefixed one."""

import re

from nolibm._codegen.libm.names import NEW_IN_C23, exports
from nolibm._codegen.libm.pieces import in_format

# Under -ffast-math, glibc's header before 2.31 sent these to `__NAME_finite`.
_FINITE = {
    **dict.fromkeys("acos acosh asin atanh cosh exp exp10 exp2 log log10 log2 sinh sqrt".split(), "x"),
    **dict.fromkeys("atan2 fmod hypot pow remainder".split(), "xy"),
}
_PAIR = """\
typedef struct {{ REAL sine, cosine; }} ${name}@_pair;
$PUBLIC ${name}@_pair __{name}@_stret(REAL x) {{
    ${name}@_pair pair;
    {body}
    return pair;
}}"""
_DEFINITION = re.compile(
    r"\$PUBLIC [$\w ]+ (?P<vector>_ZGV[a-zA-Z0-9]+_)?(?P<name>\w+)\((?:.*\}$|(?s:.*?)^\}$)", re.MULTILINE
)
_OTHERS = {
    "lgamma_r": "$PUBLIC REAL __lgamma@_r_finite(REAL x, int *sign) { return lgamma@_r(x, sign); }",
    "tgamma": "$PUBLIC REAL __gamma@_r_finite(REAL x, int *sign) { return *sign = 0, $tgamma@_scalar(x); }",
    # Apple's compilers and headers call these.
    "sincos": _PAIR.format(name="sincos", body="$sincos@_scalar(x, &pair.sine, &pair.cosine);"),
    **{
        name: f"$PUBLIC REAL __{name}@(REAL x) {{ return ${name}@_scalar(x); }}"
        for name in ("exp10", "sinpi", "cospi", "tanpi")
    },
}
_OTHERS["sinpi"] += "\n" + _PAIR.format(
    name="sincospi", body="pair.sine = $sinpi@_scalar(x), pair.cosine = $cospi@_scalar(x);"
)


def aliases(name: str) -> str:
    """The C that goes with one exported name."""
    function, fmt = exports()[name]
    parts = [_OTHERS[function]] if function in _OTHERS else []
    if function in _FINITE:
        parameters, arguments = ", ".join(f"REAL {x}" for x in _FINITE[function]), ", ".join(_FINITE[function])
        parts.append(f"$PUBLIC REAL __{name}_finite({parameters}) {{ return {name}({arguments}); }}")
    return in_format("\n".join(parts), fmt)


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
