"""Making an ordinary graph of a softened one, in which values of 64 bits pass to calls and loops as pairs."""

from itertools import accumulate, chain, count

from nolibm._core.formats import UINT32, Type
from nolibm._core.ir import Graph, Node, Tracer, Value
from nolibm._core.ir.graph import body_of


def unpair(graph: Graph) -> Graph:
    """Gives each such input, argument and result as two words, the low one first."""
    done: dict[Graph, Graph] = {}
    for each in (*graph.bodies, graph):
        done[each] = _unpaired(each, done)
    return done[graph]


def _words(type: Type) -> list[Type]:
    return [UINT32] * 2 if type.bits == 64 else [type]


def _unpaired(graph: Graph, done: dict[Graph, Graph]) -> Graph:
    tracer, positions = Tracer(), count()
    inputs = [[tracer.input(word, next(positions)) for word in _words(type)] for type in graph.input_types]

    def step(node: Node, args: list[list[Value]]) -> list[Value]:
        words = list(chain(*args))
        match node.op:
            case "input":
                return inputs[node.position]
            case "pair":
                return words
            case "low" | "high":
                return [words[node.op == "high"]]
            case "call" | "loop":
                results = body_of(node).output_types[node.op == "loop" :]  # a loop's body first says whether to stop
                start = [0, *accumulate(len(_words(type)) for type in results)][node.position]
                site = node._replace(callee=done[body_of(node)])
                parts = enumerate(_words(node.type), start)
                return [tracer.copy(site._replace(type=type, position=k), words) for k, type in parts]
        return [tracer.copy(node, words)]

    return graph.with_nodes_of(tracer.finish("", list(chain(*graph.evaluate(step)))))
