"""`nolibm run` puts this folder on PYTHONPATH, so that Python runs this file before the program.

Any Python that the program starts may read it, however old. One of another installation is left as it would have been.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_ROOT = os.path.dirname(os.path.dirname(_HERE))
sys.path[:] = [entry for entry in sys.path if entry != _HERE]

if os.environ.get("NOLIBM_RUN_PREFIX") == sys.prefix:
    if _ROOT not in sys.path:
        sys.path.append(_ROOT)
    try:
        from _nolibm_start.inside import start

        start()
    except Exception:  # Python would print it and go on, and the program would run with nothing pinned
        import traceback

        traceback.print_exc()
        os._exit(2)

# The installation may have a module of this name too. Python ignores the ImportError if it has none.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
