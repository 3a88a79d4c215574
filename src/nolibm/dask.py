"""A plug-in that carries nolibm's switches to the workers of Dask's distributed scheduler, on any machine."""

from nolibm._frontends.program.clusters import Plugin

__all__ = ["Plugin"]
