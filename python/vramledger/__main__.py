"""Runs the vramledger command that came with this package."""

import os
import signal
import sys

from ._native import PREFIX


def main() -> None:
    # Python ignores these, and the watched program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin" / "vramledger", ["vramledger", *sys.argv[1:]])


if __name__ == "__main__":
    main()
