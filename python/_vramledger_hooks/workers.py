"""A pool of workers ends those that are slow to leave by a signal, which is no death."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any


def note_dismissals(popen: Any) -> Iterator[None]:
    yield
    folder = os.environ.get("VRAMLEDGER_WATCH_FOLDER")
    terminate = popen.Popen.terminate

    def note_and_terminate(worker: Any) -> object:
        if worker.poll() is None:
            with contextlib.suppress(OSError):
                os.mkdir(f"{folder}/dismissed-{worker.pid}")
        return terminate(worker)

    if folder:
        popen.Popen.terminate = note_and_terminate
