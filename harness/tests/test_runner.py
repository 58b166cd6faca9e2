"""The runner and the test machinery: a failure must never pass for a success."""

import io
import struct

import pytest

from harness.tests import cmocka
from harness.tests.limits import TIMEOUT
from harness.tests.once import once
from pmuboot import BUILD, Error, qemu, stick
from pmuboot.console import Console
from pmuboot.results import Records

UD2 = b"\x0f\x0b"
# push 0; push 0; lidt (%rsp); ud2
TRIPLE_FAULT = b"\x6a\x00\x6a\x00\x0f\x01\x1c\x24" + UD2


def application_that_runs(code):
    """The built file with code at its entry point. Its file offsets equal its addresses."""
    image = bytearray((BUILD / "pmuboot.efi").read_bytes())
    (header,) = struct.unpack_from("<I", image, 0x3C)
    (entry,) = struct.unpack_from("<I", image, header + 40)
    image[entry:entry + len(code)] = code
    return bytes(image)


@pytest.mark.parametrize("code, message", [
    (UD2, "(?s)firmware reported a failure.*serial console.*Invalid Opcode"),
    (TRIPLE_FAULT, "stopped before the job's end record"),
], ids=["exception", "reset"])
def test_crash_is_an_error(boot, code, message):
    with pytest.raises(qemu.BootError, match=message):
        boot("info", machine="plain", files={stick.APPLICATION: application_that_runs(code)})


def test_hang_is_an_error(boot):
    with pytest.raises(qemu.BootError, match="timed out after 0.3 s"):
        boot("info", machine="plain", qemu_args=["-S"], timeout=0.3)


def test_refusal_by_qemu_is_shown(boot):
    with pytest.raises(qemu.BootError, match="(?s)status 1.*no-such-cpu"):
        boot("info", machine="plain", cpu="no-such-cpu")


def test_read_only_stick_stays_unwritten(boot):
    result = boot("run loop -n 10", "nosuch", machine="plain", read_only=True)
    assert result.results == b"" and "pmuboot" in result.console


def test_a_dialogue_misses_no_step_whose_text_came_with_the_last_ones(tmp_path):
    guest = ["sh", "-c", "echo one two; read first; read second; echo $first $second"]
    console, dialogue = Console(), [("one", "a\n"), ("two", "b\n")]
    assert qemu.execute(guest, tmp_path / "stderr", console, dialogue, TIMEOUT) is None
    assert console.text == "one two\na b\n"


def test_console_is_clean_however_the_bytes_arrive():
    serial = b"\x1b[2J\x1b[=3hBdsDxe: loading Boot0001\r\none \x1b[1mtwo\r\n\r\n> "
    for size in range(1, len(serial) + 1):
        echo = io.StringIO()
        console = Console(echo)
        for start in range(0, len(serial), size):
            console.feed(serial[start:start + size])
        assert (echo.getvalue(), console.text) == ("one two\n\n", "one two\n\n> ")


def test_records_are_selected_by_fields():
    records = Records.parse(b'{"type":"a","x":1}\n{"type":"a"}\n{"type":"b","x":1}\n')
    assert records.select("a") == records[:2]
    assert records.one("a", x=1) is records[0] and records.one("a", x=None) is records[1]
    for kind in ("a", "c"):
        with pytest.raises(LookupError):
            records.one(kind)


@pytest.mark.parametrize("line", [b'{"type":', b"[]", b"{}", b'{"type":"\xff"}'])
def test_damaged_record_is_an_error(line):
    with pytest.raises(Error, match="line 2"):
        Records.parse(b'{"type":"run"}\n' + line)


def test_once_remembers_values_and_exceptions():
    assert [once("value", lambda: n) for n in (1, 2)] == [1, 1]
    for compute in (lambda: 1 / 0, lambda: 1):
        with pytest.raises(ZeroDivisionError):
            once("exception", compute)


PASS = "[ RUN      ] a\n[       OK ] a\n"


@pytest.mark.parametrize("output, status, expected", [
    (PASS + "[ RUN      ] b\n[  SKIPPED ] b\n", 0, "a:passed b:skipped"),
    ("[ RUN      ] b\n[  ERROR   ] --- 1 != 2\n[  FAILED  ] b\n" + PASS, 1, "b:failed a:passed"),
    (PASS + "[ RUN      ] b\nERROR: AddressSanitizer\n", 1, "a:passed b:failed"),
    (PASS + "ERROR: LeakSanitizer\n", 1, "a:passed exit:failed"),
    ("", 0, "exit:failed"),
], ids=["skip", "assertion", "crash", "leak", "silence"])
def test_cmocka_output_is_split_into_cases(output, status, expected):
    assert [f"{c.name}:{c.outcome}" for c in cmocka.parse(output, status)] == expected.split()
