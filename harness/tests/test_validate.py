"""`validate` from end to end: verdicts, evidence, and going on after a stop."""

import json
import os
from collections import Counter
from functools import reduce
from pathlib import Path

import pytest

from harness.tests.once import FOLDER_VARIABLE, once
from harness.tests.stops import TYPIST_JOB, cut_twice, typist
from pmuboot import qemu


def event(name, code, umask, **more):
    return {"EventName": name, "EventCode": code, "UMask": umask, "Counter": "0,1,2,3", **more}


# No built-in rule knows these names.
EVENTS = [
    event("MY.BRANCHES", "0xC4", "0x00"),
    event("MY.WRONG", "0xC4", "0x01"),  # the conditional branches only
    event("MY.ERRATUM", "0xC4", "0x01", Errata="XYZ001"),
    event("MY.SOFT", "0xD0", "0x82"),
    event("MY.TAKEN", "0xC4", "0x20"),
    event("MY.ISSUED", "0x0E", "0x01"),
    event("MY.SLOTS", "0xC2", "0x02"),
    event("MY.CYCLES", "0x3C", "0x00"),
    event("MY.FAR", "0xC4", "0x40"),
    event("MY.LACKED", "0x34", "0x08"),  # by the model
    event("MY.NOWHERE", "0xC4", "0x00", Counter="7"),
]
RULES = """\
architectural MY.BRANCHES = $branches
architectural MY.WRONG|MY.ERRATUM = $branches
soft MY.SOFT = $loads
architectural MY.LACKED = $loads
identity MY.BRANCHES = MY.LACKED
architectural MY.TAKEN = MY.LACKED
"""
VERDICTS = {
    "MY.BRANCHES": "confirmed", "MY.WRONG": "refuted", "MY.ERRATUM": "suspect",
    "MY.SOFT": "suspect", "MY.TAKEN": "characterised", "MY.ISSUED": "characterised",
    "MY.SLOTS": "characterised", "MY.CYCLES": "characterised", "MY.FAR": "silent",
    "MY.LACKED": "skipped", "MY.NOWHERE": "skipped",
}
FILES = {"my.json": json.dumps(EVENTS), "pmuboot.rules": RULES}
LOAD, VALIDATE = "load my.json", "validate --length 2000"


def verdicts(records):
    found = records.select("verdict")
    assert set(Counter(record["event"] for record in found).values()) == {1}
    return {record["event"]: record["verdict"] for record in found}


@pytest.fixture
def whole(boot):
    return boot(LOAD, VALIDATE, files=FILES)


def test_every_event_gets_its_verdict(whole):
    assert verdicts(whole.records) == VERDICTS
    summary = whole.records.one("validation", finished=True, events=len(EVENTS))
    assert all(summary[kind] == count for kind, count in Counter(VERDICTS.values()).items())
    assert "errata" in whole.records.one("verdict", event="MY.ERRATUM")["reason"]
    assert whole.console.split("Validation of")[1].splitlines()[1].split() == [
        "refuted", "MY.WRONG"]


def test_an_event_that_the_model_lacks_is_blamed_on_it_and_drops_its_rules(whole):
    assert whole.records.one("verdict", event="MY.LACKED")["reason"] == "the model lacks this event"
    assert whole.records.one("verdict", event="MY.BRANCHES")["checks"] == 1
    assert whole.records.one("verdict", event="MY.TAKEN")["checks"] == 0
    assert whole.records.one("validation")["refused"] == 1
    assert "The model lacks 1 of the skipped events" in whole.console


def test_formulas_and_classes(whole):
    def verdict(name):
        return whole.records.one("verdict", event=name)

    assert verdict("MY.BRANCHES")["formula"] == "1.00 x branches"
    assert verdict("MY.TAKEN")["formula"] == "1.00 x taken_branches"
    assert verdict("MY.BRANCHES")["repeatable"] and not verdict("MY.CYCLES")["repeatable"]
    assert [verdict(name).get("nature") for name in ("MY.SLOTS", "MY.ISSUED", "MY.CYCLES")] == [
        "retired", "speculative", None]


def test_the_reproduce_line_shows_the_measured_value(boot, whole):
    cited = [record for record in whole.records.select("verdict") if "rule" in record]
    refuted = whole.records.one("verdict", verdict="refuted")
    assert refuted["rule_at"] == "pmuboot.rules:2" and refuted["source"] == "my.json"
    assert refuted["measured"] < refuted["expected"][0]

    records = boot(LOAD, *(record["reproduce"] for record in cited), files=FILES).records
    for record in cited:
        count = records.one("count", event=record["event"], bench=record["bench"])
        assert count["net"] / count["iterations"] == pytest.approx(record["measured"], abs=0.01)


def test_the_branch_records_bear_out_the_kernel_of_a_verdict(whole):
    opinion = whole.records.one("verdict", event="MY.WRONG")["branch_records"]
    stored = whole.records.one("survey", bench=opinion["bench"])["branch_records"]
    assert opinion["as_declared"] and opinion["taken"] == 5
    assert stored["taken"] == 5 * stored["iterations"] > 0
    assert f"the branch records of {opinion['bench']}: 5.00 taken" in whole.console
    assert "branch_records" not in whole.records.one("verdict", event="MY.SOFT")


def test_without_a_pmu_all_are_skipped(boot):
    records = boot("load my.json --force", VALIDATE, files=FILES, machine="plain",
                   cpu="Skylake-Client").records
    assert verdicts(records) == dict.fromkeys(VERDICTS, "skipped")
    assert all(record["reason"] for record in records.select("verdict"))


def test_bad_rules_stop_it(boot):
    records = boot(VALIDATE, files={"pmuboot.rules": "\nsoft A = $lods\n"}, machine="plain").records
    assert "pmuboot.rules:2: unknown quantity '$lods'" in records.one("error")["message"]
    assert not records.select("verdict")


def test_esc_stops_and_the_same_command_goes_on(boot):
    files = {"my.json": json.dumps([EVENTS[0], EVENTS[-1]]), "pmuboot.rules": RULES,
             **typist("validate")}
    dialogue = [("pmuboot> x", "\bvalidate\r"), qemu.POWER_OFF_AT_PROMPT]
    result = boot(LOAD, *TYPIST_JOB, files=files, dialogue=dialogue)
    records = result.records
    assert "Verdicts      1 confirmed, 1 skipped\n" in result.console.rpartition("== Summary")[2]
    assert [record["finished"] for record in records.select("validation")] == [False, True]
    assert records.one("resume")["stopped_at"] == []
    assert verdicts(records) == {"MY.BRANCHES": "confirmed", "MY.NOWHERE": "skipped"}


def key_of_release(cpu, length, rules, events):
    """The key in validate.log of a bare `validate`, as version 0.1.0 works it out."""
    def split_mix(state):
        z = (state + 0x9e3779b97f4a7c15) % 2**64
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9 % 2**64
        z = (z ^ z >> 27) * 0x94d049bb133111eb % 2**64
        return z ^ z >> 31

    machine = (f"{cpu['brand']} {cpu['model']:x} {cpu['stepping']:x} {cpu['microcode'][2:]} 0 "
               f"{length} ")
    numbers = [*machine.encode(), 0, *f"*{rules}".encode()]
    for each in events:
        numbers += [*each["EventName"].encode(),
                    int(each["UMask"], 16) << 8 | int(each["EventCode"], 16), 0,
                    sum(1 << int(counter) for counter in each["Counter"].split(","))]
    return split_mix(reduce(lambda state, number: split_mix(state) ^ number, numbers, 0))


def test_a_run_that_the_release_began_goes_on_at_its_length(boot, whole):
    events = [EVENTS[0], EVENTS[-1]]
    key = key_of_release(whole.records.one("cpu"), 17000, RULES, events)
    records = boot(LOAD, "validate", files={
        "my.json": json.dumps(events), "pmuboot.rules": RULES,
        "validate.log": f"{key:016x} confirmed MY.BRANCHES\n"}).records
    assert verdicts(records) == {"MY.NOWHERE": "skipped"}
    assert records.one("suite")["length"] == 17000
    records.one("validation", finished=True, earlier=1, confirmed=1)


def after_two_power_cuts():
    """The stick, its records and the last console, on a machine that one event stops."""
    image = Path(os.environ[FOLDER_VARIABLE], "cut-twice.img")
    events = [EVENTS[0], event("MY.FATAL", "0xC4", "0x20"), EVENTS[-1]]
    files = {"my.json": json.dumps(events), "pmuboot.rules": RULES}
    return image, *once(image, lambda: cut_twice(image, [LOAD, VALIDATE], files, "0x20c4"))


def test_a_power_cut_names_and_skips_the_culprit():
    """Counting one event stops the machine. So each of its pass is tried alone, and it again."""
    _, records, console = after_two_power_cuts()
    first, second = records.select("resume")
    assert first["verdicts"] == 1 and {"MY.BRANCHES", "MY.FATAL"} <= set(first["stopped_at"])
    assert second["stopped_at"] == ["MY.FATAL"]
    assert "It stopped while counting MY.FATAL; skipping that" in console
    assert verdicts(records) == {"MY.BRANCHES": "confirmed", "MY.FATAL": "skipped",
                                 "MY.NOWHERE": "skipped"}
    records.one("validation", finished=True, events=3)


def test_a_read_only_stick(boot):
    console = boot(LOAD, "validate MY.WRONG --length 500", files=FILES, read_only=True).console
    assert "1 refuted, 0 suspect" in console
