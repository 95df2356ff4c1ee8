"""Worker processes that leave Ctrl-C to their parent, and do not outlive it."""

import os
import signal
import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from joblib import Parallel


def pool(workers: int, batch_size: int | str = "auto") -> "Parallel":
    """It yields results in order. -1 is a worker for each core."""
    from joblib import Parallel

    return Parallel(workers, return_as="generator", batch_size=batch_size, initializer=_serve, initargs=(os.getpid(),))


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
