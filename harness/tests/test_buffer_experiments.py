"""reorder-buffer, store-buffer and tlb recover the model's sizes, and give no doubtful number."""

import random
import re
from types import SimpleNamespace

import pytest

from harness.stress import drawn_buffers
from pmuboot.experiments import Clock, reorder_buffer, store_buffer, tlb

MISS = 300


class FakeClock(Clock):
    """A core that issues 4 a cycle. `reorder` gives that buffer's size for each measurement."""

    counted = False

    def __init__(self, reorder=lambda: 200, stores=50, tlbs=()):
        self.reorder, self.stores, self.tlbs = reorder, stores, tlbs

    def asm(self, code, **_options):
        count = int(re.search(r"\.rept (\d+)", code)[1])
        fits = count + 2 <= self.reorder() and ("nop" in code or count <= self.stores)
        return count / 4 + MISS * (1 if fits or "mov eax, [rdi]" in code else 2)

    def run(self, _bench, size=0, param=0, **_options):
        lines = param or size // 64
        return (4 if lines <= 512 else 14) + sum(20 for entries in self.tlbs if param > entries)


@pytest.fixture
def find(monkeypatch):
    def find(experiment, clock):
        monkeypatch.setattr(experiment, "Clock", lambda _session: clock)
        tlbs = [{"level": 1, "kind": "data", "pages": "2M/4M", "entries": 99},
                {"level": 1, "kind": "load", "pages": "4K", "entries": 64}]
        return list(experiment.run(SimpleNamespace(cpu={"tlbs": tlbs}), None))
    return find


def test_drawn_sizes_are_recovered():
    assert drawn_buffers.trial(random.Random(1)) == []


def test_the_reorder_buffer_is_not_taken_for_the_store_buffer(find):
    assert find(store_buffer, FakeClock(stores=150))[0].value == 150
    (finding,) = find(store_buffer, FakeClock(stores=250))
    assert finding.value is None and "reorder buffer fills" in finding.reason


def sizes_beside_a_sibling(find, changes):
    """The chance that it starts or stops between two measurements is `changes`."""
    sizes = set()
    for seed in range(30):
        draw, busy = random.Random(seed), False

        def reorder():
            nonlocal busy
            busy ^= draw.random() < changes
            return 128 if busy else 256

        sizes.add(find(reorder_buffer, FakeClock(reorder))[0].value)
    return sizes


def test_a_sibling_that_comes_and_goes_is_outlasted(find):
    assert sizes_beside_a_sibling(find, 0.15) == {256}


def test_a_sibling_that_stays_long_gives_no_size_in_between(find):
    sizes = sizes_beside_a_sibling(find, 0.005)
    assert 256 in sizes and len(sizes) > 1
    assert all(min(abs(size - 128), abs(size - 256)) <= 2 for size in sizes - {None})


def test_a_cache_is_not_taken_for_a_tlb(find):
    first, second = find(tlb, FakeClock(tlbs=[40]))
    assert (first.value, first.claimed) == (40, 64)
    assert (second.status, second.claimed) == ("unclear", None)
    assert [finding.status for finding in find(tlb, FakeClock())] == ["unclear"] * 2
