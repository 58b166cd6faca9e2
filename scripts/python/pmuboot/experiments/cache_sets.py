"""A cache's ways and line, for `cache`: from a chase through lines that share one set.

Lines share a set if they lie a multiple of one way's size apart. Such a chase hits while it has no
more lines than the set has ways, and with one more it misses in every lap, whatever the policy.
That needs a set index made of plain address bits, and memory that is contiguous over the lines. A
hashed cache, or scattered pages, show no such conflict or an unsteady one, and give no answer.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass

from pmuboot.experiments import Clock, Curve
from pmuboot.experiments.cache_chase import Shape, at_random

MOST_WAYS = 32
LINE_SIZES = (16, 32, 64, 128, 256)
TIMED_TRIES = 3  # under an OS, a neighbour on the core can slow every repeat of one measurement

# Misses in a lap. A set that overflows has at least one.
FITS, OVERFLOWS = 0.5, 0.9


@dataclass(frozen=True)
class Geometry:
    ways: int
    way_size: int

    @property
    def size(self) -> int:
        return self.ways * self.way_size


class Sets:
    """The sets of the level after those of `inner`. A load takes `hit` cycles in it, or `miss`."""

    def __init__(self, clock: Clock, inner: Sequence[Geometry | None], hit: float,
                 miss: float | None) -> None:
        self.clock, self.hit, self.miss = clock, hit, miss
        known = [geometry for geometry in inner if geometry]
        self.inner_known = len(known) == len(inner)
        self.inner_way = max((geometry.way_size for geometry in known), default=1)
        # An inner cache with more ways would hide this one's. These lines overfill its set, and
        # fall in other sets here.
        self.fillers = max((geometry.ways for geometry in known), default=0) * 3 // 2
        self.by_count: dict[int, float] = {}

    def misses(self, count: int, stride: int, shift: int = 0) -> float:
        """In a lap of `count` lines, of which every other one is moved up by `shift` bytes."""
        assert self.miss
        shape = Shape(count, stride, self.fillers, self.inner_way, shift)
        cycles = min(at_random(self.clock, shape) for _ in range(self.clock.tries(TIMED_TRIES)))
        return (count + self.fillers) * (cycles - self.hit) / (self.miss - self.hit)

    def thrashes(self, count: int, stride: int, shift: int = 0) -> bool:
        """With half as many lines again as fit, a third of the loads miss at the least."""
        return self.misses(count, stride, shift) > count / 6

    def find_geometry(self, capacity: int) -> tuple[Geometry | None, str]:
        """For a cache that holds about `capacity` bytes. Without one, it gives the reason."""
        if not self.inner_known:
            return None, "it needs the ways of the levels before it"
        if not self.miss or self.miss <= self.hit:
            return None, "the cost of a miss is not known"
        way_size = self._way_size(capacity)
        if not way_size:
            return None, "no stride overfills a set: the index is hashed, or pages are scattered"

        def lap(count: int) -> float:
            if count not in self.by_count:
                self.by_count[count] = self.misses(count, 2 * way_size)
            return self.by_count[count]

        ways = bisect(range(1, 3 * capacity // (2 * way_size) + 1), OVERFLOWS, key=lap)
        geometry = Geometry(ways, way_size)
        if not (ways and max(lap(ways), self.misses(ways, way_size)) < FITS
                and min(lap(ways + 1), self.misses(ways + 1, way_size)) > OVERFLOWS):
            return None, "a set does not hold the same number of lines at two strides"
        if not 0.75 < geometry.size / capacity < 1.3:
            return None, "the sets that conflict do not add up to the cache's capacity"
        return geometry, ""

    def _way_size(self, capacity: int) -> int:
        """Lines that span 1.5 times the capacity thrash, until their stride passes a way's size."""
        stride = max(2 * self.inner_way, 1 << (capacity // MOST_WAYS).bit_length() - 1)
        found = 0
        while stride <= capacity and self.thrashes(round(1.5 * capacity / stride), stride):
            found, stride = stride, 2 * stride
        return found

    def find_line(self, geometry: Geometry) -> tuple[int | None, str]:
        """The least shift that takes half the lines of an overfull set to another, where they fit.

        A prefetcher that fetches lines in pairs cannot make them look twice as long to this test.
        """
        count = geometry.ways + (geometry.ways + 1) // 2
        line = next((shift for shift in LINE_SIZES
                     if not self.thrashes(count, geometry.way_size, shift)), None)
        if not line or line == LINE_SIZES[0] or not self.thrashes(count, geometry.way_size,
                                                                  line - 8):
            return None, "no shift clearly takes a line to the next set"
        return line, ""

    def ways_curve(self) -> Curve | None:
        points = sorted(self.by_count.items())
        return Curve("lines in one set", "misses per lap", points) if points else None
