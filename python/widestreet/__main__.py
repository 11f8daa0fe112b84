"""The ``widestreet`` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python's handler only sets a flag, which nothing would read until the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The program's name counts too: a link called svm-train runs that command.
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
