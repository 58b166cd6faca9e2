"""Find how many 4 KiB pages each level of the data TLB holds.

A pointer chase visits one line in each of N pages, and slows down when N outgrows a TLB. It also
slows down when its N lines outgrow a cache. So the same chase is timed with its lines side by side,
where it has the same cache misses and hardly any pages, and only the difference is searched.
Huge pages would not do for that control: a hypervisor may split them unseen.
"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

from pmuboot import Session
from pmuboot.experiments import Clock, Finding, find_knee

LINE = 64
LEAST, MOST = 4, 8192  # pages
LOADS = 4096  # in one run, at least
CONTROL_TRIES = 5


def claimed(session: Session, level: int) -> int | None:
    """CPUID's entries for loads from 4 KiB pages."""
    return max((tlb["entries"] for tlb in session.cpu["tlbs"] if tlb["level"] == level
                and tlb["kind"] in ("data", "load", "unified") and "4K" in tlb["pages"].split("/")),
               default=None)


def run(session: Session, _arguments: Namespace) -> Iterator[Finding]:
    clock = Clock(session)
    # A TLB with sets overflows one set at a time, so its size is at the foot of a ramp.
    search = partial(find_knee, x="pages", y="cycles a load, without cache misses", share=0.2,
                     tries=clock.tries())
    hit = clock.run("chase", size=LEAST * LINE, iterations=LOADS)
    together: dict[int, float] = {}

    def cycles(pages: int) -> float:
        whole_laps = pages * (LOADS // pages + 1)
        # Noise in what is subtracted would lower the cost, and a low cost is believed at once.
        if pages not in together:
            together[pages] = min(clock.run("chase", size=pages * LINE, iterations=whole_laps)
                                  for _ in range(clock.tries(CONTROL_TRIES)))
        apart = clock.run("dtlb-load-pages", param=pages, iterations=whole_laps)
        return hit + apart - together[pages]

    first = search(cycles, LEAST, MOST, rise=0.3)
    yield first.finding("l1-dtlb", "entries", claimed=claimed(session, 1))
    if first.size:
        # The two chases outgrow the L1D at slightly different sizes, which leaves a small bump.
        second = search(cycles, min(2 * first.size, MOST), MOST, step=4, rise=0.6)
        yield second.finding("l2-dtlb", "entries", claimed=claimed(session, 2))
    else:
        yield Finding("l2-dtlb", unit="entries", claimed=claimed(session, 2),
                      reason="the search starts from the first level's size, which was not found")
