"""Typing at the prompt, and commands as arguments in OVMF's shell."""

import re

import pytest

from pmuboot import BUILD, stick

UP, RIGHT, LEFT, HOME = "\x1b[A", "\x1b[C", "\x1b[D", "\x1b[H"
PAUSE = "Or just wait. --"
TWO_PAGES = "run adds -n 1..30 -r 1 -e cycles"

STARTUP = """\
@echo -off
fs0:
pmuboot.efi run loop -e cycles -n 11 ; run loop -e cycles -n 12
echo first=%lasterror%
pmuboot.efi "run nosuch" "run loop -e cycles -n 13"
echo second=%lasterror%
pmuboot.efi prompt
echo third=%lasterror%
setvar ConOut -guid 8BE4DF61-93CA-11D2-AA0D-00E098032B8C -nv -bs -rt =7FFF0400
pmuboot.efi help reboot ; poweroff
"""


@pytest.fixture
def typed(boot):
    # Each step waits for the one before, since the firmware has room for few keys.
    return boot("prompt", machine="plain", dialogue=[
        ("pmuboot> ", "ru\tloop -n 21 -e cycles,branch-mi\t\r"),
        ("\npmuboot> ", UP + HOME + RIGHT * 12 + "\x043\r"),
        ("\npmuboot> ", "nosuch\x03junk\x15hlp" + LEFT * 2 + "e\x05 rebootx\x02\x0b\r"),
        ("example: reboot", "run --p\t"),
        # A pause ends by itself, so the keys for the two pauses are typed ahead.
        ("--partner", "\x15list events\r \r"),
        (PAUSE, ""),
        ("\npmuboot> ", f"{TWO_PAGES}\r"),
        ("\npmuboot> ", "poweroff\r"),
    ])


def test_editing_history_and_completion(typed):
    counts = [(count["iterations"], count["event"])
              for count in typed.records.select("count", bench="loop")]
    assert counts == [(n, event) for n in (21, 31) for event in ("cycles", "branch-misses")]
    assert re.search(r"^--param +--prefetch +--per-box +--partner$", typed.console, re.MULTILINE)
    assert not typed.records.select("error")


def test_paging_goes_on_with_or_without_a_key(typed):
    answered, unanswered = typed.console.split(TWO_PAGES)
    assert answered.count(PAUSE) == 2 and answered.rpartition(PAUSE)[2].count("\n") > 25
    assert unanswered.count(PAUSE) == 1


@pytest.fixture
def shell(boot):
    """With nothing to boot on the stick, OVMF falls back on its shell."""
    files = {stick.APPLICATION: "", "pmuboot.efi": BUILD / "pmuboot.efi", "startup.nsh": STARTUP}
    return boot(machine="plain", files=files,
                dialogue=[("any other key to continue", " "), ("pmuboot> ", "exit\r")])


def test_shell_arguments_and_status(shell):
    statuses = re.findall(r"^(\w+)=0x(\w+)$", shell.console, re.MULTILINE)
    assert statuses == [("first", "0"), ("second", "15"), ("third", "0")]
    assert [count["iterations"] for count in shell.records.select("count")] == [11, 12, 13]
    assert "nosuch" in shell.records.one("error", line=1)["message"]


def test_serial_port_is_written_only_if_conout_lacks_it(shell):
    """The script changes the variable but not the console, so from then on both ways show."""
    assert shell.console.count("> run nosuch") == 1
    assert shell.console.count("example: reboot") == 2
