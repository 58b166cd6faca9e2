"""Prints the named sections, or all of them."""

import sys

from harness import corpus
from harness.performance import (experiments, fleet, instructions, live, loading, overhead,
                                 silicon, turnaround, validation)
from pmuboot import Error

SECTIONS = {section.__name__: section for section in (
    overhead.overhead, validation.validation, loading.loading, live.live, turnaround.turnaround,
    silicon.silicon, silicon.latency, silicon.prefetch, silicon.mispredicts, silicon.twins,
    silicon.kernels, experiments.experiments, instructions.instructions, fleet.fleet)}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in SECTIONS]:
        raise Error(f"no section '{unknown[0]}'; there are: {', '.join(SECTIONS)}")
    for name in names or SECTIONS:
        print(f"\n== {name}: {SECTIONS[name].__doc__}\n", flush=True)
        try:
            SECTIONS[name]()
        except corpus.Missing as missing:
            if names:
                raise
            print(f"Skipped: {missing}")


try:
    main(sys.argv[1:])
except Error as error:
    sys.exit(f"make bench: {error}")
