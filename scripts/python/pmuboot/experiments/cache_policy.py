"""The L1D's replacement policy, for `cache`: which known family misses as the cache does.

A sequence that visits a few more lines than a set holds, some of them several times, settles to a
miss rate that depends on the policy. Each family is simulated on random sequences, and those that
best tell two families apart are then timed. Other lines fill the set first, but that leaves a
PLRU's bits unknown, and they can change the rate for good. So a family predicts a range: that of
many starting states.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice

from pmuboot.experiments import Clock, Finding
from pmuboot.experiments.cache_chase import in_order
from pmuboot.experiments.cache_sets import TIMED_TRIES, Geometry

QUANTITY = "l1d-policy"
CANDIDATES, TIMED_SEQUENCES = 120, 12
SETTLING_LAPS, COUNTED_LAPS = 4, 6
TOLERANCE = 0.04  # in misses per load

# Of the timed sequences. One may have started from a state that was not simulated.
MOST_MISFITS = 1

Range = tuple[float, float]


class Policy:
    """The state of one set, which knows only the numbers of its ways."""

    def __init__(self, ways: int) -> None:
        self.ways = ways
        self.order = list(range(ways))  # the next victim first
        self.bits = [False] * ways

    def victim(self) -> int:
        return self.order[0]

    def use(self, way: int, hit: bool) -> None:
        raise NotImplementedError


class Lru(Policy):
    def use(self, way: int, hit: bool) -> None:
        self.order.remove(way)
        self.order.append(way)


class Fifo(Lru):
    def use(self, way: int, hit: bool) -> None:
        if not hit:
            super().use(way, hit)


class TreePlru(Policy):
    """Bit n is a node with the children 2n and 2n + 1, and points away from the one last used."""

    def victim(self) -> int:
        node = 1
        while node < self.ways:
            node = 2 * node + self.bits[node]
        return node - self.ways

    def use(self, way: int, hit: bool) -> None:
        node = self.ways + way
        while node > 1:
            self.bits[node // 2] = node % 2 == 0
            node //= 2


class BitPlru(Policy):
    """Also called MRU. A use sets its way's bit, and the last bit to be set clears the others."""

    def victim(self) -> int:
        return self.bits.index(False)

    def use(self, way: int, hit: bool) -> None:
        self.bits[way] = True
        if all(self.bits):
            self.bits = [other == way for other in range(self.ways)]


FAMILIES = {"LRU": Lru, "tree PLRU": TreePlru, "FIFO": Fifo, "bit PLRU": BitPlru}


def miss_rate(policy: Policy, sequence: Sequence[int], history: Sequence[int]) -> float:
    """In the steady state of the repeated sequence, after the lines of `history` were used."""
    held: list[int | None] = [None] * policy.ways

    def misses(lines: Sequence[int]) -> int:
        count = 0
        for line in lines:
            hit = line in held
            way = held.index(line) if hit else policy.victim()
            held[way] = line
            policy.use(way, hit)
            count += not hit
        return count

    misses([*history, *[*sequence] * SETTLING_LAPS])
    return misses([*sequence] * COUNTED_LAPS) / (COUNTED_LAPS * len(sequence))


def predict(ways: int, sequence: Sequence[int], starts: int) -> dict[str, Range]:
    """A tree needs a power of two."""
    draw = random.Random(0)
    histories = [draw.choices(range(-2 * ways, 0), k=4 * ways) for _ in range(starts)]
    rates = {name: [miss_rate(family(ways), sequence, history) for history in histories]
             for name, family in FAMILIES.items() if family is not TreePlru or not ways & ways - 1}
    return {name: (min(each), max(each)) for name, each in rates.items()}


def gap(one: Range, other: Range) -> float:
    return max(one[0] - other[1], other[0] - one[1])


def telling_sequences(ways: int, most_visits: int) -> Iterator[list[int]]:
    """For each pair of families, the candidates that set them furthest apart."""
    draw = random.Random(0)
    candidates = []
    for _ in range(CANDIDATES):
        lines = list(range(ways + draw.randint(1, ways)))
        visits = lines + lines[:draw.randint(1, ways)] * draw.randint(1, min(most_visits - 1, 4))
        sequence = draw.sample(visits, len(visits))
        candidates.append((sequence, predict(ways, sequence, starts=4)))
    for one, other in islice(cycle(combinations(candidates[0][1], 2)), TIMED_SEQUENCES):
        candidates.sort(key=lambda each: gap(each[1][one], each[1][other]))
        yield candidates.pop()[0]


def round_of(lines: int) -> list[int]:
    return random.Random(0).sample(range(lines), lines)


def time_sequences(clock: Clock, geometry: Geometry, sequences: list[list[int]]) -> list[float]:
    """Their misses per load, on a scale from a set that just fits to one filled four times over."""
    ends = [round_of(geometry.ways), round_of(4 * geometry.ways)]
    tries = [in_order(clock, ends + sequences, geometry.way_size)
             for _ in range(clock.tries(TIMED_TRIES))]
    hit, miss, *cycles = [float(min(each)) for each in zip(*tries)]
    return [(each - hit) / (miss - hit) for each in cycles]


def find_policy(clock: Clock, geometry: Geometry, line_size: int) -> Finding:
    ways = geometry.ways
    if ways < 2:
        return Finding(QUANTITY, status="unsupported", reason="a cache of one way has no choice")
    sequences = list(telling_sequences(ways, line_size // 8))
    # Plain rounds of a few lines too many set random replacement apart from all the families.
    sequences += [round_of(ways + more) for more in (1, 2, 3)]
    rates = time_sequences(clock, geometry, sequences)
    # With one line too many, a Zen 3 takes longer than if every load missed.
    if max(rates) > 1 + TOLERANCE:
        return Finding(QUANTITY, reason="a miss has no fixed cost, so time gives no miss rate")

    misfits: Counter[str] = Counter()
    for sequence, rate in zip(sequences, rates):
        for name, expected in predict(ways, sequence, starts=16).items():
            misfits[name] += gap(expected, (rate, rate)) > TOLERANCE

    details = {"sequences": len(sequences), "misfits": dict(misfits)}
    fitting = [name for name, count in misfits.items() if count <= MOST_MISFITS]
    if len(fitting) == 1:
        return Finding(QUANTITY, fitting[0], details=details)
    if fitting:
        return Finding(QUANTITY, reason=f"{' and '.join(fitting)} fit alike", details=details)
    # Noise fits no family either, but it does not repeat.
    again = time_sequences(clock, geometry, sequences)
    if any(abs(first - second) > TOLERANCE for first, second in zip(rates, again)):
        return Finding(QUANTITY, reason="the miss rates do not repeat", details=details)
    return Finding(QUANTITY, "none of these", details=details)
