"""The `ptoc` command, as pip installs it and as `python -m ptoc`."""

import os
import signal
import sys

from ptoc._command import require_command
from ptoc._errors import Error


def main() -> None:
    # Python ignores SIGPIPE, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(require_command(), ["ptoc", *sys.argv[1:]])
    except Error as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
