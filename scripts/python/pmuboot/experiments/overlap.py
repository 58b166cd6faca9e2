"""Henry Wong's method for the size of a buffer that instructions hold until they retire.

Two independent loads miss every cache, with filler between them. The first keeps the filler from
retiring. While the filler fits the buffer, the second load starts early and the two misses overlap.
One instruction more, and it must wait for the first: the pair takes twice as long.
See "Measuring Reorder Buffer Capacity", blog.stuffedcow.net, 2013.
"""

from dataclasses import replace

from pmuboot.experiments import Clock, Knee, find_knee

PAIRS = 32  # in one run

# Takes EBX through all the lines of 1 MiB, in an order that no prefetcher follows.
NEXT_LINE = "imul ebx, ebx, 1237; add ebx, 64; and ebx, 0xfffc0"
AREA = "r14 - 0x80000"

# Flushes the lines that the run will load. [RDI] keeps the place where the next run goes on.
FLUSH = f"""
    mov ebx, [rdi]; mov ecx, {2 * PAIRS}
1:  {NEXT_LINE}; clflush [{AREA} + rbx]; dec ecx; jnz 1b
    xchg ebx, [rdi]; mfence
"""

# The fences keep one pair from the next. Which of them does so depends on the core.
PAIR = f"""
    {NEXT_LINE}; mov edx, ebx; {NEXT_LINE}
    mfence; lfence
    mov eax, [{{first}}]
    .rept {{count}}; {{filler}}; .endr
    mov ecx, [{AREA} + rbx]
"""
MISS, HIT = f"{AREA} + rdx", "rdi"

BLUR = 2  # entries to each side of the step, in which a core may overlap some pairs and not others


class Overlap:
    """The pair of loads with one kind of filler, for a buffer of at most `most` entries.

    The loads themselves hold `own` entries of that buffer.
    """

    def __init__(self, clock: Clock, filler: str, most: int, own: int = 0) -> None:
        self.clock, self.filler, self.most, self.own = clock, filler, most, own
        # After a first load that hits, nothing waits, which shows the filler's own time.
        self.one_miss = self._pair(HIT, 0)
        self.cycles_per_filler = (self._pair(HIT, most) - self.one_miss) / most

    def cycles(self, entries: int) -> float:
        """For a pair that needs so many entries, less the time that its filler takes to issue."""
        count = entries - self.own
        return self._pair(MISS, count) - count * self.cycles_per_filler

    def steps_between(self, fitting: int, overflowing: int) -> bool:
        """Whether the larger takes clearly longer, each at its best."""
        tries = [(self.cycles(fitting), self.cycles(overflowing))
                 for _ in range(self.clock.tries())]
        fits, overflows = min(each[0] for each in tries), min(each[1] for each in tries)
        return overflows - fits > self.one_miss / 4

    def find_size(self, least: int, x: str) -> Knee:
        knee = find_knee(self.cycles, least, self.most, x=x, y="cycles for two misses",
                         factor=2, rise=0.3, tries=self.clock.tries())
        # An SMT sibling takes half of a buffer while it runs. If it comes and goes during the
        # search, that can end anywhere between the half and the whole.
        if knee.size and not self.steps_between(max(knee.size - BLUR, least), knee.size + 1 + BLUR):
            return replace(knee, size=None, reason="the step moves between measurements, as it "
                           "does when the core's other thread is busy at times")
        return knee

    def _pair(self, first: str, count: int) -> float:
        code = PAIR.format(first=first, count=count, filler=self.filler)
        return self.clock.asm(code, init=FLUSH, iterations=PAIRS, unroll=1, warm_up=1)
