"""What C, CUDA, OpenCL, WGSL and GLSL spell alike."""

from nolibm._codegen.routine import Routine
from nolibm._codegen.source.printer import Dialect, Printer
from nolibm._core.formats import Type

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
    "resign": "({type}){0}",  # between the signed and unsigned types of one width
}

C_FAMILY = Dialect(
    types={},
    operations=OPERATIONS,
    suffixes={"float32": "f", "float64": "", "uint32": "u", "uint64": "ull"},
    truths=("false", "true"),
    function="{result} {name}({parameters})",
    returns=("{}", "void"),
    parameter="{type} {name}",
    block=("{} {{", "}"),
    branch=("if ({}) {{  // rare", "}"),
    constant="const {type} {name} = {value};",
    variable="{type} {name} = {value};",
    assign="{name} = {value};",
    give="return {};",
    discard="(void){};",
    table="",
    pointer=("{type} *{name}", "*{}"),
)


def operands(routine: Routine) -> list[tuple[str, Type]]:
    """The name and type of each input, and then of each output."""
    graph = routine.graph
    return list(zip([*routine.inputs, *routine.outputs], (*graph.input_types, *graph.output_types), strict=True))


def element(
    printer: Printer, routine: Routine, place: str = "{}[i]", declaration: str = "", reference: str = "&{}"
) -> list[str]:
    """The statements that apply the scalar function to one element of the arrays.

    Each of several results is a variable made by `declaration`, or else the dialect's, and passed as `reference`.
    """
    inputs, outputs = [place.format(x) for x in routine.inputs], routine.outputs
    if len(outputs) == 1:
        return printer.assign(place, outputs, [f"{routine.name}({', '.join(inputs)})"])
    results = [f"r{k}" for k in range(len(outputs))]  # locals, since a device's arrays lie in another address space
    types = map(printer.dialect.stored, routine.graph.output_types)
    return [
        *(
            (declaration or printer.dialect.variable).format(type=t, name=r, value=0)
            for t, r in zip(types, results, strict=True)
        ),
        f"{routine.name}({', '.join([*inputs, *map(reference.format, results)])});",
        *printer.assign(place, outputs, results),
    ]
