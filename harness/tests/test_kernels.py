"""Every kernel retires on the PMU model what it declares."""

import pytest

from harness.tests.reading import declared

BRANCHES = ("conditionals", "jumps", "indirect_jumps", "calls", "indirect_calls", "returns")
EVENTS = {"instructions": ("instructions",), "branches": BRANCHES, "loads": ("loads",),
          "stores": ("stores",)}


def lengths(kernel):
    """About 6,000 and 12,000 instructions, in multiples of 64 iterations."""
    instructions = max(declared(kernel["does"], ["instructions"])[0], 1)
    short = 64 * max(round(6000 / 64 / instructions), 1)
    return short, 2 * short


@pytest.fixture(scope="module")
def listing(boot):
    return boot("list benchmarks")


@pytest.fixture(scope="module")
def kernels(listing):
    return {record["name"]: record for record in listing.records.select("benchmark")
            if not {"partner", "remote-memory"} & set(record["needs"])}


@pytest.fixture(scope="module")
def counts(boot, kernels):
    return boot(*(f"run {name} -e {','.join(EVENTS)} -n {iterations} -r 1"
                  for name, kernel in kernels.items() for iterations in lengths(kernel))).records


@pytest.mark.parametrize("event", EVENTS)
def test_slopes_are_as_declared(kernels, counts, event):
    wrong = {}
    for name, kernel in kernels.items():
        if "avx512f" in kernel["needs"]:
            continue
        short, long = (counts.one("count", bench=name, event=event, iterations=iterations)
                       for iterations in lengths(kernel))
        if "net" not in short or "net" not in long:
            wrong[name] = short["status"], long["status"]
            continue
        slope = (long["net"] - short["net"]) / (long["iterations"] - short["iterations"])
        low, high = declared(kernel["does"], EVENTS[event])
        if not low <= slope <= high:
            wrong[name] = f"{slope}, not {low} to {high}"
    assert kernels
    assert not wrong, "\n".join(f"{name}: {why}" for name, why in wrong.items())


def test_512_bit_kernels_are_skipped_with_a_status(kernels, counts):
    wide = [name for name, kernel in kernels.items() if "avx512f" in kernel["needs"]]
    assert {"fp-512-single", "fp-512-double", "fp-512-fma"} <= set(wide)
    for name in wide:
        outcomes = {(count["status"], "net" in count)
                    for count in counts.select("count", bench=name)}
        assert outcomes == {("unsupported", False)}


def test_twins_declare_the_same_work_without_mispredicts(kernels):
    twinned = [kernel for kernel in kernels.values() if "predictable_twin" in kernel]
    assert twinned
    for kernel in twinned:
        twin = kernels[kernel["predictable_twin"]]
        assert kernel["does"]["mispredicts"][0] > 0 and "mispredicts" not in twin["does"]
        for quantities in EVENTS.values():
            low, high = declared(kernel["does"], quantities)
            assert low == high and declared(twin["does"], quantities) == (low, high)


def test_listing_shows_requirements_and_parameters(listing, kernels):
    assert kernels["fp-256-fma"]["needs"] == ["avx", "fma"]
    assert kernels["branch-pattern"]["parameter"]["default"] == 32
    assert "needs avx, fma" in listing.console
    assert "--param: the pattern's length, 2 to 131072" in listing.console
