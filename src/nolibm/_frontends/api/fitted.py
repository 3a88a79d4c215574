"""`fit`, which is imported only when it is first used."""

from nolibm._analysis import fit as fitting
from nolibm._frontends.api.graphs import returning_public_graph

fit = returning_public_graph(fitting.fit)
