"""The protocol between pmuboot.link and `serve`, on lines that are sound and on lines that are not.

Most tests use the Linux build, which has the image's end of the protocol. One boot covers what the
firmware adds.
"""

import random
import re
import struct
import time

import pytest

from harness.tests.limits import TIMEOUT
from pmuboot import Error, link, targets
from pmuboot.link import Link, LinkError
from pmuboot.machine import Machine
from pmuboot.results import Records

FIRMWARE_TEXT = b"\x1b[2J\x1b[01;01HBdsDxe: a fan has failed\r\n"
QUICK = "-e instructions -r 1"


class Tap:
    """Passes each whole frame through a function, in both directions, and keeps the traffic.

    Closing it leaves the machine serving, as closing a serial port does.
    """

    def __init__(self, stream, change=lambda frame: frame):
        self.stream, self.change = stream, change
        self.traffic = self.partial = b""

    def read(self, timeout):
        *lines, self.partial = (self.partial + self.stream.read(timeout)).split(b"\n")
        self.traffic += b"".join(line + b"\n" for line in lines)
        return b"".join(self.change(line + b"\n") for line in lines)

    def write(self, data):
        self.traffic += data
        self.stream.write(self.change(data))

    def close(self):
        pass


class Damage:
    """Spoils a share of the frames in the ways that lines do."""

    def __init__(self, share):
        self.share, self.count, self.random = share, 0, random.Random(1)

    def __call__(self, frame):
        if self.random.random() >= self.share:
            return frame
        self.count += 1
        at = self.random.randrange(len(frame))
        head, tail = frame[:at], frame[at:]
        return self.random.choice([b"", head, head + tail[1:], head + FIRMWARE_TEXT + tail,
                                   head + self.random.randbytes(1) + tail[1:], frame + frame])


class Hangup(Exception):
    pass


def hang_up_at(pattern):
    def change(frame):
        if re.match(pattern, frame):
            raise Hangup
        return frame

    return change


def code(number, padding=0):
    """mov eax, NUMBER, and then so many NOPs."""
    return struct.pack("<BI", 0xb8, number) + b"\x90" * padding


def kinds(records):
    return [record["type"] for record in records]


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.setattr(link, "FIRST_RETRY", 0.02)
    stream = targets.Native().open()
    yield stream
    stream.close()


def connect(stream, **options):
    return Link(stream, silence=TIMEOUT, **options)


@pytest.mark.parametrize("share, lines", [(0.01, 200), (0.15, 15)])
def test_on_a_bad_line_each_request_runs_once_and_each_record_arrives(machine, share, lines):
    damage, saved = Damage(share), []
    with connect(Tap(machine, damage), save=saved.append) as host:
        for number in range(1, lines + 1):
            reply = host.run(f"snippet a.bin -n {number} --unroll 1 {QUICK}",
                             {"a.bin": code(number, number % 7 * 100)})
            assert reply.console.count("snippet a.bin") == 1
    records = Records.parse(b"".join(saved))
    assert damage.count > 15
    assert kinds(records) == ["run", "cpu", *["count", "tsc"] * lines, "end"]
    assert [(tsc["iterations"], tsc["code_bytes"]) for tsc in records.select("tsc")] == [
        (number, 5 + number % 7 * 100) for number in range(1, lines + 1)]


def test_any_text_crosses_as_printable_ascii_without_a_tilde(machine):
    tap = Tap(machine)
    name = "~.%41^AAA@pm|#ph|\u00e9" + "x" * 70 + "ab" * 40
    with connect(tap) as host:
        reply = host.run(f"run '{name}'", {"all.bin": bytes(range(256))}, number=7)
    assert re.fullmatch(rb"[ -}\n]+", tap.traffic)
    assert name in reply.records.one("error", line=7)["message"]
    assert "|??x" in reply.console


def test_frames_may_be_wrapped_and_padded(machine):
    def wrap(frame):
        return re.sub(rb"(.{30})", rb"\1\r\n\0", frame) if frame.startswith(link.MARK) else frame

    with connect(Tap(machine, wrap)) as host:
        assert kinds(host.run(f"run loop {QUICK}").records) == ["count", "tsc"]


def test_a_file_is_sent_once_for_all_hosts_and_again_after_eviction(machine):
    line, files = f"snippet big.bin -n 1 --unroll 1 {QUICK}", {"big.bin": code(1, 9000)}

    def cost(host):
        before = host.sent
        assert host.run(line, files).records.one("tsc")["code_bytes"] == 9005
        return host.sent - before

    with connect(Tap(machine)) as host:
        assert cost(host) > 9000 and cost(host) < 1000
    with connect(Tap(machine)) as host:
        assert cost(host) < 1000
        for start in 0, 256:
            host.run("", {f"{i}": code(i) for i in range(start, start + 256)})
        assert cost(host) > 9000


def test_a_line_sees_only_its_own_files(machine):
    with connect(machine) as host:
        for padding in 1, 2, 1:
            reply = host.run(rf"snippet .\CODE\a.bin {QUICK}", {"code/A.BIN": code(0, padding)})
            assert reply.records.one("tsc")["code_bytes"] == 5 + padding
        assert "cannot read" in host.run("snippet code/a.bin").records.one("error")["message"]


@pytest.mark.parametrize("line, files, message", [
    ("a\nb", {}, "one line"), ("a", {"b": bytes(link.CACHE_BYTES + 1)}, "16 MiB"),
    ("a", {f"{i}": b"" for i in range(257)}, "256 files"), ("a", {"b" * 256: b""}, "255 bytes")])
def test_a_request_past_a_limit_is_refused_and_the_connection_lasts(machine, line, files, message):
    with connect(machine) as host:
        with pytest.raises(Error, match=message):
            host.run(line, files)
        assert "loop" in host.run("list loop").console


def test_a_new_host_gets_a_whole_file_with_what_the_last_one_missed(machine):
    tap, saved = Tap(machine), []
    with pytest.raises(Hangup), connect(tap) as host:
        host.run(f"run loop -n 1 {QUICK}")
        tap.change = hang_up_at(rb"@pm\|t")
        host.run(f"run loop -n 2 {QUICK}")
    with connect(Tap(machine), save=saved.append) as host:
        assert host.missed.records.one("tsc")["iterations"] == 2
        assert host.missed.console.startswith("loop: 2 iterations")
        host.run(f"run loop -n 3 {QUICK}")
    assert kinds(Records.parse(b"".join(saved))) == ["run", "cpu", *["count", "tsc"] * 2, "end"]
    with connect(Tap(machine)) as host:
        assert host.missed == link.Reply()


def test_a_request_that_was_left_half_sent_never_runs(machine):
    tap = Tap(machine, hang_up_at(rb"#ph\|p,.*,120\|"))
    with pytest.raises(Hangup), connect(tap) as host:
        host.run("snippet a.bin", {"a.bin": code(1, 400)})
    with connect(Tap(machine)) as host:
        assert not host.missed.records
        assert host.run(f"snippet b.bin {QUICK}", {"b.bin": code(2, 400)}).records.one(
            "tsc")["file"] == "b.bin"


def test_a_hang_names_the_line_and_keeps_the_records_behind_a_gap(machine):
    tap, saved, frames = Tap(machine), [], []

    def lose_the_first_record_and_hang(frame):
        frames.append(frame[:5])
        records = frames.count(b"@pm|r")
        if records > 2:
            host.silence = 0  # no sooner, or a slow machine would pass for a hung one
            return b""
        return b"" if frame[:5] == b"@pm|r" and records == 1 else frame

    with connect(tap, save=saved.append) as host:
        host.run(f"run loop {QUICK}")
        tap.change = lose_the_first_record_and_hang
        with pytest.raises(LinkError, match="hung.* line 2, 'run loop -r 1'.* lost") as caught:
            host.run("run loop -r 1", number=2)
    assert caught.value.reply.records.one("count")["event"] == "cycles"
    assert kinds(Records.parse(b"".join(saved))) == ["run", "cpu", "count", "tsc", "count"]


def test_after_a_reboot_the_line_is_not_run(machine):
    tap, rebooted = Tap(machine), targets.Native().open()
    try:
        with connect(tap) as host, pytest.raises(LinkError, match="rebooted during 'run loop'"):
            tap.stream = rebooted
            host.run("run loop")
        with connect(Tap(rebooted)) as host:
            assert not host.missed.records
    finally:
        rebooted.close()


class Prompt:
    """A machine at its prompt, which echoes what it is sent."""

    unread = b"pmuboot> "

    def read(self, _timeout):
        data, self.unread = self.unread, b""
        return data

    def write(self, data):
        self.unread += data


def test_a_machine_that_does_not_serve_is_quoted():
    with pytest.raises(LinkError, match="job have `serve`(?s:.*)pmuboot> #ph"):
        Link(Prompt()).open(wait=0.1)


def wait_for(stream, text, already=b"", press=b""):
    """Presses a key whenever the line is quiet."""
    deadline = time.monotonic() + TIMEOUT
    while text not in already:
        assert time.monotonic() < deadline
        already += (data := stream.read(1))
        if not data:
            stream.write(press)


def test_a_booted_machine():
    """Files reach `load` and other CPUs, and `prompt`, Esc and `poweroff` each end the serving."""
    stream = targets.Qemu(Machine(smp=2), {"stick.bin": code(0)}).open()
    events = b'[{"EventName": "mine", "EventCode": "0xc0"}]'
    tap, saved = Tap(stream, Damage(0.01)), []
    try:
        host = connect(tap, save=saved.append)
        host.open(TIMEOUT)
        assert host.opening.modelled and kinds(host.opening) == ["run", "cpu"]
        assert host.run("load ev", {"ev/core.json": events}).records.one("load")["events"] == 1
        for name in "sent.bin", "stick.bin":
            reply = host.run(f"snippet {name} -e mine -n 1000 --cpu 1", {"sent.bin": code(1)})
            assert reply.records.one("count", cpu=1)["net"] == 1000
        assert "serving already" in host.run("serve").records.one("error")["message"]

        tap.change = bytes  # half a frame that came late would stay typed at the prompt
        assert kinds(host.run("prompt").records) == ["end"] and host.ended
        assert kinds(Records.parse(b"".join(saved))).count("end") == 1
        wait_for(stream, b"pmuboot> ", already=tap.partial)
        stream.write(b"serve\r")
        wait_for(stream, link.MARK)
        wait_for(stream, b"pmuboot> ", press=b"\x1b")
        stream.write(b"\x15\x15serve\r")  # Ctrl-U, and one more that an Esc may swallow
        wait_for(stream, link.MARK)
        with connect(Tap(stream)) as host:
            # This host's `mine` is defined by the first host's file, so its results must say so.
            assert kinds(host.run(f"run loop -n 9 {QUICK}").records) == ["load", "count", "tsc"]
            assert kinds(host.run("poweroff").records) == ["end"]
            with pytest.raises(LinkError, match="stopped serving"):
                host.run("info")
        with pytest.raises(EOFError, match="status 0"):
            while stream.read(TIMEOUT):
                pass
    finally:
        stream.close()
