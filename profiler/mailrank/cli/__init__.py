"""The command line. Each command imports what it needs when it runs, so that the quick ones stay quick."""

import gc
import os
import sys

from mailrank.runtime.allocator import share_one_heap
from mailrank.runtime.process import NOT_ON_WINDOWS, RARE_COLLECTION

INTERRUPTED = 130  # as shells report SIGINT


def main(arguments: list[str] | None = None) -> None:
    if sys.platform == "win32":
        sys.exit(f"mailrank: {NOT_ON_WINDOWS}")
    # Our arrays are small or sparse, and a pool of BLAS threads takes longer to start than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.umask(0o077)
    gc.set_threshold(RARE_COLLECTION)
    share_one_heap()
    try:
        from mailrank.cli.app import run  # an indexing process imports this module too, and needs none of that

        sys.exit(run(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # or leaving goes over every object that the imports made
