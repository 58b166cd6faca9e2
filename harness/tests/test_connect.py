"""`pmuboot connect` on each kind of target.

Where the firmware plays no part, the Linux build stands in for a machine that is serving.
"""

import json
import os
import pty
import select
import shlex
import signal
import socket
import subprocess
import time
import tty
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.tests.limits import TIMEOUT
from pmuboot import ROOT, link, native, targets
from pmuboot.results import Records, runs

PMUBOOT = str(ROOT / "scripts/pmuboot")
QUICK = "run loop -n 100 -r 1"
# kill(getpid(), SIGSTOP)
STOP_ITSELF = "mov eax, 39; syscall; mov edi, eax; mov esi, 19; mov eax, 62; syscall"

BMC = """name "bmc"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 {port}
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
user 2 true "lab" "secret" admin 10 md5
sol "tcp:127.0.0.1:{serial}" 115200
"""
BMC_START = """mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
"""


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def serving(line):
    return running([native.program(), "serve"], stdin=line, stdout=line)


@contextmanager
def cable():
    """The machine's end of a serial cable, and the name of the host's device."""
    machine, host = pty.openpty()
    try:
        tty.setraw(host)
        yield machine, os.ttyname(host)
    finally:
        os.close(machine)
        os.close(host)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def await_results(path, lines):
    def has_them():
        with suppress(FileNotFoundError):  # it comes and goes once, as a test of the path
            return path.read_text().count('"type":"tsc"') == lines

    eventually(has_them)


def state(pid):
    """Linux's letter for it. One that is gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def measured(path):
    """What each line of a results file has run, by its `tsc` record."""
    return [record["iterations"] for record in runs.read(path).records.select("tsc")]


def test_a_job_in_qemu(pmuboot, tmp_path):
    (tmp_path / "three.c").write_text("void three(void) { __asm__(\"nop; nop; nop\"); }\n")
    (tmp_path / "bad.s").write_text("frobnicate")
    (tmp_path / "job.cfg").write_bytes("\r\n".join([
        "# as Notepad saves it",
        "snippet -asm 'inc rax", "inc rbx' -n 10 -e instructions",
        f"snippet {tmp_path}/bad.s",
        "run loop -n 100 -r 1 -e br_inst_retired.all_branches",
        "call three.mod three -n 10 -e instructions",
        "snippet -asm ud2 -e instructions",
        "poweroff", "info"]).encode("utf-16"))
    done = pmuboot("connect", "--qemu", "--cpu", "skylake", "--job", tmp_path / "job.cfg",
                   "--module", tmp_path / "three.c", "--events", ROOT / "docs/example_events.json",
                   "--out", tmp_path / "out")
    run = runs.read(tmp_path / "out")
    assert done.returncode == 1 and "modelled" in done.stderr and run.finished
    assert run.records.one("error")["line"] == 4 and "frobnicate" in done.stderr
    assert run.records.one("load")["events"]
    counts = [record.get("net", record["status"]) for record in run.records.select("count")]
    assert counts == [20, 100, 30, "fault"]
    assert "> info" not in done.stdout


def test_piped_lines_see_a_file_change(tmp_path):
    source = tmp_path / "chain.asm"
    with running([PMUBOOT, "connect", "--native", "--out", tmp_path / "out"],
                 stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for number, text in enumerate(["inc rax", "dec rax"], 1):
            source.write_text(text)
            process.stdin.write(f"snippet {source} -n 10\n".encode())
            process.stdin.flush()
            await_results(tmp_path / "out", number)
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0
    first, second = map(json.dumps, runs.read(tmp_path / "out").records.select("tsc"))
    assert "inc rax" in first and "dec rax" in second


def test_strict_makes_a_fault_the_exit_status(pmuboot):
    statuses = [pmuboot("connect", "--native", "snippet -asm ud2", *strict).returncode
                for strict in ([], ["--strict"])]
    assert statuses == [0, 1]


def test_a_port_waits_for_the_machine_which_then_goes_on_serving(pmuboot, tmp_path):
    with cable() as (machine, device), running(
            [PMUBOOT, "connect", "--port", device, "--out", tmp_path / "1", QUICK]) as first:
        assert select.select([machine], [], [], TIMEOUT)[0]
        os.read(machine, 4096)  # a machine in its firmware drops what it is sent
        os.write(machine, b"\x1b[2JPress F2 for setup\r\n")
        busy = pmuboot("connect", "--port", device, QUICK)
        assert busy.returncode == 2 and "lock" in busy.stderr
        with serving(machine):
            assert first.wait(TIMEOUT) == 0
            assert pmuboot("connect", "--port", device, "--baud", "9600", "--out", tmp_path / "2",
                           "run loop -n 200").returncode == 0
    assert (measured(tmp_path / "1"), measured(tmp_path / "2")) == ([100], [200])


@pytest.fixture
def patient(in_process, monkeypatch):
    """The host command, which waits for a child's own end however long that takes."""
    monkeypatch.setattr(targets, "EXIT_SECONDS", TIMEOUT)
    return in_process


@pytest.fixture
def ipmitool(tmp_path):
    """The command that reaches a machine's serial line through a simulated BMC."""
    with ExitStack() as stack:
        line = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        (tmp_path / "lan.conf").write_text(BMC.format(port=port, serial=line.getsockname()[1]))
        (tmp_path / "start").write_text(BMC_START)
        stack.enter_context(running(["ipmi_sim", "-n", "-c", tmp_path / "lan.conf",
                                     "-f", tmp_path / "start", "-s", tmp_path]))
        line.settimeout(TIMEOUT)
        stack.enter_context(serving(stack.enter_context(line.accept()[0])))
        eventually(lambda: f"0100007F:{port:04X}" in Path("/proc/net/udp").read_text())
        yield f"ipmitool -I lanplus -C 3 -H 127.0.0.1 -p {port} -U lab -E sol activate"


def test_serial_over_lan(patient, ipmitool, monkeypatch, tmp_path):
    monkeypatch.setenv("IPMI_PASSWORD", "secret")
    # After a line's end these would make ipmitool leave, send a break or suspend itself.
    text = "nop /*\n~.\n~B\n~\x1a\n~~\n*/;"
    for name in "first", "again":  # which the BMC refuses unless the first has freed the console
        done = patient("connect", "--exec", ipmitool, "--out", tmp_path / name,
                       f"snippet -asm '{text} 900*|nop|' -n 10", "~.", QUICK)
        assert done.returncode == 1, done.stderr
        records = runs.read(tmp_path / name).records
        assert "'~.'" in records.one("error")["message"]
        assert measured(tmp_path / name) == [10, 100]
        assert json.dumps(text)[1:-1] in json.dumps(records)


def test_a_rack_with_gnu_parallel(tmp_path):
    """The guide's own command, with a cable in place of each BMC."""
    guide = (ROOT / "docs/guide/live.md").read_text().replace("\\\n", "")
    words = shlex.split(next(line for line in guide.splitlines() if line.startswith("parallel ")))
    (tmp_path / "lab.cfg").write_text("list benchmarks")  # --strict passes it on a host with no PMU
    (tmp_path / "bmcs.txt").write_text("node1\ndead\nnode2\n")
    (tmp_path / "pmuboot").symlink_to(PMUBOOT)
    (tmp_path / "ipmitool").write_text(
        f'#!/bin/sh\ncase "$*" in *dead*) echo no route >&2; exit 1;; esac\n'
        f"exec {native.program()} serve\n")
    (tmp_path / "ipmitool").chmod(0o755)
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT,
                          env=dict(os.environ, PATH=f"{tmp_path}:{os.environ['PATH']}",
                                   HOME=str(tmp_path)))
    assert done.returncode == 1 and "dead\tno route" in done.stderr
    assert sorted(path.stem for path in tmp_path.glob("*.jsonl")) == ["node1", "node2"]
    assert all(runs.read(path).records.select("benchmark") for path in tmp_path.glob("*.jsonl"))


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM])
def test_leaving_ends_the_command_and_its_children(tmp_path, stop):
    command = f"(trap '' TERM; exec sleep 600) & echo $! >pid; {native.program()} serve"
    with running([PMUBOOT, "connect", "--exec", command, "--out", "out"], cwd=tmp_path,
                 stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(f"{QUICK}\n".encode())
        process.stdin.flush()
        await_results(tmp_path / "out", 1)
        if stop:
            process.send_signal(stop)
        else:
            process.stdin.close()
        assert process.wait(TIMEOUT) == {None: 0, signal.SIGINT: 130, signal.SIGTERM: -15}[stop]
    eventually(lambda: state(int((tmp_path / "pid").read_text())) == "Z")
    assert measured(tmp_path / "out") == [100]


def test_a_hang_names_the_line_and_keeps_the_records(in_process, monkeypatch, tmp_path):
    def monotonic():
        """Time stands still until the machine does, so a slow one cannot pass for hung."""
        child = pid.read_text().strip()
        return time.monotonic() if child and state(child) == "T" else 0

    (pid := tmp_path / "pid").touch()
    monkeypatch.setattr(link, "time", SimpleNamespace(monotonic=monotonic))
    done = in_process("connect", "--exec", f"echo $$ >{pid}; exec {native.program()} serve",
                      "--timeout", "1", "--out", tmp_path / "out",
                      QUICK, f"snippet -asm '{STOP_ITSELF}'")
    assert done.returncode == 3 and "silent for 1 s, during line 2, 'snippet " in done.stderr
    assert measured(tmp_path / "out") == [100] and not runs.read(tmp_path / "out").finished


@contextmanager
def at_the_prompt(folder):
    """The process, and answer(KEYS, TEXT), which types and waits for TEXT and then a prompt."""
    def answer(keys, wanted, then=b"pmuboot> "):
        os.write(keyboard, keys)
        screen = b""
        while wanted not in screen or then not in screen.partition(wanted)[2]:
            assert select.select([keyboard], [], [], TIMEOUT)[0], screen
            screen += os.read(keyboard, 4096)
        eventually(lambda: state(process.pid) in "SZ")  # Readline sees a signal only as it waits

    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal), running(
            ["setsid", "--ctty", PMUBOOT, "connect", "--native", "--out", folder / "out"],
            stdin=terminal, stdout=terminal, stderr=terminal,
            env=dict(os.environ, XDG_STATE_HOME=str(folder), TERM="vt100")) as process:
        answer(b"", b"Connected")
        yield process, answer


def test_the_prompt(tmp_path):
    (tmp_path / "pmuboot").mkdir()
    (tmp_path / "pmuboot/history").write_text("run loop -n 11\n")
    with at_the_prompt(tmp_path) as (process, answer):
        answer(b"\x10\r", b"TSC")  # Ctrl-P
        answer(b"snippet -asm 'mov rax'\r", b"cannot assemble")
        for _ in range(2):
            answer(b"run loop -n 99", b"-n 99", then=b"")
            answer(b"\x03", b"\n")
        answer(b"snippet -asm 'inc rax' -n 22\r", b"TSC")
        answer(b"\x04", b"the job had", then=b"")
        assert process.wait(TIMEOUT) == 1
    assert measured(tmp_path / "out") == [11, 22]
    assert Records.parse((tmp_path / "out").read_bytes()).ended
    assert "inc rax" in (tmp_path / "pmuboot/history").read_text()


def test_a_second_ctrl_c_leaves_a_running_line(tmp_path):
    with at_the_prompt(tmp_path) as (process, answer):
        answer(f"{QUICK}\r".encode(), b"TSC")
        answer(b"run loop -n 1000000000000\r", b"\n", then=b"")
        (child,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        eventually(lambda: state(child) == "R")
        answer(b"\x03", b"cannot be stopped", then=b"")
        answer(b"\x03", b"results are in", then=b"")
        assert process.wait(TIMEOUT) == 130
    assert state(child) == "Z" and measured(tmp_path / "out") == [100]


def test_out_is_not_a_file_that_a_line_reads(pmuboot, tmp_path):
    (code := tmp_path / "nop.bin").write_bytes(b"\x90")
    assert pmuboot("connect", "--native", "--out", code, f"snippet {code}").returncode == 2
    assert code.read_bytes() == b"\x90"


@pytest.mark.parametrize("arguments, status, message", [
    (["info"], 2, "one of the arguments --port --exec --qemu --native is required"),
    (["--native", "--smp", "2", "info"], 2, "are for --qemu"),
    (["--port", "no-such-device", "info"], 2, "No such file"),
    (["--exec", "echo refused >&2; exit 7", "info"], 3, "status 7\nrefused"),
    (["--exec", "cat", "--wait", "1", "info"], 3, "no answer in 1 s"),
])
def test_failures_name_their_cause(patient, arguments, status, message):
    done = patient("connect", *arguments)
    assert done.returncode == status and message in done.stderr
