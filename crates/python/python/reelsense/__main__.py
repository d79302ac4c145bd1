"""The `reelsense` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Run the command line in `sys.argv` and return its exit status."""
    # Python's handler would only record a Ctrl-C, and raise it after the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["reelsense", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
