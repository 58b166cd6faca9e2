"""Parses the command line, runs a subcommand and reports its failure."""

import argparse
import os
import signal
import sys

from harness import VERSION, Error
from scripts.host import Status, collect, compare, export, image, lint, native, qemu, report

SUBCOMMANDS = {"collect": collect, "qemu": qemu, "image": image, "native": native, "lint": lint,
               "report": report, "compare": compare, "export": export}

DESCRIPTION = "Make pmuboot's boot media, run it in QEMU, and read its results."
EPILOG = """exit status: 0 success; 1 a line of the job gave an error, or lint, collect or compare
found something; 2 bad arguments, or a missing file or tool; 3 the machine crashed, hung or did not
start"""


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pmuboot", description=DESCRIPTION, epilog=EPILOG)
    parser.add_argument("--version", action="version", version=f"pmuboot {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=module.__doc__, description=module.__doc__, epilog=EPILOG)
        subparser.add_argument("--version", action="version", version=f"pmuboot {VERSION}")
        module.configure(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main() -> int:
    arguments = make_parser().parse_args()
    try:
        return int(arguments.run(arguments))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python flushes stdout as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Error, OSError) as error:
        print(f"pmuboot: {error}", file=sys.stderr)
        return Status.BAD_INPUT
