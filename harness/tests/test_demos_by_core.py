"""The demos on the cores whose events, errata or sizes would fail a plainer expectation."""

import pytest

from harness.tests.reading import rate

ONCE = "-n 2000 -r 1"


def outcomes(records, demo):
    return [check.get("held") for check in records.select("check", demo=demo)]


def test_ice_lake_misses_its_code_tlb(boot, cpu_named):
    records = boot(f"run itlb-miss -e ITLB_MISSES.STLB_HIT,ITLB_MISSES.WALK_COMPLETED {ONCE}",
                   cpu=cpu_named("intel-icelake-i7-1065g7.txt")).records
    assert rate(records, event="ITLB_MISSES.STLB_HIT") > 0.95
    assert rate(records, event="ITLB_MISSES.WALK_COMPLETED") < 0.05


@pytest.fixture
def zen(boot):
    return boot("list benchmarks", "demo matmul cache profile",
                "run matmul-naive -e l1d-misses -n 32768 -r 1",
                cpu="zen3", model_args=["skid=10000"]).records


def test_matmul_counts_the_lines_that_zen_prefetches(zen):
    on_demand = rate(zen, bench="matmul-naive", event="l1d-misses")
    assert on_demand < 0.3 and outcomes(zen, "matmul") == [True] * 4


def test_cache_allows_what_the_kernels_declare(zen):
    for level in "l2", "l3":
        declared = zen.one("benchmark", name=f"chase-{level}")["does"][f"{level}_misses"]
        check = zen.one("check", what=f"{level}-misses per iteration", low=None)
        assert check["high"] == declared[1] and check["held"]


def test_profile_survives_interrupts_that_are_10000_instructions_late(zen):
    assert outcomes(zen, "profile") == [True, True]


def test_sandy_bridge_ep_does_without_the_events_that_undercount(boot, small_l3):
    records = boot(f"run chase -e l3-misses,r20d1,r04d1,r04d2,r01d3,r02d1 {ONCE}", "demo cache",
                   cpu=small_l3("intel-sandybridge-ep-e5-2650.txt")).records
    statuses = [count["status"] for count in records.select("count", iterations=2000)]
    assert statuses == ["unsupported"] * 5 + ["ok"]
    assert False not in outcomes(records, "cache")
    assert [check["held"] for check in records.select("check", what="cache-misses per iteration")
            ] == [True, True]


def test_haswell_does_without_the_event_that_has_errata(boot, small_l3):
    result = boot("demo cache", cpu=small_l3("intel-haswell-i7-4770.txt"))
    assert outcomes(result.records, "cache") == [True] * 10
    assert not result.records.select("count", event="l3-misses")
    assert "HSD25" in result.console


def test_a_guest_is_not_held_to_the_sizes_that_it_is_told(boot, altered_skylake):
    guest = altered_skylake("ecx=0x76d8b207", "ecx=0xf6d8b207")
    records = boot("demo cache tlb", cpu=guest).records
    assert outcomes(records, "cache") == [True] + [None] * 9
    assert outcomes(records, "tlb") == [None] * 4
    assert all("hypervisor" in check["reason"] for check in records.select("check", held=None))


def test_a_small_l1d_need_not_hold_a_block(boot, cpu_named):
    records = boot("demo matmul", cpu=cpu_named("amd-15h-bulldozer-fx-8150.txt")).records
    assert outcomes(records, "matmul") == [True, None, None, None]


def test_a_narrow_core_need_not_gain_by_blocking(boot):
    records = boot("demo matmul", cpu="k10").records
    assert outcomes(records, "matmul") == [True, None, None, None]
    assert "narrow" in records.one("check", what="cycles / those of naive")["reason"]


def test_crestmont_overcounts_far_transfers_and_counts_no_prefetches(boot, altered_skylake):
    sierra_forest = altered_skylake("eax=0x000506e3", "eax=0x000a06f3")
    records = boot("demo rings matmul", cpu=sierra_forest).records
    assert outcomes(records, "rings") == [True, True, True, True, None] * 2
    mixed = records.select("check", bench="service", status="ok")
    assert [(round(check["low"]), check["high"]) for check in mixed] == [
        (44, None), (20, None), (21, None), (10, None)]
    assert outcomes(records, "matmul") == [True, None, None, True]
