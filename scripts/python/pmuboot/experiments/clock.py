"""Core cycles on any target: from the cycles counter, or by timing alone where there is none.

The TSC ticks at a fixed rate and the core does not. So each timed measurement stands between two
timings of a chain of dependent additions, which take one cycle each on every core that pmuboot
knows. Interrupts and other programs only ever add time, so every figure is the least of its
repeats. Keep one repeat between about 10 microseconds and a millisecond: a shorter one is lost in
the TSC's steps, and a longer one seldom escapes an interrupt.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from pmuboot import NotMeasured, Results, Session

# `add rax, rax`. With an immediate, Golden Cove would fold the additions as it renames them.
CHAIN = bytes.fromhex("4801c0")
CHAIN_LENGTH = 50_000

COUNTED_REPEATS = 3
TIMED_REPEATS = 30

# An SMT sibling takes half of a buffer or a TLB for as long as it runs, which may be a good part of
# a second. One low cost proves that a size fits, but a high one must last through so many timings.
SIBLING_TRIES = 60


def has_counter(session: Session) -> bool:
    return session.asm(CHAIN, "cycles", unroll=10, repeats=1)["cycles"].ok


class Clock:
    """asm(), c() and run() are a Session's without the events, and give cycles per iteration.

    They raise NotMeasured if the code faults or does not end.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.counted = has_counter(session)
        if not self.counted and not session.modelled and _is_emulated(session):
            raise NotMeasured("time", "unsupported", "an emulator's timing is not that of a core")

    def tries(self, timed: int = SIBLING_TRIES) -> int:
        """How often a high cost must show before it is believed. A count is believed at once.

        An experiment whose measurements take long asks for fewer timings than the default.
        """
        return 1 if self.counted else timed

    def asm(self, code: str | bytes, **options: Any) -> float:
        (cycles,) = self.sweep(partial(self.session.asm, code), **options)
        return cycles

    def c(self, source: str, function: str, **options: Any) -> float:
        (cycles,) = self.sweep(partial(self.session.c, source, function), **options)
        return cycles

    def run(self, bench: str, **options: Any) -> float:
        (cycles,) = self.sweep(partial(self.session.run, bench), **options)
        return cycles

    def sweep(self, measure: Callable[..., Results], **options: Any) -> list[float]:
        """The cycles of each point of measure("cycles", **options)."""
        options.setdefault("repeats", COUNTED_REPEATS if self.counted else TIMED_REPEATS)
        if self.counted:
            return [min(point["cycles"].repeats) for point in measure("cycles", **options)]
        before = self._ticks_per_cycle()
        results = measure("cycles", **options)
        ticks_per_cycle = min(before, self._ticks_per_cycle())
        return [min(point.tsc.repeats) / ticks_per_cycle for point in results]

    def _ticks_per_cycle(self) -> float:
        chain = self.session.asm(CHAIN, "cycles", iterations=CHAIN_LENGTH, repeats=TIMED_REPEATS)
        return min(chain.tsc.repeats)


def _is_emulated(session: Session) -> bool:
    run = session.results.one("run").record
    return "emulator" in (run["platform"], run.get("beneath"))
