"""The size, ways, line and latency of each data cache, and the L1D's replacement policy.

A pointer chase through a buffer in random order takes the latency of the level that holds the
buffer. So its cycles against the buffer's size are a staircase, with a plateau for each level. This
file climbs it. `cache_sets` then finds each level's exact geometry by overfilling one set, and
`cache_policy` compares the L1D's misses with those of known policies. CPUID gives no answer.
"""

import argparse
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pmuboot import Session
from pmuboot.experiments import Clock, Curve, Finding
from pmuboot.experiments.cache_chase import Shape, at_random
from pmuboot.experiments.cache_policy import find_policy
from pmuboot.experiments.cache_sets import Geometry, Sets

LEVELS = ("l1d", "l2", "l3")
SMALLEST = 4096  # fits every L1D
USUAL_LINE = 64  # shorter lines fill a cache at the same size of buffer
MIB = 1 << 20

# Ratios of two costs.
FLAT = 1.05  # both are on one plateau
LEVEL = 1.1  # the plateau has not yet ended
STEP = 1.5  # it has

SLOWEST_CACHE = 200  # cycles. A slower plateau is memory's, where TLB misses can make a step.
TIMED_TRIES = 6  # few, since each builds and walks a buffer of up to hundreds of MiB


class Staircase:
    """The cycles of a load by the size of the buffer.

    Noise only adds time, so each size keeps its least cost, and a high one is measured again before
    it is believed.
    """

    def __init__(self, clock: Clock, largest: int) -> None:
        self.clock, self.largest = clock, largest
        self.tries = clock.tries(TIMED_TRIES)
        self.stride = USUAL_LINE
        self.costs: dict[int, float] = {}

    def measure(self, size: int) -> float:
        cost = at_random(self.clock, Shape(size // self.stride, self.stride))
        self.costs[size] = min(cost, self.costs.get(size, cost))
        return self.costs[size]

    def exceeds(self, size: int, limit: float) -> bool:
        return all(self.measure(size) > limit for _ in range(self.tries))

    def rise(self, *sizes: int) -> float:
        """The ratio of the highest of their costs to the lowest."""
        for size in sizes:
            if size not in self.costs:
                self.measure(size)
        for _ in range(self.tries - 1):
            self.measure(max(sizes, key=self.costs.__getitem__))
        return max(self.costs[size] for size in sizes) / min(self.costs[size] for size in sizes)

    def plateau(self, size: int) -> int | None:
        """A size on the first plateau from this one up. A short one may never get quite flat."""
        nearly_flat = None
        while (larger := size * 3 // 2) <= self.largest:
            rise = self.rise(size, larger)
            if rise < FLAT:
                return larger
            if nearly_flat and rise > STEP:
                break
            nearly_flat, size = larger if rise < LEVEL else nearly_flat, larger
        return nearly_flat

    def edge(self, plateau: int) -> int | None:
        """The size at which that plateau ends, to within 3%."""
        if self.costs[plateau] > SLOWEST_CACHE:
            return None
        size, limit = plateau, STEP * self.costs[plateau]
        while size < self.largest and not self.exceeds(min(2 * size, self.largest), limit):
            size *= 2
        if size >= self.largest:
            return None
        sizes = range(size, min(2 * size, self.largest), size // 32)
        return sizes[bisect(sizes, False, lo=1, key=lambda each: self.exceeds(each, limit)) - 1]

    def is_sharp(self, edge: int, latency: float) -> bool:
        """Whether the step shows again, and the plateau lasts to within a tenth of it."""
        return (not self.exceeds(edge * 9 // 10, LEVEL * latency)
                and self.exceeds(edge * 11 // 10, STEP * latency))

    def widen(self, stride: int, edge: int) -> None:
        """Beyond the edge, two visits to each line in a lap gave hits that lowered the costs."""
        self.stride = stride
        self.costs = {size: cost for size, cost in self.costs.items() if size <= edge}

    def curve(self) -> Curve:
        return Curve("bytes", "cycles per load", sorted(self.costs.items()))


def mebibytes(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 4096:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of MiB from 1 to 4096")
    return int(text)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--largest", type=mebibytes, default=256, metavar="MIB",
                        help="the largest buffer to chase through, in MiB (default: 256)")


def run(session: Session, arguments: argparse.Namespace) -> Iterator[Finding]:
    clock = Clock(session)
    stairs = Staircase(clock, arguments.largest * MIB)
    claims = {cache["name"].lower(): cache for cache in session.cpu.record.get("caches", [])}
    findings = list(climb(session, clock, stairs, claims))

    # If memory comes a level too early, one showed no plateau, and the next has taken its name.
    shown = {finding.quantity for finding in findings}
    if ("l3" in claims and "l2-latency" in shown and "l3-latency" not in shown
            and max(stairs.costs.values()) > SLOWEST_CACHE):
        reason = "fewer levels show than CPUID claims, so it is not known which one this is"
        findings = [replace(each, value=None, knee=None, status="", reason=reason)
                    if each.quantity.startswith("l2-") else each for each in findings]
    yield from findings


def climb(session: Session, clock: Clock, stairs: Staircase,
          claims: dict[str, Any]) -> Iterator[Finding]:
    geometries: list[Geometry | None] = []
    plateau, size = stairs.plateau(SMALLEST), None
    for level in LEVELS:
        claim = claims.get(level, {})
        edge = stairs.edge(plateau) if plateau else None
        if not plateau or not edge:
            reason = ("no cache's plateau, with a step after it, shows in "
                      f"{stairs.largest // MIB} MiB")
            if claim or not geometries:
                yield Finding(f"{level}-size", None, "bytes", reason=reason,
                              claimed=claim.get("bytes"), curve=stairs.curve())
                plateau = None  # it may have been this level's, so it is not known to be memory's
            continue

        latency = stairs.costs[plateau]
        plateau = stairs.plateau(2 * edge)
        sets = Sets(clock, geometries, latency, stairs.costs[plateau] if plateau else None)
        geometry, doubt = sets.find_geometry(edge)
        geometries.append(geometry)

        size, reason = None, ""
        if geometry:
            size = geometry.size
        elif level == "l3" and session.results.one("run")["platform"] == "native":
            reason = "under an OS, the step shows only what other programs leave of a shared cache"
        elif stairs.is_sharp(edge, latency):
            size = edge
        else:
            reason = "the cost rises gradually, with no clear step"
        yield Finding(f"{level}-size", size, "bytes", reason=reason, claimed=claim.get("bytes"),
                      knee=size, curve=stairs.curve())
        ways = geometry.ways if geometry else None
        yield Finding(f"{level}-ways", ways, "ways", reason=doubt, claimed=claim.get("ways"),
                      knee=ways, curve=sets.ways_curve())
        line, doubt = sets.find_line(geometry) if geometry else (None, "it needs the ways")
        yield Finding(f"{level}-line", line, "bytes", reason=doubt, claimed=claim.get("line_bytes"))
        yield Finding(f"{level}-latency", latency, "cycles")
        if level == "l1d":
            yield (find_policy(clock, geometry, line) if geometry and line else
                   Finding("l1d-policy", reason="it needs the ways and the line"))
        if line and line > stairs.stride:
            stairs.widen(line, edge)
            plateau = stairs.plateau(2 * edge)
    # After an unclear step, the last cache may still serve some of the loads. A plateau that
    # ends is a further cache's, such as an L4.
    if plateau and size and not stairs.edge(plateau):
        yield Finding("memory-latency", stairs.costs[plateau], "cycles")
    else:
        yield Finding("memory-latency", None, "cycles",
                      reason="no plateau follows a clear end of the last cache")
