"""The host command `pmuboot`.

Each subcommand is a module with configure(parser) and run(arguments), listed in main.py.
Its docstring is its help.
"""

from enum import IntEnum


class Status(IntEnum):
    """Exit statuses."""

    OK = 0
    JOB_ERRORS = 1
    FINDINGS = 1  # of lint, collect and compare
    BAD_INPUT = 2  # argparse uses it too
    BOOT_FAILED = 3


def printable(value: object) -> str:
    """With escapes for whatever a terminal would obey or XML would refuse."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))
