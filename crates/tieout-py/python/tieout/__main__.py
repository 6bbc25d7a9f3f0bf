"""The `tieout` command."""

import signal
import sys

from ._native import command


def main() -> int:
    # Python's own handler would not run until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(["tieout", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
