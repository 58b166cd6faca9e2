"""The host's table of record types: it lacks none, and its readers use all that it says."""

import re
from copy import deepcopy

import pytest

from harness.tests.reading import report
from pmuboot import ROOT
from pmuboot.results import Records, labels
from pmuboot.results.record_types import SNIPPET_PARTS, TYPES, Role

SOURCES = ("boot", "microbench", "pmu", "events", "lib", "scripts/linux/native")
# The last argument of these is the type, or for sharing_record() the last but one.
WRITER = re.compile(r"\b(?:record_begin|sharing_record)\(([^;{]*)\);")

JOB = ("selftest", "takeover", "describe cycles", "describe IPC", "list benchmarks loop",
       "run loop -n 1000 -e instructions,IPC", "demo profile mispredict trace",
       "latency -n 20 -r 1", "profile chase --size 64K -n 5000 -e loads --period 50 --precise",
       "timeline loop -e instructions -n 40 --step 4 -r 2",
       "demo sharing -n 24 --block 12 --runs 2", "validate --length 100 BR_INST_RETIRED.NEAR_CALL")
# What this job does not write.
OTHERS = [{"type": "finding", "experiment": "tlb", "quantity": "q", "status": "ok", "value": 64},
          {"type": "load", "cpu": 0, "events": 9, "refused": 0, "uncore": 0},
          {"type": "scan", "cpu": 0, "select": "0xc0", "same": ["0x1c0"], "names": []},
          {"type": "scan-summary", "cpu": 0, "finished": True, "codes": 1}]


def types_in_c():
    files = [path for folder in SOURCES for path in (ROOT / folder).rglob("*.c")
             if "tests" not in path.relative_to(ROOT).parts]
    calls = [(path.name, call) for path in files for call in WRITER.findall(path.read_text())]
    # Only sharing_record() passes a type on. Another such wrapper belongs in WRITER.
    assert [name for name, call in calls if '"' not in call and "struct " not in call] == [
        "experiment.c"]
    return {kind for _, call in calls for kind in re.findall(r'"([^"]+)"', call)}


def test_the_table_has_the_types_that_the_c_source_writes():
    assert set(TYPES) == types_in_c() | {"experiment", "finding"}  # which the host writes


def test_each_type_is_documented():
    docs = "".join((ROOT / "docs/reference" / name).read_text()
                   for name in ("results.md", "sharing.md"))
    assert [kind for kind in TYPES if f"`{kind}`" not in docs] == []


@pytest.fixture
def records(boot):
    *body, end = deepcopy(boot(*JOB, smp=3).records)
    return [*body, *deepcopy(OTHERS), end]


@pytest.fixture
def host(in_process, save):
    """host(WORD or RECORDS, ...) gives the command's status and output."""
    def run(*words):
        done = in_process(*(save(word) if isinstance(word, list) else word for word in words))
        return done.returncode, done.stdout

    return run


def scale(values, factor):
    return [None if value is None else value * factor for value in values]


# For each type, what picks a record, and the new values of its fields.
CHANGES = [
    ("count", {"demo": None}, lambda r: {"raw": [r["raw"][0], *scale(r["raw"][1:], 2)]}),
    ("count", {"demo": "selftest"}, lambda r: {"raw": [value + 1 for value in r["raw"]]}),
    ("count", {"demo": "sharing", "event": "instructions"}, lambda r: {"raw": scale(r["raw"], 2)}),
    ("tsc", {}, lambda r: {"raw": scale(r["raw"], 2)}),
    ("metric", {}, lambda r: {"terms": [{**r["terms"][0], "weight": 2}, *r["terms"][1:]]}),
    ("selftest", {"check": "overflow", "counter": "gp3"}, lambda r: {"result": "fail"}),
    ("selftest", {"check": "interrupt", "result": "pass"}, lambda r: {"result": "warn"}),
    ("check", {}, lambda r: {"held": False}),
    ("profile", {}, lambda r: {"status": "busy"}),
    ("profile", {}, lambda r: {"raw": [r["raw"][0] + 1000]}),
    ("profile", {}, lambda r: {"lost": r["samples"]}),
    ("profile", {}, lambda r: {"symbols": [{**row, "samples": 100} for row in r["symbols"]]}),
    ("profile", {"precise": True}, lambda r: {"exact": False}),
    ("profile", {"precise": True}, lambda r: {"addresses": [{"offset": 99, "samples": 100}]}),
    ("profile", {"precise": True}, lambda r: {"data": {"buffers": [
        {**r["data"]["buffers"][0], "sources": {"memory": 100}}]}}),
    ("branches", {}, lambda r: {"status": "unsupported"}),
    ("branches", {}, lambda r: {"edges": r["edges"][:2]}),
    ("branches", {}, lambda r: {"edges": [{**e, "mispredicted": e["taken"] // 5}
                                          for e in r["edges"]]}),
    ("trace", {}, lambda r: {"series": r["series"][:-1]}),
    ("trace", {}, lambda r: {"series": [{**s, "raw": 2 * s["raw"]} for s in r["series"]]}),
    ("trace", {}, lambda r: {"series": [{**s, "values": sorted(s["values"])}
                                        for s in r["series"]]}),
    ("timeline", {}, lambda r: {"raw": [value + 1 for value in r["raw"]]}),
    ("timeline", {}, lambda r: {"cycles": [cycle + 12 for cycle in r["cycles"]]}),
    ("latency", {}, lambda r: {"cycles": [scale(row, 2) for row in r["cycles"]]}),
    ("latency", {}, lambda r: {"nanoseconds": [[None] * 3] * 3}),
    ("finding", {}, lambda r: {"value": 72}),
    ("verdict", {}, lambda r: {"verdict": "suspect"}),
    ("validation", {}, lambda r: {"finished": False}),
    ("scan", {}, lambda r: {"same": []}),
    ("scan-summary", {}, lambda r: {"finished": False}),
    ("sharing", {}, lambda r: {"status": "unsupported"}),
    ("sharing-rank", {}, lambda r: {"parallel": 0}),
    ("sharing-share", {"run": "parallel"}, lambda r: {"share": 0.9}),
    ("sharing-classifier", {}, lambda r: {"hits": 300, "misses": 212}),
    ("sharing-check", {"workload": "locked"}, lambda r: {"false_alarms": 1}),
    ("sharing-check", {"check": "always"}, lambda r: {"found": 100, "missed": 156}),
    ("event", {}, lambda r: {"select": "0x1"}),
    ("formula", {}, lambda r: {"formula": "cycles"}),
    ("benchmark", {}, lambda r: {"does": {}}),
    ("load", {}, lambda r: {"refused": 1}),
]


def test_every_type_of_result_has_a_change_to_try():
    compared = (Role.RESULT, Role.TIME, Role.DEFINITION)
    assert {kind for kind, *_ in CHANGES} == {k for k in TYPES if TYPES[k].role in compared}


def test_compare_sees_a_change_in_every_type(records, host):
    assert host("compare", records, records, "--tsc")[0] == 0
    unseen = []
    for number, (kind, where, change) in enumerate(CHANGES):
        picked = next(r for r in records if r["type"] == kind
                      and all(r.get(name) == value for name, value in where.items()))
        frame = [records[0], next(r for r in records if r["type"] == "check"), records[-1]]
        a, b = ([*frame[:2], each, frame[2]] for each in (picked, picked | change(picked)))
        if [host("compare", a, other, "--tsc")[0] for other in (a, b)] != [0, 1]:
            unseen.append((number, kind))
    assert unseen == []


def test_every_type_is_exported_and_reported(records, host, save):
    kinds = {record["type"] for record in records}
    assert all(host("export", records, "--type", kind)[0] == 0 for kind in kinds)

    listed = [r for r in records if not TYPES[r["type"]].own_section]
    html = report(save(listed))
    assert set(re.findall(r"<summary>([\w-]+): \d+<", html)) == {
        r["type"] for r in listed if TYPES[r["type"]].role is not Role.FRAME}


def test_a_snippet_is_known_by_its_code_and_shown_with_its_source(pmuboot, host, save, tmp_path):
    lines = [f'snippet -asm "imul {register}, rax" -e instructions -n 100 -r 2'
             for register in ("rax", "rbx", "rax")]
    assert pmuboot("qemu", "--out", tmp_path / "boot", *lines).returncode == 0
    records = Records.parse((tmp_path / "boot").read_bytes())
    first, other, moved = ([records[0], count, records[-1]] for count in records.select("count"))
    assert [host("compare", first, b)[0] for b in (moved, other)] == [0, 1]
    for shown in (host("compare", first, first, "--all")[1], host("export", first)[1],
                  host("export", first, "--format=perf")[1], report(save(first))):
        assert "imul rax, rax" in shown


BASE = {"type": "count", "event": "e", "bench": "snippet", "cpu": 0, "iterations": 10, "ring": 0,
        "size": 1 << 20, "file": "a.bin", "code_digest": "0x1", "unroll": 1, "alignment": 0,
        "max_cycles": 9, "relation": "sibling", "warm_ups": 1,
        "status": "ok", "raw": [1, 1], "overhead": 0, "net": 1}
VARIED = [*({name: 7} for name in (*TYPES["count"].settings, "max_cycles", "relation")),
          {"size": (1 << 20) + 64}, {"raw": [1, 1, 1]}, {"code_digest": "0x2"},
          *({name: "i.bin", f"{part}_digest": digest}
            for name, part in SNIPPET_PARTS.items() for digest in ("0x1", "0x2"))]


def test_measurements_that_differ_in_any_setting_get_different_labels(host, save):
    counts = [BASE, *(BASE | change for change in VARIED)]
    timed = [each for count in counts for each in (count, count | {"type": "tsc"})]
    run = [{"type": "run", "format": 1, "platform": "hardware"}, *timed, {"type": "end"}]
    compared = re.findall("^count .*", host("compare", run, run, "--all")[1], re.MULTILINE)
    exported = re.findall("^#.*", host("export", run, "--format=perf")[1], re.MULTILINE)
    reported = re.findall("<tr>((?:(?!<tr>).)*<td>e</td>.*?)</tr>", report(save(run)))
    assert [len(set(each)) for each in (compared, exported, reported)] == [len(counts)] * 3


def test_a_long_source_is_cut_in_a_label_but_the_digest_is_not():
    long = BASE | {"code_text": "nop\n" * 99, "code_digest": "0x123456789abcdef0"}
    assert re.fullmatch(r'a\.bin "(nop; ){9}nop\.\.\." \[9abcdef0\]', labels.part(long, "file"))


def test_a_recheck_is_shown_but_need_not_come_again(host, save):
    check = {"type": "check", "demo": "d", "what": "w", "status": "ok", "measured": 2, "held": True}
    run, end = {"type": "run", "format": 1, "platform": "hardware"}, {"type": "end"}
    rechecked = [run, BASE, BASE | {"recheck": True}, check | {"first": 9}, end]
    assert host("compare", rechecked, [run, BASE, check, end])[0] == 0
    assert "2 (at first 9)" in report(save(rechecked))
