"""`cache` recovers the model's caches, and gives no number where the evidence is not clear."""

import random
from argparse import Namespace
from types import SimpleNamespace

import pytest

from harness.stress import drawn_caches
from pmuboot.experiments import Clock, cache, cache_policy, cache_sets
from pmuboot.experiments.cache_sets import Geometry

KIB = 1024


class FakeClock(Clock):
    """It has no session: the tests replace whatever would measure."""

    def __init__(self, counted):
        self.counted = counted


class RandomPolicy(cache_policy.Policy):
    draw = random.Random(1)

    def victim(self):
        return self.draw.randrange(self.ways)

    def use(self, way, hit):
        pass


@pytest.fixture
def hashed(monkeypatch):
    """The findings for caches in which no lines conflict, and a load takes cycles(bytes)."""
    def find(cycles, platform="uefi", more_claims=()):
        monkeypatch.setattr(cache, "Clock", lambda _session: FakeClock(counted=False))
        for module in cache, cache_sets:
            monkeypatch.setattr(module, "at_random", lambda _clock, shape: cycles(64 * shape.lines))
        claims = [{"name": "L1d", "bytes": 32 * KIB}, {"name": "L2", "bytes": 512 * KIB},
                  *more_claims]
        session = SimpleNamespace(cpu=SimpleNamespace(record={"caches": claims}),
                                  results=SimpleNamespace(one=lambda _type: {"platform": platform}))
        return {each.quantity: each for each in cache.run(session, Namespace(largest=64))}
    return find


def policy_found(monkeypatch, ways, cycles):
    monkeypatch.setattr(cache_policy, "in_order",
                        lambda _clock, sequences, _stride: list(map(cycles, sequences)))
    return cache_policy.find_policy(FakeClock(counted=True), Geometry(ways, 4 * KIB), 64)


def test_drawn_caches_are_recovered():
    assert drawn_caches.trial(random.Random(2)) == []


def test_a_hashed_cache_has_a_size_but_no_ways(hashed):
    found = hashed(lambda size: 4 if size <= 40 * KIB else 14 if size <= 700 * KIB else 200)
    assert found["l2-size"].value == pytest.approx(700 * KIB, rel=0.04)
    assert found["l2-size"].claimed == 512 * KIB
    assert [found[name].value for name in ("l1d-ways", "l1d-line", "l1d-policy")] == [None] * 3
    assert found["memory-latency"].value == 200 and "l3-size" not in found


def test_a_gradual_rise_gives_no_size(hashed):
    found = hashed(lambda size: 4 if size <= 32 * KIB else min(max(14, size / 20000), 200))
    assert (found["l2-size"].status, found["l2-latency"].value) == ("unclear", 14)
    assert found["memory-latency"].value is None


def test_a_share_of_the_l3_is_not_taken_for_its_size(hashed):
    def cycles(size):
        return 4 + 10 * (size > 32 * KIB) + 36 * (size > 512 * KIB) + 300 * (size > 4096 * KIB)

    assert hashed(cycles)["l3-size"].value == pytest.approx(4096 * KIB, rel=0.04)
    found = hashed(cycles, "native")
    assert (found["l3-size"].value, found["l3-latency"].value) == (None, 50)


def test_the_l3_does_not_take_the_name_of_an_l2_that_is_too_small_to_show(hashed):
    found = hashed(lambda size: 4 + 10 * (size > 32 * KIB) + 36 * (size > 48 * KIB)
                   + 300 * (size > 4096 * KIB), more_claims=[{"name": "L3"}])
    assert (found["l2-size"].status, found["l2-latency"].status) == ("unclear", "unclear")
    assert found["l1d-latency"].value == 4


def test_an_l4_is_not_taken_for_memory(hashed):
    found = hashed(lambda size: 4 + 10 * (size > 32 * KIB) + 26 * (size > 256 * KIB)
                   + 90 * (size > 2048 * KIB) + 200 * (size > 32768 * KIB))
    assert (found["l3-latency"].value, found["memory-latency"].status) == (40, "unclear")


def test_a_claimed_cache_beyond_the_search_is_not_taken_for_memory(hashed):
    found = hashed(lambda size: 4 if size <= 32 * KIB else 14)
    assert found["l2-size"].value is None and found["memory-latency"].value is None


@pytest.mark.parametrize("ways, family, name", [
    *((8, family, name) for name, family in cache_policy.FAMILIES.items()),
    (6, cache_policy.BitPlru, "bit PLRU"),
    (2, cache_policy.Lru, None),  # with two ways, it is also both kinds of PLRU
])
def test_families_are_told_apart(monkeypatch, ways, family, name):
    def cycles(sequence):
        history = [90, 91, 90, *range(100, 99 + 4 * ways)]
        return 4 + 10 * cache_policy.miss_rate(family(ways), sequence, history)

    assert policy_found(monkeypatch, ways, cycles).value == name


def test_random_replacement_is_none_of_these(monkeypatch):
    def cycles(sequence):
        return 4 + 10 * cache_policy.miss_rate(RandomPolicy(4), sequence * 40, ())

    assert policy_found(monkeypatch, 4, cycles).value == "none of these"


def test_times_that_are_not_miss_rates_give_no_policy(monkeypatch):
    finding = policy_found(monkeypatch, 4, lambda each: {4: 4, 5: 23}.get(len(each), 14))
    assert finding.value is None and "no fixed cost" in finding.reason
