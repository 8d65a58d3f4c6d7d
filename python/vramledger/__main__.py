"""Runs the vramledger command that came with this package."""

import os
import signal
import subprocess
import sys

from ._native import PREFIX, exit_with, say_cannot_load

_PROGRAM = PREFIX / "bin" / "vramledger"


def _why_not_starting() -> str:
    """After `execv` the loader would speak for us, and exit with the code of a failed check."""
    try:
        tried = subprocess.run([_PROGRAM, "--version"], capture_output=True)
    except OSError as error:
        return f"{_PROGRAM}: {error.strerror}"
    if tried.returncode == 0:
        return ""
    said = os.fsdecode(tried.stderr).partition("\n")[0]
    return said or f"{_PROGRAM} ended with status {tried.returncode}"


def main() -> None:
    if why := _why_not_starting():
        exit_with(say_cannot_load(why))
    # Python ignores these, and the watched program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(_PROGRAM, ["vramledger", *sys.argv[1:]])


if __name__ == "__main__":
    main()
