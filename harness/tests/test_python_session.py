"""Measuring through the public API, and the examples of its manual."""

import os
import re
import subprocess
import sys

import pytest

import pmuboot
from harness.tests.limits import TIMEOUT
from harness.tests.test_docs import README, REFERENCE, blocks
from pmuboot import ROOT, LineError, LinkError, Session
from pmuboot.link import Reply
from pmuboot.results import Records

MANUAL = REFERENCE / "python.md"


@pytest.mark.parametrize("page", [README, MANUAL], ids=lambda page: page.name)
def test_examples_print_what_their_comments_say(page, tmp_path):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, text=True,
                          env=os.environ | {"PYTHONPATH": str(ROOT / "scripts/python")},
                          capture_output=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == re.findall(r"# prints (.*)", script) != []


def test_the_manual_has_every_public_name():
    assert [name for name in pmuboot.__all__ if name not in ("VERSION", "Target")
            and not re.search(rf"`(pmuboot\.)?{name}\b", MANUAL.read_text())] == []


class Recorder:
    """Stands for a connection, and answers each line with the line itself."""

    def __init__(self):
        self.link = self
        self.opening = Records()

    def run(self, line):
        return Reply(console=line)

    def close(self):
        pass


@pytest.mark.parametrize("options, words", [
    ({}, ""),
    ({"events": ["a", "b:c=1"], "iterations": 5, "repeats": 2}, " -e a,b:c=1 -n 5 -r 2"),
    ({"warm_up": 0, "cpu": None, "prefetch": "off"}, " --warm-up 0 --prefetch off"),
    ({"size": "4K..1M*2", "param": range(0, 100, 8)}, " --size 4K..1M*2 --param 0..96+8"),
    ({"size": (1 << n for n in range(3)), "cpu": range(3, 0, -1)}, " --size 1,2,4 --cpu 3,2,1"),
    ({"drain": True, "no_mem": True, "per_box": False}, " --drain --no-mem"),
    ({"cpu": range(4)}, " --cpu 0,1,2,3"),
    ({"events": "a -n 1 # b"}, ' -e "a -n 1 # b"'),
])
def test_options_are_spelt_as_in_a_job(options, words):
    assert Session(Recorder()).run("loop", **options).console == "run loop" + words


def test_numpy_makes_sweeps_too():
    import numpy
    results = Session(Recorder()).run("loop", param=numpy.arange(3), size=numpy.int64(9))
    assert results.console == "run loop --param 0,1,2 --size 9"


@pytest.mark.parametrize("value", [1e6, [1, 2.5], True, [], range(0), b"12"])
def test_other_values_are_refused(value):
    with pytest.raises((TypeError, ValueError), match="size"):
        Session(Recorder()).run("loop", size=value)


def test_a_name_is_no_target():
    with pytest.raises(TypeError, match="Port"):
        pmuboot.connect("/dev/ttyS0")


def test_a_session_goes_on_after_errors_and_its_file_is_whole(tmp_path, capsys):
    with pmuboot.connect(pmuboot.Native(), out=tmp_path / "out", echo=True) as host:
        for cause, attempt in {"nosuch": lambda: host.run("nosuch"),
                               "--colour": lambda: host.run("loop", colour=1),
                               "frob": lambda: host.asm("frob rax"),
                               "no instructions": lambda: host.asm("# nothing")}.items():
            with pytest.raises(LineError, match=cause):
                attempt()
        text = host.asm("mov al, '\"'  # it's a quote\n  nop", init=b"\x90", repeats=2).tsc
        code = host.asm(b"\xb0\x22\x90", repeats=2).tsc
        assert text["code_digest"] == code["code_digest"] and "init_digest" in text
        assert len(code.repeats) == 2 and not host.modelled and host.cpu["vendor"]
    assert pmuboot.load(tmp_path / "out").records == host.results.records
    assert len(host.results.select("error")) == 4 and host.results.records.ended
    assert "TSC ticks" in capsys.readouterr().out


def test_a_lost_machine_keeps_its_records():
    with pmuboot.connect(pmuboot.Native()) as host:
        host.run("loop", iterations=10)
        with pytest.raises(LinkError, match="snippet"):
            host.asm("mov eax, 231; syscall")  # exit_group
    assert host.results.tsc["bench"] == "loop"
