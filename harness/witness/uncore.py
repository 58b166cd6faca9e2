"""What Linux and pmuboot each do to the uncore's registers in order to count the same events.

Both sides are read from the model's log, with no knowledge of what a register is for. A *case* is
a few events that are counted together. Core events with the codes below, which count nothing,
mark its stages in the log.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.corpus import entries
from harness.witness import traffic
from pmuboot import qemu
from pmuboot.machine import Machine

OPENING, RUNNING, READ = 0xFC, 0xFD, 0xFE
MARK_BITS = 0xFF00FFFF
FIRST_SELECTS = {0x186, 0x1901, 0xC0010200}
GLOBAL_CONTROLS = {0x38F, 0xC0000301}
# The gaps between Intel's hold the core's branch records and its counters of version 6.
UNCORE_MSRS = (range(0x700, 0xDC0), range(0xDE0, 0x1200), range(0x1A00, 0x4000),
               range(0xC0010800, 0xC0010900))

# For each "Unit" of the vendors' files, a box that every modelled part has.
BOXES = {"CHA": "uncore_cha_1", "IMC": "uncore_imc_1", "UPI LL": "uncore_upi_0",
         "UBOX": "uncore_ubox", "UMCPMC": "amd_umc_1"}

Register = tuple[str, int]  # msr, pci or mmio, and an address


class Case(NamedTuple):
    """Events as each side is given them, and the CPU whose package counts them."""

    ours: Sequence[str]
    theirs: Sequence[str]
    cpu: int = 0


@dataclass
class Setup:
    """The registers that are not zero while a case counts, and those that give its counts."""

    values: dict[Register, int] = field(default_factory=dict)
    counters: set[Register] = field(default_factory=set)


def cases_in(file: Path) -> Iterator[Case]:
    """One for each event of a vendor's file whose unit is driven, on one box to save time.

    pmuboot gets the event's name, and Linux its fields.
    """
    for event in entries([file]):
        if box := BOXES.get(event.get("Unit", "").upper()):
            yield Case([f"{box}/{event['EventName']}/"], [f"{box}/{_terms(event)}/"])


def _terms(event: dict[str, str]) -> str:
    """The fields as in Linux's copies of the files. The kernel says where their bits go."""
    def number(key: str) -> int:
        return int(event.get(key, "0"), 0)

    if event.get("Counter") == "FIXED":
        return "event=0xff"
    terms = {"event": number("EventCode"), "umask": number("UMaskExt") << 8 | number("UMask"),
             "rdwrmask": number("RdWrMask"), "config1": number("FILTER_VALUE") << 32}
    return ",".join(f"{term}={value:#x}" for term, value in terms.items()
                    if value or term == "event")


def linux_job(cases: Sequence[Case]) -> Iterator[str]:
    for index, case in enumerate(cases):
        yield f"cpu {case.cpu}"
        yield f"uncore {_mark(index, OPENING):#x} " + " ".join(case.theirs)


def by_pmuboot(cpu: str | Path, packages: int, cases: Sequence[Case],
               events: Path | None) -> tuple[qemu.Boot, list[Setup]]:
    """Boots pmuboot with the file events, if any, and counts each case."""
    job = [f"run loop -n 1 -r 1 --warm-up 0 --cpu {case.cpu} -e r{_mark(index, RUNNING):x}:u,"
           + ",".join(case.ours) for index, case in enumerate(cases)]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        machine = Machine(cpu=cpu, smp=f"{packages},sockets={packages}",
                          model_args=[f"log={log}", "unknown-events=zero"])
        boot = qemu.run(job, machine, files={f"events/{events.name}": events} if events else {})
        # One mark will do: a pass programs the core's counters before the uncore's.
        return boot, setups(traffic.read(log), len(cases), first=RUNNING)


def _mark(index: int, stage: int) -> int:
    """The case's index is in the unit mask and the threshold."""
    return index >> 8 << 24 | (index & 0xFF) << 8 | stage


def setups(accesses: Sequence[traffic.Access], count: int, first: int = OPENING) -> list[Setup]:
    """Replays the log, and takes each case's Setup when its RUNNING mark starts to count.

    Its values are the last that were written since the select of its first mark. Its counters are
    what is then read, until the READ mark or the next write, with which pmuboot starts to restore.
    """
    found = [Setup() for _ in range(count)]
    firsts = {_mark(index, first) for index in range(count)}
    marks = {_mark(index, RUNNING): setup for index, setup in enumerate(found)}
    values: dict[Register, int] = {}
    marked = reading = None
    for _, kind, address, value, result in accesses:
        if result in ("absent", "stray"):  # Linux also drives boxes that are not there
            continue
        register, write = (kind.rpartition("-")[0] or "msr", address), kind.endswith("write")
        if register[0] != "msr" or any(address in msrs for msrs in UNCORE_MSRS):
            if write:
                values[register], reading = value, None
            elif reading:
                reading.counters.add(register)
        elif write and address in FIRST_SELECTS:
            mark = value & MARK_BITS
            marked = marks.pop(mark, marked)
            if mark in firsts or mark & 0xFF == READ:
                firsts.discard(mark)
                values, reading = {}, None
        elif write and address in GLOBAL_CONTROLS and value and marked:
            marked.values = {where: held for where, held in values.items() if held}
            marked, reading = None, marked
    return found
