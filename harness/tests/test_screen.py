"""What stays on a screen that cannot scroll back: brief tables, the summary, colour, and Esc."""

import re

import pytest

from pmuboot.connection import Connection
from pmuboot.machine import Machine
from pmuboot.targets import Qemu

ROWS = 25
LONG_NAME = "MEM_LOAD_L3_HIT_RETIRED.A_NAME_THAT_IS_FAR_TOO_LONG_FOR_ANY_ROW.XSNP_HITM"
CONFIG = "".join(f"C4.00 BRANCHES_{n}\n" for n in range(30)) + f"C4.00 {LONG_NAME}\n"
RUN = "run loop -n 100 -r 3 -e cycles,instructions,ipc --config many.txt"

# The firmware holds a terminal's Esc back until it sees that no sequence follows.
ESCAPE = "\x1b "

# Its first points are quick, and all would take hours, so no stop can come too late.
SWEEP = "run loop -e instructions -r 1 -n 10000000..10000000000+10000000"


@pytest.fixture(scope="module")
def job(boot):
    return boot("selftest", "demo --brief edge rings", "run nosuch", RUN, RUN + " --brief",
                files={"many.txt": CONFIG})


def summary(console):
    rows = console.rpartition("== Summary")[2].splitlines()[1:]
    return dict(re.split(r"  +", row.strip()) for row in rows if row.startswith("  "))


def test_the_last_screen_has_the_cycles_and_the_summary(job):
    screen = "\n".join(job.console.splitlines()[-(ROWS - 3):])  # the prompt takes three
    cycles = job.records.select("count", event="cycles", iterations=100)[-1]
    assert re.search(rf"^  cycles +{cycles['net'] / 100:.4f}$", screen, re.MULTILINE)
    assert screen.endswith("Results are in results/0001.jsonl.")
    assert summary(screen) == {
        "Selftest": "passed",
        "Expectations": f"{len(job.records.select('check', held=True))} held, 0 failed, "
                        "0 not checked",
        "Counts": "68 measured, 0 without a number",
        "Errors": "1, on line 3"}


def test_brief_has_a_line_for_each_event_and_the_same_records(job):
    table = job.console.rpartition("--brief\n")[2].partition("\n\n")[0].splitlines()
    assert len(table) == 3 + 31 + 4  # the title, two headers and the TSC
    assert re.search(r"MEM_LOAD\S+\.\.\S+XSNP_HITM +1\.0000$", "\n".join(table), re.MULTILINE)
    counts = [count for count in job.records.select("count", iterations=100)
              if count["event"] != "cycles"]
    assert counts[:32] == counts[32:] != []


def test_brief_demos_keep_their_records(job):
    assert "== Demo edge" in job.console and "== Demo rings" not in job.console
    assert job.records.select("check", demo="rings")


def test_colour_reaches_only_the_screen(job):
    assert re.search(rb"\x1b\[31m(\x1b\[\d+m)*error: line 3", job.serial)
    assert "\x1b" not in job.console and b"\x1b" not in job.data and b"u001b" not in job.data


def test_esc_stops_a_line_and_keeps_what_was_typed_ahead(boot):
    endless = "run loop -e instructions -r 10000 -n 100000000"
    result = boot(endless, SWEEP, "prompt", machine="plain", dialogue=[
        (endless + "\n", ESCAPE), ("  20000000 ", "help poweroff\r" + ESCAPE),
        ("example: poweroff", "poweroff\r")])
    assert [(error["line"], error["message"]) for error in result.records.select("error")] == [
        (1, "run: stopped by the user"), (2, "run: stopped by the user")]
    assert 2 <= len(result.records.select("tsc", status="ok")) < 1000
    assert summary(result.console)["Errors"] == "2, on lines 1, 2"


def test_a_host_stops_a_line_and_the_next_one_runs():
    def stop_at_the_heading(text):
        if "points" in text:
            live.link.stop_wanted = True

    with Connection(Qemu(Machine("plain")), console=stop_at_the_heading) as live:
        stopped = live.run(SWEEP)
        assert stopped.records.one("error")["message"] == "run: stopped by the user"
        assert live.run("run loop -n 10").records.one("tsc")["status"] == "ok"
