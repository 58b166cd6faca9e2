"""The known loop and the empty window, on each kind of PMU."""

import statistics

import pytest

FOUR = "instructions,branches,loads,stores"
JOB = (
    "run loop -e instructions,branches -n 1",
    "run loop -e instructions,branches -n 100003",
    f"run empty -e {FOUR}",
    "run loop -e instructions:u,instructions:k -n 500 -r 3",
    "run loop -n 77 -e " + ",".join(["branches"] * 20),
    "run chase --size 1000G -e instructions",
    *["run branch-random -n 100 -e branch-misses"] * 3,
)
GLOBAL_CONTROL = {
    "westmere": True, "skylake": True, "goldencove": True, "k10": False, "zen3": False,
    "zen5": True, "intel-westmere-ep-x5650.txt": True, "intel-skylake-i7-6700k.txt": True,
    "amd-10h-magnycours-6168.txt": False, "amd-zen5-epyc-9655.txt": True,
}


@pytest.fixture(params=GLOBAL_CONTROL)
def name(request):
    return request.param


@pytest.fixture
def records(name, boot, cpu_named):
    return boot(*JOB, cpu=cpu_named(name)).records


def test_loop_nets_its_known_answer_on_every_repeat(records):
    for trips in (1, 100003):
        for event, each in (("instructions", 2), ("branches", 1)):
            count = records.one("count", bench="loop", event=event, iterations=trips)
            assert count["net"] == each * trips
            assert count["raw"] == [each * trips + count["overhead"]] * 7


def test_empty_window_is_small_and_straight(name, records):
    counts = {count["event"]: count for count in records.select("count", bench="empty")}
    limit = 6 if GLOBAL_CONTROL[name] else 24
    assert 0 < counts["instructions"]["overhead"] <= limit
    assert set(counts["instructions"]["raw"]) == {counts["instructions"]["overhead"]}
    assert set(counts["branches"]["raw"]) == {0}
    for access in ("loads", "stores"):
        assert counts[access]["status"] == "unsupported" or set(counts[access]["raw"]) == {0}


def test_ring_bits_separate(records):
    assert records.one("count", event="instructions:u")["raw"] == [0, 0, 0]
    assert records.one("count", event="instructions:k")["net"] == 1000


def test_more_events_than_counters_take_more_passes(records):
    counts = records.select("count", iterations=77)
    assert [count["net"] for count in counts] == [77] * 20
    assert len({(count["pass"], count["counter"]) for count in counts}) == 20


def test_net_is_the_median_less_the_overhead(records):
    for count in [*records.select("count", status="ok"), *records.select("tsc", status="ok")]:
        assert count["net"] == statistics.median(count["raw"]) - count["overhead"]


def test_a_workload_that_does_not_fit_has_no_number(records):
    count = records.one("count", bench="chase")
    assert count["status"] == "no-memory"
    assert not {"raw", "net", "overhead"} & set(count)


def test_a_measurement_does_not_learn_from_the_last(records):
    misses = [count["net"] for count in records.select("count", bench="branch-random")]
    assert len(misses) == 3 and min(misses) > 35
