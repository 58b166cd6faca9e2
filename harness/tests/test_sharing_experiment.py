"""`demo sharing`. Every assertion holds however the two cores interleave."""

import pytest

BAD_LINES = {
    "demo sharing -n 1": "-n",
    "demo sharing --partner nobody": "--partner nobody: expected sibling",
    "demo sharing --size 1": "--size",
    "demo sharing -n 16384": "no memory",
}
PAPERS_EVENTS = {"refills-l2-or-system": 0x1F42, "refills-system": 0x1F43,
                 "system-responses": 0x0F6C}


@pytest.fixture
def k10(boot):
    return boot("demo sharing --runs 2", "demo sharing --partner sibling", *BAD_LINES,
                cpu="k10", smp=4).records


def test_refills_from_system_beat_refills_from_anywhere(k10):
    ranks = {rank["event"]: rank for rank in k10.select("sharing-rank", status="ok")}
    assert {name: int(ranks[name]["select"], 16) for name in PAPERS_EVENTS} == PAPERS_EVENTS
    # The second core must fetch all of B and its half of A and C from the first. Only
    # this event counts the lines that a prefetcher brings.
    assert ranks["system-responses"]["parallel"] >= 2 * 72 * 72 * 8 // 64
    assert ranks["refills-system"]["rank"] < ranks["refills-l2-or-system"]["rank"]
    assert ranks[k10.one("sharing-classifier")["signal"]]["rank"] == 1


def test_only_the_parallel_product_shares(k10):
    alone, split = (k10.one("sharing-share", run=run) for run in ("sequential", "parallel"))
    assert alone["stretches"] == 72 ** 3 // (100 // 7)
    assert split["sharing"] > 10 * alone["sharing"]
    assert 98 < split["stretch_instructions"] < 200


def check_known_answers(records):
    classifier = records.one("sharing-classifier")
    assert classifier["hits"] > 9 * classifier["misses"]
    assert classifier["quiet"] > 9 * classifier["false_alarms"]

    off, always, gated = records.select("sharing-check", workload="buggy")
    assert min(row["happened"] for row in (off, always, gated)) >= 4
    assert off["found"] == off["checked"] == always["missed"] == 0
    assert 0 < gated["checked"] < always["checked"] / 4
    assert off["cost"]["instructions"] < gated["cost"]["instructions"]
    assert gated["cost"]["instructions"] < always["cost"]["instructions"]
    locked = records.select("sharing-check", workload="locked")
    assert [row["happened"] for row in locked] == [0] * 3
    assert [row["false_alarms"] for row in records.select("sharing-check")] == [0] * 6


def test_the_classifier_and_the_check_find_what_was_planted(k10):
    check_known_answers(k10)


def test_what_cannot_run_says_why(k10):
    assert "'sibling'" in k10.one("sharing", status="unsupported")["reason"]
    for error, expected in zip(k10.select("error"), BAD_LINES.values(), strict=True):
        assert expected in error["message"]


def test_another_design_with_ragged_blocks(boot):
    records = boot("demo sharing -n 23 --block 5 --runs 1", cpu="skylake", smp=4).records
    assert not records.select("error")
    check_known_answers(records)
