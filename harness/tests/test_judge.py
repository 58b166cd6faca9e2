"""`pmuboot judge`: the machine's verdicts from its stored counts, and other verdicts from them."""

import json

import pytest

from harness.tests.test_validate import (EVENTS, FILES, LOAD, RULES, VALIDATE, after_two_power_cuts,
                                         event)
from pmuboot import ROOT, judge
from pmuboot.results import Records

AMD_FILES = {
    "my.json": json.dumps([{"EventName": "my_branches", "EventCode": "0xc2"},
                           {"EventName": "my_wrong", "EventCode": "0xc4"}]),
    "pmuboot.rules": "# Größe\narchitectural\tmy_branches|my_wrong =\t$branches\n",
}


@pytest.fixture
def host(pmuboot):
    def run(*arguments, status=0):
        done = pmuboot(*arguments)
        assert done.returncode == status, done.stderr
        return done

    return run


def saved(path, records):
    path.write_text(judge.as_file(records))
    return path


def by_name(records):
    return {record["event"]: record for record in records.select("verdict")}


def job_in(done):
    return [line for line in done.stdout.splitlines() if line.startswith(("load ", "validate "))]


@pytest.fixture
def whole(boot):
    """The boot of test_validate.py, which has rechecks, a refutation and a refused encoding."""
    return boot(LOAD, VALIDATE, files=FILES).records


@pytest.fixture
def results(whole, tmp_path):
    return saved(tmp_path / "boot.jsonl", whole)


def test_unchanged_inputs_give_the_verdicts_of_the_machine(host, whole, results, tmp_path):
    probes = [probe for record in whole.select("survey") for probe in record.get("probes", ())]
    assert whole.select("verdict", verdict="refuted") and any("iterations" in p for p in probes)
    out = tmp_path / "again.jsonl"
    done = host("judge", results, "--out", out)
    again = Records.parse(out.read_bytes())
    assert again.select("verdict") == whole.select("verdict")
    assert {**again.one("validation"), "seconds": 0} == {**whole.one("validation"), "seconds": 0}
    assert again.modelled and "(modelled)" in done.stdout and not job_in(done)
    host("judge", results, "--strict", "--out", out, status=1)
    assert "not surveyed" not in host("compare", results, out).stdout
    host("report", out, "-o", tmp_path / "page.html")


def test_and_on_amd_with_built_in_and_loaded_events(boot, tmp_path):
    """The noise makes each count differ, so only the very same counts give the same verdicts."""
    records = boot("validate *RETIRED_NEAR_RET* *RETIRED_TAKEN* --length 500", LOAD,
                   "validate --length 500", files=AMD_FILES, cpu="zen3",
                   model_args=["noise=1"]).records
    assert records.select("verdict", verdict="refuted") and records.select("verdict",
                                                                           source="libpfm4")
    assert judge.judge([saved(tmp_path / "a.jsonl", records)]).verdicts == records.select("verdict")


def test_other_rules_replace_those_of_the_machine(host, results, tmp_path):
    rules = tmp_path / "mine.rules"
    rules.write_text("architectural MY.WRONG = $conditionals\n")
    found = by_name(judge.judge([results], judge.Inputs(rules=rules)).verdicts)
    assert found["MY.WRONG"]["verdict"] == "confirmed"
    assert found["MY.WRONG"]["rule_at"] == f"{rules}:1"
    assert found["MY.BRANCHES"]["verdict"] == "characterised"
    rules.write_text("\nsoft A = $lods\n")
    done = host("judge", results, "--rules", rules, status=2)
    assert f"{rules}:2: unknown quantity" in done.stderr


def test_the_stored_declarations_are_what_is_judged_by(whole, tmp_path):
    records = Records.parse(judge.as_file(whole).encode())
    for kernel in records.one("suite")["kernels"]:
        kernel["does"]["jumps"] = [50, 50]
    found = by_name(judge.judge([saved(tmp_path / "a.jsonl", records)]).verdicts)
    assert found["MY.BRANCHES"]["verdict"] == "suspect"
    assert found["MY.BRANCHES"]["expected"][0] > 45


def test_a_file_is_judged_by_encoding_and_its_job_completes_it(host, boot, results, tmp_path):
    newer = [event("MY.WRONG", "0xC4", "0x00"), event("MY.RENAMED", "0xC4", "0x20"),
             event("MY.BRANCHES", "0xC4", "0x02"), event("MY.BRANCHES_TOO", "0xC4", "0x00")]
    path = tmp_path / "newer.json"
    path.write_text(json.dumps(newer))
    inputs = judge.Inputs([path])
    assert {name: each["verdict"] for name, each in
            by_name(judge.judge([results], inputs).verdicts).items()} == {
        "MY.WRONG": "confirmed", "MY.RENAMED": "characterised", "MY.BRANCHES": "skipped",
        "MY.BRANCHES_TOO": "characterised"}

    job = job_in(host("judge", results, "--events", path))
    assert job == ["validate * --only MY.BRANCHES --length 2000"]
    more = boot(*job, files={"events/newer.json": json.dumps(newer),
                             "pmuboot.rules": RULES}).records
    assert {each["event"] for each in more.select("survey") if "counts" in each} == {
        "MY.BRANCHES", "cycles"}
    judgement = judge.judge([saved(tmp_path / "more.jsonl", more), results], inputs)
    assert len(judgement.verdicts) == len(newer) and not judge.job_for_missing(judgement, inputs)
    assert by_name(judgement.verdicts)["MY.BRANCHES"] == more.one("verdict", verdict="refuted")


def test_the_job_forces_the_files_that_judge_was_forced_to_take(host, results, tmp_path):
    (tmp_path / "mapfile.csv").write_text("AuthenticAMD-25-1,v1,other,core\n")
    (folder := tmp_path / "other").mkdir()
    (folder / "branch.json").write_text(json.dumps([event("MY.BRANCHES", "0xC4", "0x02")]))
    host("judge", results, "--events", folder, status=2)
    done = host("judge", results, "--events", folder, "--force")
    assert job_in(done) == ["load other --force", "validate * --only MY.BRANCHES --length 2000"]
    assert f"--add {folder}" in done.stdout
    assert "two of the --events" in host("judge", results, "--force", *["--events", folder] * 2,
                                         status=2).stderr


def test_each_core_type_is_judged_apart(boot, corpus, small_l3, tmp_path):
    events = corpus / "events/intel/ADL/events"
    names = ("alderlake_goldencove_core.json", "alderlake_gracemont_core.json")
    booted = boot(*(f"load {name}" for name in names),
                  "validate BR_INST* --only BR_INST_RETIRED.COND_TAKEN,BR_TYPO --length 100",
                  cpu=small_l3("intel-alderlake-i9-12900k.txt", 8192), smp=2,
                  files={name: events / name for name in names})
    assert "'BR_TYPO' is not among the events of CPU 1" in booted.console
    path = saved(tmp_path / "a.jsonl", booted.records)
    assert [verdict["cpu"] for verdict in booted.records.select("verdict")] == [0, 1]
    assert judge.judge([path]).verdicts == booted.records.select("verdict")
    small = judge.judge([path], judge.Inputs([events / names[1]]))
    assert [verdict["source"] for verdict in small.verdicts] == [names[0], f"events/{names[1]}"]


def test_a_file_that_is_cut_holds_the_evidence_of_its_verdicts(whole, tmp_path):
    ends = [number for number, record in enumerate(whole, 1) if record["type"] == "verdict"]
    for end in ends[2::2]:
        path = tmp_path / "cut.jsonl"
        path.write_text(judge.as_file(whole[:end + 1])[:-5])
        judgement = judge.judge([path])
        before = Records(whole[:end]).select("verdict")
        assert judgement.verdicts[:len(before)] == before
        assert len(judgement.verdicts) == len(EVENTS)


def test_a_damaged_survey_is_judged_as_far_as_it_goes(host, whole, results):
    lines = judge.as_file(whole).splitlines(keepends=True)
    lost = next(number for number, record in enumerate(whole)
                if record.get("event") == "MY.FAR" and "counts" in record)
    lines[lost] = lines[lost][:200] + "\n"
    results.write_text("".join(lines))
    done = host("judge", results)
    assert f":{lost + 1}: damaged line" in done.stderr and "1 refuted" in done.stdout
    assert "MY.FAR: its encoding was never measured" in done.stdout
    assert job_in(done) == [LOAD, "validate * --only MY.FAR --length 2000"]

    saved(results, [record for record in whole if record["type"] != "suite"])
    assert "`suite` record is damaged" in host("judge", results, status=2).stderr


def test_a_resumed_validation_spans_files():
    image, records, _ = after_two_power_cuts()
    judgement = judge.judge([image])
    assert len(judgement.verdicts) == 3 and by_name(judgement.verdicts) == by_name(records)


def test_results_that_cannot_be_judged(host, whole, results, tmp_path):
    release = ROOT / "harness/releases/0.1.0/results.jsonl"
    assert "verdicts but no survey" in host("judge", release, status=2).stderr
    updated = [{**record, "microcode": "0x999"} if record["type"] == "cpu" else record
               for record in whole]
    other = saved(tmp_path / "other.jsonl", updated)
    assert "differ in CPU, microcode" in host("judge", results, other, status=2).stderr


def test_the_output_is_never_a_boots_results(host, whole, results, tmp_path):
    other = saved(tmp_path / "other.jsonl", whole)
    for out in (results, other):
        assert "will not write over" in host("judge", results, "--out", out, status=2).stderr
        assert Records.parse(out.read_bytes()) == whole
