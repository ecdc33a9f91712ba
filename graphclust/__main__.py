"""The process of one command, which starts and ends more quickly than Python's defaults allow."""

import atexit
import gc
import os
import sys
from contextlib import suppress

# Most of a command's objects are its libraries', which would be searched for garbage in vain.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_LARGEST_REUSED_BYTES = 30_000_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Idle, OpenBLAS's threads would spin for a while after each call, on cores that ours need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Once glibc has freed a block this large, it reuses smaller ones and asks for no fresh pages.
    bytes(_LARGEST_REUSED_BYTES)
    # igraph imports it if it is installed, which takes a third of a second. No command uses it.
    sys.modules["matplotlib"] = None  # type: ignore[assignment]
    from graphclust.cli import main

    status = main()
    # Every file is closed by now. Taking the libraries apart again would add a fifth of a second.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
