"""The wheel's `pawl` command. This package's folder is the prefix in which the program is installed."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these signals, and the program and its benchmarks would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "pawl")
    os.execv(program, [program, *sys.argv[1:]])
