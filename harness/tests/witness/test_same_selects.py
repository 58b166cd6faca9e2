"""Given the same event name, pmuboot and Linux write the same values to the same kind of counter.

Each counts every event twice in one group, so that an event which suits a fixed counter is seen
on a general one too. Both sides' values come from the model's MSR log.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from harness.tests.limits import TIMEOUT
from harness.tests.once import once
from harness.witness import traffic
from pmuboot import qemu
from pmuboot.machine import Machine

EVERYWHERE = ["instructions", "cycles", "branches", "branch-misses", "cache-references",
              "cache-misses", "r00c4", "r1c400c0", "cpu/event=0xc0,cmask=2,inv/",
              "cpu/event=0xc2,umask=0x02,cmask=1,edge/"]
INTEL = [*EVERYWHERE, "ref-cycles", "bus-cycles"]
AMD = [*EVERYWHERE, "r1000000c7", "cpu/event=0x18e,umask=0x1f/"]
ANY_THREAD = "cpu/event=0xc4,any/"
OFFCORE = "cpu/event={},umask=1,offcore_rsp=0x8001/".format

EVENTS = {
    "westmere": [*INTEL, ANY_THREAD, OFFCORE("0xb7")],
    "skylake": [*INTEL, ANY_THREAD, OFFCORE("0xb7"), "cpu/event=0xc6,umask=1,frontend=0x11/"],
    "goldencove": [*INTEL, OFFCORE("0x2a")],
    "k10": AMD,
    "zen3": AMD,
    "zen5": AMD,
}

FIXED_CTRL, FIXED_USR = 0x38D, 2
SELECTS = {*range(0x186, 0x18E), *range(0xC0010000, 0xC0010004), *range(0xC0010200, 0xC001020C, 2)}
EXTRAS = {0x1A6, 0x1A7, 0x3F6, 0x3F7}
USR, OS, INT, ENABLE = 1 << 16, 1 << 17, 1 << 20, 1 << 22


class Setup(NamedTuple):
    """What was written for one event, without the ring, interrupt and enable bits."""

    selects: set = frozenset()
    fixed: set = frozenset()  # (counter, AnyThread)
    extras: set = frozenset()  # (MSR, value)


# Where the two may differ, as (Linux, pmuboot). docs/internals/witnesses.md gives the reasons.
DIFFERENT = {
    ("goldencove", "ref-cycles"): (Setup(fixed={(2, 0)}), Setup({0x13C}, {(2, 0)})),
    ("goldencove", "bus-cycles"): (Setup({0x13C}), Setup({0x13C}, {(2, 0)})),
    ("zen5", "cache-references"): (Setup({0xFF60}), Setup({0xF760})),
}
# CPUID rules it out, so neither may program anything.
UNAVAILABLE = {("westmere", "bus-cycles")}


def mark(index):
    """A select that is counted before the event with this index, to find its place in the log."""
    return index << 8 | 0xFE


def setups(accesses, names):
    """Each name's Setup. Only ring 3 settings count: drivers' own probes include ring 0."""
    marks = {mark(i): Setup(set(), set(), set()) for i in range(len(names))}
    setup = Setup(set(), set(), set())  # for what precedes the first mark
    for _, kind, msr, value, _ in accesses:
        if kind != "write" or not value:
            continue
        if msr in SELECTS and value & (ENABLE | USR | OS) == ENABLE | USR:
            select = value & ~(ENABLE | USR | INT)
            if select in marks:
                setup = marks[select]
            else:
                setup.selects.add(select)
        elif msr == FIXED_CTRL:
            setup.fixed.update((i, value >> 4 * i + 2 & 1)
                               for i in range(16) if value >> 4 * i & 3 == FIXED_USR)
        elif msr in EXTRAS:
            setup.extras.add((msr, value))
    return dict(zip(names, marks.values()))


def groups(names):
    for i, name in enumerate(names):
        yield [f"r{mark(i):x}"]
        yield [name, name]


def by_linux(boot_linux, cpu):
    job = ["count 10 " + " ".join(group) for group in groups(EVENTS[cpu])]
    return setups(boot_linux(cpu, *job).accesses, EVENTS[cpu])


def by_pmuboot(cpu):
    job = ["run loop -n 10 -e " + ",".join(f"{name}:u" for name in group)
           for group in groups(EVENTS[cpu])]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "msr.log")
        boot = qemu.run(job, Machine(cpu=cpu, model_args=[f"log={log}", "unknown-events=zero"]),
                        timeout=TIMEOUT)
        assert not boot.records.select("error"), boot.log
        return setups(traffic.read(log), EVENTS[cpu])


@pytest.mark.parametrize("cpu, name", [(cpu, name) for cpu in EVENTS for name in EVENTS[cpu]])
def test_both_write_the_same(boot_linux, cpu, name):
    theirs = by_linux(boot_linux, cpu)[name]
    ours = once(("selects", cpu), lambda: by_pmuboot(cpu))[name]
    assert (theirs == Setup()) == ((cpu, name) in UNAVAILABLE)
    assert ours == theirs or (theirs, ours) == DIFFERENT.get((cpu, name))
