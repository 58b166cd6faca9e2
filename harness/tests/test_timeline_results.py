"""What the host makes of `timeline` records: objects, rows, comparisons and the report."""

import csv

import pytest

import pmuboot as api
from harness.tests.reading import report
from pmuboot.results import comparison, export, runs

SETTING = {"type": "timeline", "bench": "loop", "cpu": 0, "iterations": 16, "from": 1, "step": 1}
ABSENT = SETTING | {"event": "ref-cycles", "status": "unsupported", "reason": "no <counter>"}


def miss_at(cycle, last=100, spread=0):
    """One miss, which some repeats have up to `spread` cycles earlier or later."""
    cycles = list(range(7, last + 1))

    def since(start):
        return [int(each >= start) for each in cycles]

    return SETTING | {"event": "l1d-misses", "status": "ok", "raw": [1, 1], "overhead": 0, "net": 1,
                      "delay": 5, "late_counters": ["gp1"], "cycles": cycles,
                      "values": since(cycle), "low": since(cycle + spread),
                      "high": since(cycle - spread)}


@pytest.fixture
def saved(save):
    return lambda *records: save([{"type": "run", "format": 1, "platform": "model"}, *records,
                                  {"type": "end"}])


def test_a_timeline_is_an_object(saved):
    results = api.load(saved(miss_at(40, spread=2), ABSENT))
    line = results.timeline("L1D-misses")
    assert (line.changes, line.complete, results.measurements) == ({40: 1}, True, [])
    assert line.spread[line.cycles.index(39)] == (0, 1)
    assert repr(line) == "<l1d-misses on loop: 1 by cycle 100 (modelled)>"
    for name in ("cycles", "values", "spread", "changes", "complete"):
        with pytest.raises(api.NotMeasured, match="unsupported"):
            getattr(results.timeline("ref-cycles"), name)
    with pytest.raises(LookupError, match="l1d-misses, ref-cycles"):
        results.timeline("loads")


def test_each_point_is_exported_as_a_row(saved):
    text = export.as_csv([runs.read(saved(miss_at(8, last=9, spread=1), ABSENT))], "timeline")
    assert [[row[name] for name in ("status", "cycle", "value", "low", "high")]
            for row in csv.DictReader(text.splitlines())] == [
        ["ok", "7", "0", "0", "1"], ["ok", "8", "1", "0", "1"], ["ok", "9", "1", "1", "1"],
        ["unsupported", "", "", "", ""]]


@pytest.mark.parametrize("new, why", [
    (miss_at(44), None),
    (miss_at(60, spread=20), None),
    (miss_at(40, last=30) | {"cut_short": "time"}, None),
    (miss_at(45), "reaches 1 in cycle 40 in A, and in 45 in B"),
    (miss_at(30), "reaches 1 in cycle 30 in B, and in 40 in A"),
    (miss_at(40) | {"raw": [2, 2]}, "exact: +1 (+100%)")])
def test_compare_sees_an_event_move(saved, new, why):
    a, b = (runs.read(saved(record)) for record in (miss_at(40), new))
    assert [each.why for each in comparison.compare(a, b, 0, False)
            if each.outcome.fails] == [why] * bool(why)


@pytest.mark.parametrize("damage", [{"low": [0]}, {"values": None}, {"high": ["1"] * 94},
                                    {"cycles": [7] * 94},
                                    dict.fromkeys(["cycles", "values", "low", "high"], [])])
def test_damaged_points_are_refused(saved, damage):
    with pytest.raises(api.Error, match="numbers are missing or damaged"):
        runs.read(saved(miss_at(40) | damage))


def test_the_report_plots_the_spread_and_says_what_is_missing(saved):
    lone = miss_at(40, last=7) | {"event": "loads", "cut_short": "points", "drifted": True}
    html = report(saved(miss_at(40, spread=2), lone, ABSENT))
    figure = html[html.index("<figure>"):html.index("</figure>")]
    for text in ("l1d-misses per cycle", "least to most", "(cut short)", "MODELLED"):
        assert text in figure
    for text in ("+1 at 40", "not used: gp1", "Cut short by --points", "does not fit",
                 "no &lt;counter&gt;"):
        assert text in html
