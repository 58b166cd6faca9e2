"""The sharing experiment at the paper's smallest size, on the CPUID of a Magny-Cours."""

# It prints the shares, and demands only that they were measured: they are a finding, not a target.
# ORDER=N runs another size.

import os
import sys

from harness.corpus import folder
from pmuboot import Error, qemu
from pmuboot.machine import Machine

DUMP = "cpuid/amd-10h-magnycours-6168.txt"
ORDER = 900
SIGNAL = "refills-system"  # the paper's choice
CPUS = 3  # two run, and the boot CPU waits
TIMEOUT = 14400


def run(seed: int) -> None:
    machine = Machine(cpu=folder() / DUMP, smp=CPUS)
    line = f"demo sharing -n {os.environ.get('ORDER') or ORDER} --signal {SIGNAL}"
    records = qemu.run([line], machine, timeout=TIMEOUT, echo=sys.stdout).records
    if len(records.select("sharing-share", status="ok")) != 2:
        raise Error("the sequential or the parallel share was not measured")
