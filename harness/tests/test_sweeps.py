"""Sweeps: their syntax, records and table, and what the host makes of a series of counts."""

import csv
import re

import pytest

from pmuboot import jobs
from pmuboot.report import sweeps
from pmuboot.results import Records

POINTS = {
    "-n 5,3,0x10": [5, 3, 16],
    "-n 7..9": [7, 8, 9],
    "-n 4..4": [4],
    "-n 10..30+10": [10, 20, 30],
    "-n 10..39+10": [10, 20, 30],
    "-n 3..27*3,100": [3, 9, 27, 100],
    "-n 2..9+0xffffffffffffffff": [2],
    "-n 2..9*0x8000000000000000": [2],
}
REFUSED = {
    "run loop -n 1..4097": "at most 4096 points",
    "run loop -n 1..4096,1": "at most 4096 points",
    "run stride --param 0..0xffffffffffffffff": "at most 4096 points",
    "run chase -n 1..100 --size 1K..100K+1K": "make 10000 points",
    "run loop -n 9..1": "from low to high",
    "run loop -n 1..9+0": "step of 1 or more",
    "run loop -n 1..9*1": "factor of 2 or more",
    "run loop -n 1..9*1.5": "whole factor",
    "run loop -n 1..": "expected a number",
    "run loop -n 1,,2": "expected a number",
    "run loop -n 1,000": "a comma separates",
    "run loop -r 1,2": "-r 1,2: expected a number",
    "run stride --param 64,0": "--param 0",
    "run stride --param 64,0x7fffffffffff": "--param 140737488355327: ",
    "snippet -asm nop --offset 0..64*2": "cannot start at 0",
    "snippet -asm 'nop; nop' --unroll 1,60000000": "--unroll 60000000: .*lower --unroll",
    "profile loop -n 10,20": "cannot sweep: give -n one value",
    "trace chase --period 5000 --size 4K..8K*2": "cannot sweep: give --size one value",
}
# It raises #UD only if it starts at the last byte of a page.
AT_PAGE_END = "0: lea rax, [rip + 0b]\n not eax\n test eax, 4095 # the offset\n jnz 1f; ud2; 1:"
JOB = f"""# It's a comment.
run chase --size 4K..64K*4 -n 100,200 -e instructions,IPC,PAPI_LST_INS -r 3
snippet -asm "{AT_PAGE_END}" --offset 63,1023,4094..4095 -n 1 -e instructions -r 1
snippet -asm 'inc rax; inc rbx' --unroll 1..100*10 --loops 10 -e instructions -r 1
run false-sharing -n 100,200 -e instructions -r 1
"""


@pytest.fixture(scope="module")
def swept(pmuboot, tmp_path_factory):
    """The console and the results file of JOB, saved as Windows would."""
    folder = tmp_path_factory.mktemp("sweeps")
    (folder / "job.cfg").write_text(JOB, encoding="utf-16", newline="\r\n")
    done = pmuboot("qemu", "--job", folder / "job.cfg", "--smp", "3", "--out", folder / "out.jsonl")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, folder / "out.jsonl"


def test_points_under_linux(pmuboot, tmp_path):
    out = tmp_path / "out.jsonl"
    pmuboot("native", "--out", out, *(f"run loop -r 1 {option}" for option in POINTS),
            "run stride -n 9 --param 64,0x7fffffffffff")
    records = Records.parse(out.read_bytes())
    assert [r["iterations"] for r in records.select("tsc")] == sum(POINTS.values(), [])
    assert records.one("error")["line"] == len(POINTS) + 1


def test_the_job_check_refuses_bad_sweeps(pmuboot, tmp_path):
    job = tmp_path / "job.cfg"
    job.write_text('snippet -asm "nop\nnop" --offset 0..4095\n' + "\n".join(REFUSED))
    done = pmuboot("image", "--job", job, "-o", tmp_path / "a.img")
    faults = dict(re.findall(r"job\.cfg:(\d+): (.*)", done.stderr))
    assert len(faults) == len(REFUSED), done.stderr
    for number, cause in enumerate(REFUSED.values(), 3):
        assert re.search(cause, faults[str(number)])


def test_each_point_has_records_and_one_row(swept):
    console, out = swept
    counts = Records.parse(out.read_bytes()).select("count", bench="chase", event="instructions")
    assert [(count["size"], count["iterations"]) for count in counts] == [
        (size, n) for size in (4096, 16384, 65536) for n in (100, 200)]
    assert re.findall(r"^ +(\d+) KiB +(\d+) +([\d.]+) ", console, re.MULTILINE) == [
        (str(c["size"] // 1024), str(c["iterations"]), f"{c['net'] / c['iterations']:.4f}")
        for c in counts]
    assert "chase: 6 points, net per iteration, 3 repeats, CPU 0 (modelled)" in console


def test_an_offset_is_within_a_page_and_a_fault_spoils_one_point(swept):
    console, out = swept
    counts = Records.parse(out.read_bytes()).select("count", file="asm/line3.bin")
    assert [(count["alignment"], count.get("net")) for count in counts] == [
        (63, 4), (1023, 4), (4094, 4), (4095, None)]
    assert re.search(r"4095 +fault +fault \(\d\)", console) and "#UD" in console


def test_iterations_follow_the_unroll(swept):
    counts = Records.parse(swept[1].read_bytes()).select("count", file="asm/line7.bin")
    assert [(c["unroll"], c["net"]) for c in counts] == [(1, 20), (10, 200), (100, 2000)]


def test_both_of_a_pair_run_every_point(swept):
    counts = Records.parse(swept[1].read_bytes()).select("count", bench="false-sharing")
    assert [(c["role"], c["iterations"]) for c in counts] == [
        (0, 100), (1, 100), (0, 200), (1, 200)]
    assert counts[1]["net"] < counts[3]["net"]


def test_compare_keeps_points_apart(swept, pmuboot, save):
    records = Records.parse(swept[1].read_bytes())
    records.remove(records.one("count", alignment=1023))
    done = pmuboot("compare", swept[1], save(records))
    assert done.returncode == 1 and re.findall(r"alignment=(\d+)", done.stdout) == ["1023"]


def test_csv_ends_with_the_count_for_one_iteration(swept, pmuboot):
    rows = list(csv.DictReader(pmuboot("export", swept[1]).stdout.splitlines()))
    assert list(rows[0])[-1] == "per_iteration"
    assert [row["per_iteration"] for row in rows if row["bench"] == "snippet"] == [
        "4.0", "4.0", "4.0", "", "2.0", "2.0", "2.0"]


def test_the_report_plots_each_series(swept, pmuboot, tmp_path):
    assert pmuboot("report", swept[1], "-o", tmp_path / "a.html").returncode == 0
    plots = re.findall("<figure.*?</figure>", (tmp_path / "a.html").read_text(), re.DOTALL)
    axes = [re.search(r">(--\w+|iterations)(,.*)?</text>", plot)[1] for plot in plots]
    assert sorted(axes) == ["--offset", "--size", "--unroll", "iterations", "iterations"]
    assert all("MODELLED" in plot for plot in plots)
    assert "not measured: fault" in plots[axes.index("--offset")]


def test_counts_that_differ_in_two_settings_are_no_series():
    count = {"type": "count", "event": "cycles", "bench": "chase", "cpu": 0, "size": 64}
    assert not sweeps.find([count, count, count | {"size": 128, "cpu": 1}])
    assert sweeps.find([count | {"cpu": 1}, count]) == [("cpu", [count, count | {"cpu": 1}])]


def test_a_snippet_that_unrolls_no_more_than_its_iterations_is_one_series():
    counts = [{"type": "tsc", "iterations": n, "unroll": min(n, 1000)} for n in (10, 1000, 5000)]
    assert sweeps.find(counts) == [("iterations", counts)]


@pytest.mark.parametrize("places, log", [([1, 2, 4, 8], True), ([1, 2, 5, 10, 20, 50], True),
                                         (range(1, 100), False), ([0, 1, 10, 100], False),
                                         ([10, 1000], False)])
def test_the_axis_is_logarithmic_where_that_spreads_the_points(places, log):
    assert sweeps.suits_log(places) == log


@pytest.mark.parametrize("fields, plotted", [
    ({"scale": 100, "unit": "%"}, 0.5), ({"scale": 100, "level": 1}, 0.5),
    ({"scale": 100, "unit": "ns"}, 50), ({"scale": 10, "unit": "%"}, 5)])
def test_a_metric_is_plotted_as_the_machine_tables_it(fields, plotted):
    assert sweeps._value({"type": "metric", "status": "ok", "value": 0.5, **fields}) == plotted


def test_a_stray_quote_in_a_job_file_stays_on_its_line(tmp_path):
    job = tmp_path / "job.cfg"
    job.write_text("run 'loop\nsnippet -asm 'nop'\n")
    assert jobs.lift_file(job) == (["run 'loop", "snippet -code asm/line2.bin"],
                                   {"asm/line2.bin": "nop"})
    job.write_text("run 'loop\n# snippet -asm nop\n")
    assert jobs.lift_file(job) == (job, {})
