"""Runs the named campaigns, or all of them."""

import argparse
import sys
from types import ModuleType

from harness.corpus import Missing
from harness.stress import (cpuid, each_write, experiments, length, metrics, noise, power_cuts,
                            scan, sharing, shortages, soak, true_events)
from pmuboot import Error

MODULES: tuple[ModuleType, ...] = (cpuid, each_write, experiments, length, metrics, noise,
                                   power_cuts, scan, sharing, shortages, soak, true_events)
CAMPAIGNS = {module.__name__.rpartition(".")[2]: module for module in MODULES}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m harness.stress", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CAMPAIGNS))
    parser.add_argument("--seed", type=int, default=1, help="of every random choice (default 1)")
    args = parser.parse_args()

    if unknown := [name for name in args.names if name not in CAMPAIGNS]:
        raise Error(f"no campaign '{unknown[0]}'; there are: {', '.join(CAMPAIGNS)}")
    for name in args.names or CAMPAIGNS:
        print(f"\n== {name}: {CAMPAIGNS[name].__doc__}\n", flush=True)
        try:
            CAMPAIGNS[name].run(args.seed)
        except Missing as missing:
            print(f"Skipped: {missing}")


try:
    main()
except Error as error:
    sys.exit(f"stress: {error}")
