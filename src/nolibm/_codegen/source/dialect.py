"""A dialect is the table of how one language spells types, operations and statements. The defaults are C's."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from nolibm._core.formats import BOOL, TYPES, UINT8, Type

C_TYPES = {name: f"{name}_t" for name, type in TYPES.items() if type.is_integer}
C_TYPES |= {"bool": "bool", "float32": "float", "float64": "double"}

OPERATIONS = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "idiv": "{0} / {1}",
    "neg": "0u - {0}",
    "neg float": "-{0}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "xor bool": "{0} != {1}",
    "not": "!{0}",
    "shl": "{0} << {1}",
    "shr": "{0} >> {1}",
    "cmpeq": "{0} == {1}",
    "cmpne": "{0} != {1}",
    "cmplt": "{0} < {1}",
    "cmple": "{0} <= {1}",
    "where": "{0} ? {1} : {2}",
    "lookup": "{0}[{1}]",
    "cast": "({type}){0}",
    "retype": "({type}){0}",
}
SHORT_CIRCUITS = {"and bool": "{0} && {1}", "or bool": "{0} || {1}"}


class Pointers(NamedTuple):
    """How a function hands back several results in a language that cannot return them together."""

    parameter: str = "{type} *{name}"
    target: str = "*{}"
    argument: str = "&{}"


def held(type: Type) -> Type:
    """The type of a local value. Every integer is held unsigned, where overflow is defined."""
    return type.unsigned if type.is_integer else type


@dataclass(frozen=True)
class Dialect:
    """In every template, `$` stands for the prefix of the names that are emitted."""

    types: Mapping[str, str]  # by NumPy's name
    operations: Mapping[str, str]
    """The keys are tried in this order: "op type result", "op type", "op kind" and "op", by the operands' type.

    {0}, {1} and {2} are the operands, {source} is their type, and {type} is the result's. Beside the IR's operations
    there are "not", "to_bits", "from_bits" (by the float's type), and "retype", which goes between a signed and an
    unsigned type, or between a stored and a held one. An entry under a callee's name replaces the call.
    """
    helpers: Mapping[str, str] = field(default_factory=dict)
    """Definitions by name. A file gets those that it mentions."""
    emulated: tuple[str, ...] = ()
    """The operations that become calls of their exact emulation, under names such as `fma_f32`."""
    instructions: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By a soft-float subroutine's name, the preprocessor's test for an instruction, and an expression that uses it."""
    on_vectors: bool = False
    """Whether a value has several lanes. A branch is then seldom skipped, so the emulations have none."""

    # Expressions.
    suffixes: Mapping[str, str] = field(default_factory=lambda: {"float32": "f", "uint32": "u", "uint64": "ull"})
    truths: tuple[str, str] = ("false", "true")
    has_literal: Callable[[float], bool] = math.isfinite  # other floats are made from their bits
    nested_width: int = 40  # characters; a longer expression gets a name, and with 0 even a constant does
    nests_selections: bool = False  # whether selections, their arms and bools nest too, so that compilers may branch
    local: str = "{}"  # the name of a variable or a parameter
    call: str = "{name}({arguments})"  # {takes} and {gives} are the types
    several: str = "{}"  # results that are returned or received together, given with commas between

    # Statements.
    constant: str = "const {type} {name} = {value};"
    variable: str = "{type} {name} = {value};"
    unset: str = "{type} {name};"
    assign: str = "{name} = {value};"  # in a branch or a loop, {condition} tells the lanes to which it applies
    give: str = "return {};"  # {types} are those of the results
    discard: str = "(void){};"  # marks an input as unused
    branch: str = "if ({})"
    conditions: tuple[str, str] = ("{}", "{}")  # that of an ordinary branch, and of a rare one
    loop: str = "while ({})"
    opening: str = "{} {{"  # the first line of a function, a branch or a loop, given its head
    end: str = "}"

    # Definitions.
    function: str = "{result} {name}({parameters})"
    returns: tuple[str, str] = ("{}", "void")  # {result} for one result and for several, given their types
    parameter: str = "{type} {name}"
    pointers: Pointers | None = Pointers()  # noqa: RUF009
    stored_bool: Type = UINT8
    preamble: tuple[str, ...] = ()  # opens every function that computes
    callee_name: str = "${}"
    callee_attributes: str = ""  # what stands before a callee's head
    table: str = "static const {type} {name}[{length}] = {{\n{rows}\n}};"
    guard: str = "#ifndef $HAS_{name}\n#define $HAS_{name}\n{text}\n#endif"
    """This encloses each helper, table and callee, so that several emitted files can be included together."""

    def stored(self, type: Type) -> Type:
        """The type in which an entry point takes or gives a value. A narrow float travels as its bit pattern."""
        return self.stored_bool if type is BOOL else type.unsigned if type.is_narrow else type

    def stored_name(self, type: Type) -> str:
        return self.types[self.stored(type).name]
