"""The part of nolibm that runs as a process starts: `nolibm run`, and the handing of switches to workers.

It lies outside the `nolibm` package because importing that takes a third of a second and loads NumPy, and with it a
BLAS. So these modules import nolibm only inside functions, once a switch has to be turned on or a library built.
"""
