"""The script that a worker process starts with."""

import os.path
import sys

if __name__ == "__main__":
    # Empty stand-ins for the two packages above this one, whose own imports would slow every start.
    folder = os.path.dirname(__file__)  # noqa: PTH120 (pathlib is slow to import)
    for name in ("rlm_workbench.sandbox", "rlm_workbench"):
        folder = os.path.dirname(folder)  # noqa: PTH120
        sys.modules[name] = type(sys)(name)
        sys.modules[name].__path__ = [folder]

    from rlm_workbench.sandbox.worker.serve import main

    main()
