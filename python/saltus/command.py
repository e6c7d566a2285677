"""The `saltus` command of a wheel: the native program, with this Python for `saltus report`."""

import os
import signal
import sys

from ._native import FOLDER


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("SALTUS_PYTHON", sys.executable)
    os.execv(FOLDER / "saltus", ["saltus", *sys.argv[1:]])
