"""`python -m opg` is the `opg` command."""

import sys

from opg.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
