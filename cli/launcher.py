"""The wheel's `pawl` command. This package's folder is the prefix in which the program is installed."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these signals, and the program and its benchmarks would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "bin", "pawl")
    # Python may have added a locale to its own environment, and this file has the one that it was given.
    with open("/proc/self/environ", "rb") as file:
        variables = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    os.execve(program, [program, *sys.argv[1:]], {name: value for name, _, value in variables if name})
