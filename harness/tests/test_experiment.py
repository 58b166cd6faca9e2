"""What all experiments share: the search for a knee, the clock, and what becomes of findings."""

import ast
import csv
import random
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import pytest

import pmuboot
from pmuboot import experiments
from pmuboot.experiments import Clock, Curve, Finding, find_knee, mispredicts
from pmuboot.results import findings


def step_after(size):
    return lambda n: 300 + n / 6 + (300 if n > size else 0)


@pytest.mark.parametrize("size", random.Random(1).sample(range(24, 900), 20))
def test_a_step_on_a_slope_is_found_exactly(size):
    assert find_knee(step_after(size), 8, 1024).size == size


def test_noise_that_adds_time_gives_no_size_or_one_that_is_at_most_one_out():
    draw, sizes = random.Random(1), []
    for _ in range(200):
        sizes.append(find_knee(lambda n: step_after(224)(n) * (2 if draw.random() < 0.1 else 1),
                               8, 1024).size)
    assert sizes.count(224) > 160
    assert all(size is None or abs(size - 224) <= 1 for size in sizes)


def test_timings_that_never_settle_give_no_size():
    early = cycle([100, 150])
    knee = find_knee(lambda n: mispredicts._steady_difference(lambda: 125 + 99 * (n > 32),
                                                              lambda: next(early)),
                     2, 320, least_rise=30)
    assert knee.size is None and "another time" in knee.reason


def test_experiments_import_only_public_names():
    folder = Path(experiments.__file__).parent
    frame = {folder / "__init__.py", folder / "finding.py"}
    imported = {f"{node.module}.{name.name}" for file in set(folder.rglob("*.py")) - frame
                for node in ast.walk(ast.parse(file.read_text()))
                if isinstance(node, ast.ImportFrom) for name in node.names}
    ours = {name for name in imported
            if name.startswith("pmuboot.") and not name.startswith("pmuboot.experiments.")}
    assert ours and ours <= {f"pmuboot.{name}" for name in pmuboot.__all__}


def test_the_foot_of_a_ramp_is_found():
    assert find_knee(lambda n: 4 + 15 * max(n - 32, 0) / n, 2, 256, share=0.05).size == 32


def test_sizes_are_multiples_of_the_step_within_the_bounds():
    knee = find_knee(step_after(200), 5, 999, step=8)
    assert knee.size == 200
    assert all(size % 8 == 0 and 5 <= size <= 999 for size, _ in knee.curve.points)


@pytest.mark.parametrize("cost, reason", [
    (lambda n: 7, "does not step up"),
    (lambda n: 1000 - n / 2, "does not step up"),
    (lambda n: 50 + n, "gradually"),
    (lambda n: 20 if 125 < n < 131 else 10, "show again"),
])
def test_a_curve_with_no_clear_step_gives_no_number(cost, reason):
    record = find_knee(cost, 8, 1024, factor=2).finding("q", "entries").record("e")
    assert record["status"] == "unclear" and reason in record["reason"]
    assert "value" not in record and "knee" not in record and record["curve"]["points"]


@pytest.mark.parametrize("fields", [{}, {"value": 1, "status": "fault", "reason": "r"},
                                    {"status": "ok"}])
def test_a_finding_has_a_value_or_a_reason(fields):
    with pytest.raises(ValueError):
        Finding("q", **fields)


def without_pmu(platform, ticks):
    """A session in which 100 iterations of some code take ticks(code), a number for each repeat."""
    def asm(code, events, **options):
        return pmuboot.Results([{"type": "count", "event": events, "status": "no-pmu"},
                                {"type": "tsc", "status": "ok", "raw": ticks(code), "overhead": 0,
                                 "iterations": 100}], False)

    return SimpleNamespace(asm=asm, modelled=False,
                           results=pmuboot.Results([{"type": "run", "platform": platform}], False))


def test_a_timed_clock_divides_by_the_chain_and_takes_the_least():
    chain = cycle([[90, 200], [300, 80]])
    session = without_pmu("hypervisor", lambda code: [900, 240] if code == "imul" else next(chain))
    assert Clock(session).asm("imul") == pytest.approx(3)


def test_an_emulator_is_not_timed():
    with pytest.raises(pmuboot.NotMeasured, match="emulator"):
        Clock(without_pmu("emulator", lambda code: [100]))


CURVE = Curve("depth", "cycles", [(1, 4), (16, 4), (17, 9), (64, 12)])
FOUND = Finding("depth", 16, "entries", claimed=32, curve=CURVE, knee=16)
UNCLEAR = Finding("width", reason="<no> step", claimed=8, curve=CURVE)


@pytest.fixture
def host(in_process, monkeypatch, tmp_path):
    """host(WORD, ...) gives the command's status and output."""
    def run(*words):
        done = in_process(*words)
        return done.returncode, done.stdout + done.stderr

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def experiment(host, monkeypatch):
    """experiment(STEPS, WORD, ...) runs natively one that yields findings and measures texts."""
    def run(steps, *words):
        def stand_in(session, _arguments):
            for step in steps:
                if isinstance(step, str):
                    min(session.asm(step).tsc.repeats)
                else:
                    yield step

        monkeypatch.setattr(experiments, "module", lambda name: SimpleNamespace(run=stand_in))
        return host("experiment", "return-stack", "--native", *words)

    return run


def test_findings_reach_the_screen_the_results_the_table_and_the_plots(experiment, host, tmp_path):
    status, text = experiment(["nop", FOUND, UNCLEAR], "--out=a.jsonl", "--csv=a.csv",
                              "--plot=a.svg", "--strict")
    assert status == 0
    assert "depth: 16 entries; CPUID claims 32 entries" in text
    assert "width: unclear: <no> step; CPUID claims 8" in text
    assert [line.split()[0] for line in text.splitlines() if "<- knee" in line] == ["16"]

    results = pmuboot.load(tmp_path / "a.jsonl")
    assert results.select("tsc", code_text="nop")
    assert results.one("finding", quantity="depth")["value"] == 16
    with pytest.raises(pmuboot.NotMeasured):
        results.one("finding", quantity="width")["value"]

    for table in (tmp_path / "a.csv").read_text(), host("export", "a.jsonl", "--type=finding")[1]:
        assert [(row["value"], row["status"], row["platform"])
                for row in csv.DictReader(table.splitlines())] == [
            ("16", "ok", "native"), ("", "unclear", "native")]

    assert host("report", "a.jsonl", "-o", "a.html") == (0, "")
    page = (tmp_path / "a.html").read_text()
    assert "&lt;no&gt; step" in page and "<h3>Counts" not in page
    for drawn in page, (tmp_path / "a.svg").read_text():
        assert "found: 16 entries" in drawn and "CPUID: 32 entries" in drawn


def test_a_reason_that_findings_share_is_given_once():
    records = [each.record("e") for each in (UNCLEAR, FOUND, UNCLEAR, Finding("x", reason="r"))]
    assert findings.reasons(records) == ["width (2 times): unclear: <no> step", "x: unclear: r"]


def test_compare_looks_at_the_findings_and_not_at_the_search(experiment, host):
    for name, steps in {"a": ["nop", FOUND], "near": ["inc rax", Finding("depth", 17)],
                        "far": [Finding("depth", 24)],
                        "none": [Finding("depth", reason="no step")]}.items():
        experiment(steps, "--out", name)
    assert [host("compare", "a", other)[0] for other in ("near", "far", "none")] == [0, 1, 1]


def test_strict_fails_a_fault_or_an_experiment_that_found_nothing(experiment):
    assert experiment([UNCLEAR])[0] == 0
    status, text = experiment([UNCLEAR], "--strict")
    assert status == 1 and "found nothing" in text
    status, text = experiment([FOUND, "ud2"], "--strict")
    assert status == 1 and "depth: 16" in text and "return-stack: fault" in text


@pytest.mark.parametrize("words, message", [
    (["--plot=a.txt"], "ends in one of"), (["--csv=a", "--out=a"], "different files"),
    (["--csv=nowhere/a"], "folder not found")])
def test_bad_outputs_are_refused_before_any_work(experiment, words, message):
    status, text = experiment([FOUND], *words)
    assert status == 2 and message in text and "depth" not in text
