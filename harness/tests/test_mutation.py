"""The mutation harness, its regression baseline, and its quick seeded form."""

from types import SimpleNamespace

import pytest

from harness.mutation.behaviour import differing
from harness.mutation.definitions import machine_for, number, true_definitions
from harness.mutation.mutants import Mutant, mutate, with_field
from harness.mutation.trial import (BROKEN, NONE, OTHER, SAME, SKIPPED, SURVIVED, TRUE, Trial,
                                    fate_of)
from harness.tests.once import once
from pmuboot import Error
from pmuboot.results import ACCUSED, Records

LENGTH = 2000
KERNELS = ["call-direct", "branch-never", "mix-lock", "split-load", "split-store",
           *(f"fp-{width}-{precision}" for width in ("scalar", 128, 256)
             for precision in ("single", "double"))]

TRUTH = {entry["EventName"]: entry for entry in [
    {"EventName": "FIXED", "EventCode": "0x00", "UMask": "0x01"},
    {"EventName": "A.EDGES", "EventCode": "0x0d", "UMask": "0x03", "CounterMask": "1",
     "EdgeDetect": "1", "Invert": "1", "UMaskExt": "0x01"},
    {"EventName": "B.ONE", "EventCode": "0xc6", "UMask": "0x01", "MSRValue": "0x12"},
    {"EventName": "B.TWO", "EventCode": "0xc6", "UMask": "0x02", "MSRValue": "0x15"},
]}


def test_every_kind_of_mutant_spoils_what_it_names():
    mutants = mutate(TRUTH, 1)
    assert {mutant.kind for mutant in mutants} == {
        "wrong code", "wrong unit mask", "extra unit-mask bit", "missing unit-mask bit",
        "swapped names", "lost cmask", "lost edge", "lost invert", "dropped UMaskExt",
        "dropped MSR value", "wrong MSR value", "MSR value off by one"}
    for mutant in mutants:
        for name, wrong in mutant.spoiled.items():
            assert wrong["EventName"] == name != "FIXED"
            fields = [field for field in wrong if field != "EventName"
                      and number(wrong, field) != number(TRUTH[name], field)]
            assert len(fields) == (2 if mutant.kind == "swapped names" else 1)


def test_the_seed_decides_the_mutants():
    first, again, other = ([str(mutant) for mutant in mutate(TRUTH, seed)] for seed in (1, 1, 2))
    assert first == again
    assert sorted(first) != sorted(other)


def test_an_accusation_that_rests_on_another_mutant_does_not_count():
    mutant = Mutant("any", "", {"A": {}})
    verdicts = {"A": {"verdict": "suspect", "reproduce": "run loop -n 64 -e A,b:c=1"}}
    assert fate_of(mutant, verdicts, {"C"}) == "suspect"
    assert fate_of(mutant, verdicts, {"B"}) == SURVIVED


def test_mutants_that_share_a_rule_are_kept_apart():
    names = [f"BR_INST_RETIRED.{name}" for name in ("NEAR_TAKEN", "NOT_TAKEN", "NEAR_CALL")]
    trial = Trial(machine_for("skylake", None), dict.fromkeys(names, {}), LENGTH)
    taken, not_taken, call, again = (Mutant("any", "", {name: {}}) for name in [*names, names[2]])
    assert trial.batches([taken, not_taken, call, again]) == [[taken, call], [not_taken, again]]


def test_suggestions_are_graded_by_what_they_count_and_by_their_rules(monkeypatch):
    true = TRUTH["B.ONE"]
    suggested = {TRUE: "0x1c6", SAME: "0x3c6", OTHER: "0x5c6", BROKEN: "0x9c6", NONE: None}
    mutants = {grade: with_field("any", true, "UMask", 0x80) for grade in suggested}
    trial = Trial(machine_for("skylake", None), TRUTH, LENGTH)
    for grade, select in suggested.items():
        found = {"suggestion": {"select": select, "extra": "0x12"}} if select else {}
        trial.verdicts[mutants[grade]] = {"B.ONE": {"verdict": "refuted", **found}}

    def mask(mutant):
        return number(mutant.spoiled["B.ONE"], "UMask")

    monkeypatch.setattr(trial, "changed", lambda tried, _: {m for m in tried if mask(m) != 3})
    monkeypatch.setattr(trial, "validate", lambda runs: [
        {"B.ONE": {"verdict": "suspect" if mask(m) == 9 else "confirmed"}} for m, in runs])
    assert trial.repairs(list(mutants.values()), {}) == {m: grade for grade, m in mutants.items()}


def listed(core):
    return once(("the model's events", core), lambda: true_definitions(core, None))


@pytest.mark.parametrize("core, step, least", [("skylake", 6, 20), ("zen3", 4, 13)])
def test_no_true_definition_is_accused(core, step, least):
    """Of every fourth or sixth event, for speed. `make mutants` tries them all."""
    events, lacking = listed(core)
    truth = dict(list(events.items())[::step])
    verdicts = Trial(machine_for(core, None), truth, LENGTH, lacking).baseline().values()
    assert [v for v in verdicts if v["verdict"] in (*ACCUSED, SKIPPED)] == []
    assert sum(v["verdict"] == "confirmed" for v in verdicts) >= least


def test_seeded_mutants_that_change_behaviour_are_caught():
    """One batch, and a few kernels to tell the harmless ones by, is what a quick test affords."""
    truth = {name: true for name, true in listed("skylake")[0].items()
             if name.startswith(("BR_INST_RETIRED", "FP_ARITH", "MEM_INST_RETIRED"))}
    trial = Trial(machine_for("skylake", None), truth, LENGTH)
    mutants = trial.batches(mutate(truth, 1))[0][:12]
    # On one thread, counting the sibling too changes nothing.
    harmless = with_field("any thread", truth["BR_INST_RETIRED.NEAR_CALL"], "AnyThread", 1)
    refused = with_field("too wide", truth["BR_INST_RETIRED.NEAR_CALL"], "UMask", 0x102)

    changed = differing(trial.machine, truth, dict.fromkeys(KERNELS, 256),
                        dict.fromkeys([*mutants, harmless, refused], KERNELS))
    assert harmless not in changed and refused in changed
    fates = trial.fates([mutant for mutant in mutants if mutant in changed])
    assert len(fates) >= 6
    assert [str(mutant) for mutant, fate in fates.items() if fate not in ACCUSED] == []
    assert sum(all(trial.is_true(*each) for each in trial.suggestions(mutant).items())
               for mutant in fates) >= len(fates) / 2


def counts(values, passes=(1, 1)):
    return [{"type": "count", "bench": "loop", "event": f"E{i}", "status": "ok", "overhead": 0,
             "min": values[i], "max": values[i], "pass": passes[i]} for i in (0, 1)]


def differs_after(monkeypatch, *runs):
    """Whether a mutant differs from its event, if the boots that count them give these records."""
    boots = iter([[{"type": "event", "name": name} for name in ("E0", "E1")], *runs])
    monkeypatch.setattr("pmuboot.qemu.run",
                        lambda *_, **__: SimpleNamespace(records=Records(next(boots))))
    true = {"EventName": "A", "EventCode": "0xb1", "UMask": "0x01"}
    mutant = with_field("other unit mask", true, "UMask", 2)
    return bool(differing(None, {"A": true}, {"loop": 64}, {mutant: ["loop"]}, side_by_side=True))


@pytest.mark.parametrize("together, differs", [((900, 900), False), ((900, 100), True)])
def test_a_difference_between_passes_is_settled_side_by_side(monkeypatch, together, differs):
    assert differs_after(monkeypatch, counts((900, 100), (1, 2)), counts(together)) == differs


def test_a_mutant_that_was_not_counted_is_not_harmless(monkeypatch):
    true, spoiled = counts((900, 900))
    assert differs_after(monkeypatch, [true, spoiled | {"status": "unsupported"}])
    with pytest.raises(Error, match="out of memory"):
        differs_after(monkeypatch, [{"type": "error", "message": "out of memory"}])
