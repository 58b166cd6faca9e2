"""Tells by cycles alone whether one branch of a loop is mispredicted.

A mispredict costs some 20 cycles, which is lost in a loop of hundreds of branches. So the loop is
timed twice, with a slow chain before the branch and independent work after it. In one run the
branch waits for the chain, and in the other it does not. If the branch is predicted, the core goes
on to the work either way, and the runs take equally long. If not, the work starts late by the whole
chain. All else is the same in both runs, other mispredicts included, and drops out.
"""

from collections.abc import Callable
from functools import partial
from statistics import median

from pmuboot import Session
from pmuboot.experiments.clock import Clock
from pmuboot.experiments.knee import Knee, Unclear, find_knee

# Leaves a random bit in RBX, from a linear congruential generator. Its state stays in memory from
# run to run, so that the predictor cannot learn the sequence.
RANDOM_BIT = """
    mov rbx, 6364136223846793005; imul rbx, [r14]; inc rbx; mov [r14], rbx
    shr rbx, 63
"""

# Leaves a zero in each of two registers: late in one, and at once in the other. Square roots make
# the delay from few instructions, which all fit in the scheduler.
SLOW_CHAIN = """
    mov eax, 12345; movq xmm0, rax; cvtdq2pd xmm0, xmm0
    12*|sqrtsd xmm0, xmm0|
    movq rax, xmm0; shr rax, 63; xor edx, edx
"""
LATE_ZERO, EARLY_ZERO = "rax", "rdx"

INDEPENDENT_WORK = "mov ecx, 1; 64*|imul rcx, rcx|"

# So many taken branches push a random one out of the history. Golden Cove's holds 194.
HISTORY_FLUSH = 256

# In cycles. A branch that is mispredicted half the time loses about 100.
LEAST_RISE = 30

ITERATIONS = 64
STEADY = 0.03  # two timings of one loop agree within this share
STEADY_ROUNDS, MOST_ROUNDS = 3, 60
TIMED_TRIES = 2  # few, since the rounds of each have already left out a busy sibling


def taken_branches(count: int) -> str:
    """Conditional branches, of which only the last falls through.

    A loop is short on a serial line. Jumps would not do, as Zen 3 correlates across them.
    """
    return f"mov ecx, {count}; .balign 16; 1: dec ecx; jnz 1b"


def find_first_mispredict(session: Session, loop: Callable[[int, str], str], low: int, high: int,
                          x: str) -> Knee:
    """The last size at which a branch is predicted.

    loop(size, zero) gives assembly in which that branch waits for the register `zero`.
    """
    clock = Clock(session)

    def cycles(size: int, zero: str) -> float:
        code = "\n".join(line.strip() for line in loop(size, zero).splitlines())
        return clock.asm(code, unroll=1, iterations=ITERATIONS, warm_up=1,
                         repeats=2 if clock.counted else 10)

    def lost(size: int) -> float:
        late, early = partial(cycles, size, LATE_ZERO), partial(cycles, size, EARLY_ZERO)
        return max(0, late() - early() if clock.counted else _steady_difference(late, early))

    return find_knee(lost, low, high, x=x, y="cycles lost to the mispredict", factor=4,
                     least_rise=LEAST_RISE, tries=clock.tries(TIMED_TRIES))


def _steady_difference(late: Callable[[], float], early: Callable[[], float]) -> float:
    """late() less early(), from the rounds in which early() was the same before and after.

    Work on the core's other thread nearly doubles the time of a loop of branches, and it comes and
    goes within milliseconds.
    """
    differences = []
    before = early()
    for _ in range(MOST_ROUNDS):
        between, after = late(), early()
        if abs(after / before - 1) < STEADY:
            differences.append(between - (before + after) / 2)
        if len(differences) == STEADY_ROUNDS:
            return median(differences)
        before = after
    raise Unclear("the same loop took another time at each timing")
