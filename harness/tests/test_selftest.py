"""`selftest`, on healthy machines and on sick ones."""

from harness.tests import sick
from harness.tests.sick import on

CHECKS = ["loop", "rings", "threshold", "overflow", "smi", "api", "interrupt", "callback"]

# AMD's NMI comes after the overflowed counter has been stopped and cleared.
ARGUMENTS = {"skylake": [], "zen3": ["late-pmi=40000"]}


def healthy(boot, cpu):
    return boot("info", "selftest", cpu=sick.slow_clock(cpu), model_args=ARGUMENTS[cpu])


def results(records, check):
    """By counter, or under None for a check of the whole core."""
    return {r.get("counter"): r["result"] for r in records.select("selftest", check=check)
            if r["result"] != "started"}


@on(*ARGUMENTS)
def test_a_healthy_machine_passes_every_check_on_every_counter(boot, cpu):
    result = healthy(boot, cpu)
    records = result.records
    assert results(records, "loop") == dict.fromkeys(records.one("cpu")["pmu"]["usable"], "pass")
    for check in [*CHECKS, "clock", "verdict"]:
        assert set(results(records, check).values()) == {"pass"}, check
    assert "Selftest PASSED (modelled)" in result.console


def test_a_hang_could_be_traced_to_its_check(boot):
    """https://github.com/andreas-abel/nanoBench/issues/46"""
    records = healthy(boot, "skylake").records.select("selftest")
    assert [r["check"] for r in records if r["result"] == "started"] == CHECKS
    for check in CHECKS:
        assert records.select("selftest", check=check)[0]["result"] == "started"


def test_the_report_is_enough_to_model_the_machine(boot):
    """https://github.com/intel/perfmon/issues/46"""
    original = healthy(boot, "skylake").records
    dump = sick.shared_file("reported.cpuid", original.one("machine")["cpuid"])
    copy = boot("info", sick.loop("instructions"), cpu=dump).records
    assert copy.one("cpu")["pmu"] == original.one("cpu")["pmu"]
    for field in "brand", "model", "microcode", "caches", "features":
        assert copy.one("cpu")[field] == original.one("cpu")[field]
    assert sick.count(copy, "instructions")["net"] == 2 * sick.SHORT


@on()
def test_a_held_counter_warns_and_a_bad_one_fails(boot, cpu):
    records, _ = sick.ailing(boot, cpu)
    found = results(records, "loop")
    assert [found[f"gp{n}"] for n in range(4)] == ["warn", "pass", "fail", "fail"]
    assert results(records, "verdict") == {None: "fail"}


def test_the_report_shows_what_the_firmware_had_set(boot):
    records, _ = sick.ailing(boot, "skylake")
    assert records.one("machine")["msrs"]["0x38d"] == "0x330"


@on("skylake", "zen3")
def test_dead_counters_fail(boot, cpu):
    records = sick.dead(boot, cpu)
    assert set(results(records, "loop").values()) == {"fail"}
    assert results(records, "verdict") == {None: "fail"}


@on("skylake", "zen3")
def test_smis_warn_and_fail_nothing(boot, cpu):
    records = sick.with_smis(boot, cpu)
    assert results(records, "smi") == {None: "warn"}
    assert results(records, "verdict") == {None: "pass"}
