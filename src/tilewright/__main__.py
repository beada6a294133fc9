"""Where `tilewright` and `python -m tilewright` start."""

import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    try:
        from tilewright.cli.main import main as run_and_exit
    except KeyboardInterrupt:  # Loading takes long enough for a Ctrl-C to fall into it.
        sys.exit(128 + signal.SIGINT)
    run_and_exit()


if __name__ == "__main__":
    main()
