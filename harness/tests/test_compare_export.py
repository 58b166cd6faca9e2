"""`pmuboot compare` and `pmuboot export`, on small made-up results."""

import argparse
import csv
import json
from statistics import median_low
from xml.etree import ElementTree

import pytest

from harness import Error
from scripts.host import compare, export

RUN = {"type": "run", "format": 1, "version": "0", "platform": "hardware"}
CPU = {"type": "cpu", "cpu": 0, "microcode": "0xd6", "tsc_hz": 2 * 10**9}
END = {"type": "end"}
LOOP = {"bench": "loop", "cpu": 0, "iterations": 10}
BUSY = {"type": "count", "event": "cycles", **LOOP, "status": "busy"}
AWKWARD = '=1+1<&">\x1b[2J\0\ud800\uffff'


def count(*nets, overhead=4, **fields):
    return {**BUSY, "status": "ok", "raw": [net + overhead for net in nets],
            "overhead": overhead, "net": median_low(nets), **fields}


def tsc(*nets):
    return count(*nets, type="tsc", event=None)


def ipc(*cycles):
    terms = [count(200, 200, weight=1, divisor_weight=0),
             count(*cycles, weight=0, divisor_weight=1)]
    return {"type": "metric", "metric": "IPC", **LOOP, "status": "ok",
            "value": 200 / cycles[0], "terms": terms}


def check(held, measured):
    return {"type": "check", "what": "misses", "status": "ok", "held": held, "measured": measured}


def verdict(word, bench):
    return {"type": "verdict", "event": "E", "cpu": 0, "verdict": word, "bench": bench}


def text(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def whole(*records):
    return text(RUN, CPU, *records, END)


@pytest.fixture
def call(tmp_path, capsys):
    """call(MODULE, CONTENTS OF EACH FILE, OPTION, ...) gives the status and the output."""
    def run(module, contents, *options):
        paths = [tmp_path / f"{number}.jsonl" for number in range(len(contents))]
        for path, data in zip(paths, contents):
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        parser = argparse.ArgumentParser()
        module.configure(parser)
        status = module.run(parser.parse_args(map(str, [*paths, *options])))
        return status, capsys.readouterr().out

    return run


@pytest.mark.parametrize("a, b, options, status, shown", [
    ([count(100, 100)], [count(100, 100, overhead=9)], [], 0, "2 same"),
    ([count(100, 100)], [count(101, 101)], ["--tolerance=50"], 1, "exact: +1 (+1%)"),
    ([count(100)], [count(101)], ["--tolerance=1"], 0, "2 same"),
    ([count(90, 100)], [count(100, 120)], [], 0, "2 same"),
    ([count(90, 100)], [count(103, 120)], ["--tolerance=2"], 1, "by spread: +3"),
    ([count(90, 100)], [count(103, 120)], ["--tolerance=3"], 0, "2 same"),
    ([count(90, 100)], [count(70, 80)], [], 1, "by spread: -10"),
    ([count(0, 0)], [count(1, 1)], [], 1, "exact: +1\n"),
    ([count(5, 5, 99, disturbed=[2])], [count(6, 6)], [], 1, "exact: +1"),
    ([count(1, 1)], [BUSY], [], 1, "1 different"),
    ([BUSY], [BUSY], [], 0, "2 same"),
    ([count(1, 1)], [count(1, 1, size=64)], [], 1, "1 new, 1 missing"),
    ([count(1, 1)], [count(1, 1, event="CYCLES"), count(2, 2)], [], 0, "cycles #2"),
    ([count(1, 1), count(2, 2)], [count(2, 2), count(1, 1)], [], 1, "2 different"),
    ([BUSY, tsc(1, 1)], [BUSY, tsc(2, 2)], [], 0, "2 same"),
    ([BUSY, tsc(1, 1)], [BUSY, tsc(2, 2)], ["--tsc"], 1, "1 different"),
    ([ipc(100, 110)], [ipc(108, 120)], [], 0, "2 same"),
    ([ipc(100, 100)], [ipc(200, 200)], [], 1, "exact: -1 (-50%)"),
    ([check(True, 1)], [check(True, 2)], [], 0, "2 same"),
    ([check(True, 1)], [check(False, 9)], [], 1, "not held"),
    ([verdict("confirmed", "x")], [verdict("confirmed", "y")], [], 0, "2 same"),
    ([verdict("confirmed", "x")], [verdict("refuted", "x")], [], 1, "1 different"),
    ([BUSY], [BUSY, {"type": "error", "message": "no such event"}], [], 1, "no such event"),
])
def test_compare_judges(call, a, b, options, status, shown):
    result, output = call(compare, [whole(*a), whole(*b)], *options)
    assert result == status and shown in output


def test_machine_differences_come_first_and_do_not_fail(call):
    other = text({**RUN, "platform": "model"}, {**CPU, "microcode": "0xf0"}, BUSY, END)
    status, output = call(compare, [whole(BUSY), other])
    assert status == 0
    assert output.splitlines()[3:6] == [
        "  platform: hardware in A, model in B", "  microcode: 0xd6 in A, 0xf0 in B",
        "The counts of B are MODELLED, not from hardware."]


@pytest.mark.parametrize("cut", [text(RUN, BUSY), text(RUN, BUSY, END) + '{"type":"cou'])
def test_an_unfinished_run_fails_on_either_side(call, cut):
    for files in ([whole(BUSY), cut], [cut, whole(BUSY)]):
        status, output = call(compare, files)
        assert status == 1 and "1 same, 1 unfinished" in output


def test_a_run_that_lost_records_on_the_way_is_unfinished(call):
    first, rest = whole(BUSY).split("\n", 1)
    status, output = call(compare, [whole(BUSY), f'{first}\n{{"type":"gap"}}\n{rest}'])
    assert status == 1 and "1 unfinished" in output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_saved_on_windows_are_read(call, encoding):
    saved = whole(BUSY).replace("\n", "\r\n").encode(encoding)
    assert call(compare, [whole(BUSY), saved])[0] == 0


@pytest.mark.parametrize("bad, message", [
    ("", "empty"),
    (text({**RUN, "format": 2}), "format 2"),
    (text(RUN) + "junk\n" + text(END), ":2: not a JSON record"),
    (text(BUSY), "open with a `run`"),
    (whole(BUSY) * 2, ":5: a second run"),
    (whole({**BUSY, "status": "ok"}), ":3: .* numbers are missing"),
    (whole(), "no counts"),
])
def test_bad_input_is_refused(call, bad, message):
    with pytest.raises(Error, match=message):
        call(compare, [bad, whole(BUSY)])


def test_results_are_never_written_over(call, tmp_path):
    for module, option in ((compare, "--junit"), (export, "-o")):
        with pytest.raises(Error, match="will not write over"):
            call(module, [whole(BUSY)] * 2, option, tmp_path / "1.jsonl")


def test_junit_is_valid_whatever_the_text(call, tmp_path):
    a, b = whole(count(1, 1, event=AWKWARD)), whole(count(2, 2, event=AWKWARD), BUSY)
    output = call(compare, [a, b], "--junit", tmp_path / "out.xml")[1]
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert suite.find("testcase[failure]").get("name") == r'=1+1<&">\x1b[2J\x00\ud800\uffff'
    assert "\x1b" not in output


def test_csv_has_no_false_zero_and_no_formula(call):
    files = [whole(count(-3, -3, event=AWKWARD)), text({**RUN, "platform": "model"}, BUSY, END)]
    first, second = csv.DictReader(call(export, files, "-x;")[1].splitlines(), delimiter=";")
    assert (first["platform"], first["net"], first["raw"]) == ("hardware", "-3", "[1, 1]")
    assert first["event"].startswith("'=1+1<&\">")
    assert (second["platform"], second["status"], second["net"]) == ("model", "busy", "")


def test_csv_of_other_types(call):
    files = [whole(verdict("refuted", "x"))]
    (row,) = csv.DictReader(call(export, files, "--type=verdict")[1].splitlines())
    assert (row["verdict"], row["bench"]) == ("refuted", "x")
    with pytest.raises(Error, match="no `count` records; the results have cpu, end, run, verdict"):
        call(export, files)


def test_perf_layout(call):
    results = whole(count(90, 110), BUSY, {**BUSY, "status": "unsupported"}, tsc(2000, 2000),
                    count(7), tsc(50))
    lines = call(export, [results], "--format=perf")[1].splitlines()
    assert lines[0] == lines[4] and lines[0].endswith("hardware: loop cpu=0 iterations=10")
    assert lines[1:4] + lines[5:] == [
        "90,,cycles,10.00%,1000,100.00,,", "<not counted>,,cycles,0.00%,0,100.00,,",
        "<not supported>,,cycles,0.00%,0,100.00,,", "7,,cycles,25,100.00,,"]


def test_perf_layout_has_no_time_if_the_frequency_is_absurd(call):
    results = text(RUN, {**CPU, "tsc_hz": 10**400}, count(7), tsc(100), END)
    assert call(export, [results], "--format", "perf")[1].endswith("\n7,,cycles,,100.00,,\n")


def test_exit_statuses_of_the_command(pmuboot, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    a.write_text(whole(count(1, 1)))
    b.write_text(whole(BUSY))
    assert [pmuboot("compare", a, other).returncode for other in (a, b, tmp_path)] == [0, 1, 2]
    assert pmuboot("export", a, "-o", b).returncode == 0
    assert b.read_text().startswith("results,platform,bench,event,")
