"""Prints the named sections, or all of them."""

import sys

from harness import Error
from harness.bench import kernels, latency, mispredicts, overhead, prefetch, silicon, twins

SECTIONS = {module.__name__.rpartition(".")[2]: module
            for module in (overhead, silicon, latency, prefetch, mispredicts, twins, kernels)}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in SECTIONS]:
        raise Error(f"no section '{unknown[0]}'; there are: {', '.join(SECTIONS)}")
    for name in names or SECTIONS:
        print(f"\n== {name}: {SECTIONS[name].__doc__}\n", flush=True)
        SECTIONS[name].run()


try:
    main(sys.argv[1:])
except Error as error:
    sys.exit(f"bench: {error}")
