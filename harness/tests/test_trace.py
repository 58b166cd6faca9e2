"""The trace command and its demo."""

import statistics

import pytest

MANY = "branches,branch-misses,loads,stores,l1d-misses,l2-misses,cache-references,cache-misses"


@pytest.fixture(scope="module")
def job(boot):
    return boot("trace loop -e branches,instructions --every instructions --period 1000 -n 5200",
                "trace loop -e branches --every instructions --period 1000 -n 1700 -r 2 --ring 0",
                "trace empty -e branches --period 100000",
                f"trace loop -e {MANY},uops-retired --period 1000",
                "trace loop",
                "trace loop --period 1",
                "trace loop --period 1000 --every branches",
                "trace privileged --ring 3 --period 1000",
                "trace snippet nop.bin -e branches --every instructions --period 500 -n 2000",
                "trace loop -e instructions --every instructions --period 100 -n 8700 -r 100",
                "trace chase -e loads --size 1M --period 32 -n 100 --warm-up 0",
                "demo trace", files={"nop.bin": b"\x90"})


def test_intervals_are_exact_in_ring_3(job):
    trace = job.records.one("trace", iterations=5200)
    assert (trace["ring"], trace["dropped"], trace["long_intervals"]) == (3, 0, [])
    clock, branches = trace["series"]
    assert (clock["event"], branches["event"]) == ("instructions:u", "branches:u")
    assert clock["values"][1:] == [1000] * 9 and branches["values"][1:] == [500] * 9
    assert branches["raw"] - branches["overhead"] == 5200


def test_each_repeat_has_a_series(job):
    traces = job.records.select("trace", iterations=1700, ring=0, every="instructions")
    assert [(trace["repeat"], trace["intervals"]) for trace in traces] == [(0, 3), (1, 3)]
    for trace in traces:
        assert trace["series"][1]["values"][1:] == pytest.approx([500] * 2, abs=3)


def test_a_snippet_is_traced(job):
    assert job.records.one("trace", file="nop.bin")["series"][0]["values"][1:4] == [500] * 3


def test_a_short_run_has_no_intervals(job):
    assert job.records.one("trace", bench="empty")["intervals"] == 0
    assert "the run was shorter than the period" in job.console


def test_bad_lines_name_the_cause(job):
    causes = ["do not fit", "give --period", "a period must be from", "cycles or instructions"]
    for cause, error in zip(causes, job.records.select("error"), strict=True):
        assert cause in error["message"]


def test_a_fault_leaves_no_values(job):
    trace = job.records.one("trace", bench="privileged")
    assert trace["status"] == "fault" and "intervals" not in trace
    assert (trace["vector"], trace["part"], trace["offset"]) == (13, "code", 0)
    assert "#GP (vector 13) at offset 0 of the code" in job.console
    assert not any("values" in series for series in trace["series"])


def test_the_demo_shows_throughput_falling_as_misses_rise(job):
    clock, work, misses = job.records.one("trace", demo="trace")["series"]
    rates = [[value / cycles for value, cycles in zip(series["values"], clock["values"])]
             for series in (work, misses)]
    assert misses["correlation"] == pytest.approx(statistics.correlation(*rates), abs=1e-3)
    assert job.records.one("check", demo="trace")["held"]
    shown = job.console[job.console.index("== Demo trace"):]
    assert "|#" in shown and max(map(len, shown.splitlines())) <= 79


def test_a_full_buffer_and_lost_periods_are_reported(job):
    full = job.records.one("trace", bench="loop", repeat=99)
    assert (full["intervals"], full["dropped"]) == (163, 11)
    assert "The buffer filled" in job.console
    slow = job.records.one("trace", bench="chase")
    assert slow["long_intervals"] and "lost (L)" in job.console
    for long in slow["long_intervals"]:
        assert slow["series"][0]["values"][long["interval"]] > 32 * long["lost"]


def test_without_a_pmu_there_is_a_status_and_no_number(boot):
    records = boot("trace loop --period 1000", "demo trace rings", machine="plain").records
    assert [trace["status"] for trace in records.select("trace")] == ["no-pmu"] * 2
    assert not any("values" in series for trace in records.select("trace")
                   for series in trace["series"])
    assert {check["status"] for check in records.select("check")} == {"no-pmu"}
