"""The cost of validating a whole event file.

It shows how long a user waits, and how many instructions the kernels and all other work take.
"""

import time
from collections import Counter

from harness import corpus
from harness.performance import print_table, profiler
from pmuboot import qemu

FILE = "events/intel/SKL/events/skylake_core.json"
JOB = ["load events.json", "validate"]
TIMEOUT = 3600

KERNELS = "Kernels"
PREPARATION = "Preparing their buffers"
REST = "All other work"

# With the formatting of what they write.
WRITERS = ("print", "verdict_print", "verdict_record", "results_write", "file_write", "file_flush")


def kind_of(stack: profiler.Stack) -> str | None:
    """None for what is set aside. The firmware's timer follows the host's clock, not the work."""
    if (not stack.under("command_dispatch") or stack.under("event_files_load", *WRITERS)
            or stack.place == "interrupt"):
        return None
    if stack.place == "window":
        return KERNELS
    return PREPARATION if stack.under("instance_prepare") else REST


def work(profile: profiler.Profile) -> Counter[str]:
    """Instructions by kind."""
    totals: Counter[str] = Counter()
    for stack, instructions in profile.instructions.items():
        if kind := kind_of(stack):
            totals[kind] += instructions
    return totals


def validation() -> None:
    """`validate` on Intel's whole Skylake file, on the model."""
    files = {"events.json": corpus.find(FILE)[0]}
    started = time.monotonic()
    summary = qemu.run(JOB, files=files, timeout=TIMEOUT).records.one("validation")
    seconds = time.monotonic() - started
    print_table(["Events", "Passes", "Lower bound", "Seconds by the model's 3 GHz clock",
                 "Real seconds, with the boot"],
                [[summary["events"], summary["passes"], summary["least_passes"],
                  summary["seconds"], seconds]])
    print(flush=True)

    # The profiler slows the boot, so this is a second one.
    totals = work(profiler.run(JOB, files, TIMEOUT))
    print_table(["Work", "Instructions", "For each event"],
                [[kind, totals[kind], totals[kind] // summary["events"]]
                 for kind in (KERNELS, PREPARATION, REST)])
