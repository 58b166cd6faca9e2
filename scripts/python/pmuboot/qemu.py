"""Boots pmuboot from a fresh USB image under QEMU and OVMF, and gathers what it wrote.

The guest cannot tell QEMU that it has failed, so we watch its console for the firmware's crash
messages, and enforce a timeout. However a boot ends, its results so far are kept.
"""

import os
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

from pmuboot import Error, serial_log, signals_held, stick
from pmuboot.console import Console
from pmuboot.machine import Machine
from pmuboot.results import Records
from pmuboot.text import decode

DEFAULT_TIMEOUT = 300.0

# After any of these OVMF waits for ever, so there is no point in waiting for the timeout.
FIRMWARE_FAILURE = re.compile(
    r"!!!! X64 Exception Type(?s:.*?)FXSAVE_STATE.*\n.*\n|BdsDxe: failed to start .*\n"
    r"|BdsDxe: failed to load .*: Access Denied.*\n|BdsDxe: No bootable option.*\n")
MODEL_REFUSED = re.compile(r"Could not load plugin|-plugin.*invalid option|CPU structures differ")
NOT_RESTORED = "pmumodel: not restored:"

# Pairs of text to wait for on the console and keys to type then.
Dialogue = Sequence[tuple[str, str]]

POWER_OFF_AT_PROMPT = ("\npmuboot> ", "poweroff\r")


@dataclass(frozen=True)
class Boot:
    """What one boot left behind."""

    console: str  # as plain text
    stderr: str  # QEMU's and the model's
    results: bytes  # the results files that it wrote, in order
    serial: bytes = b""  # as it came

    @cached_property
    def data(self) -> bytes:
        """The results files or, if nothing was saved, the records in the serial log."""
        return self.results or b"".join(run.data for run in serial_log.decode(self.serial).runs)

    @cached_property
    def records(self) -> Records:
        return Records.parse(self.data)

    @property
    def log(self) -> str:
        """The console and stderr under headings, to go with the report of a failure."""
        parts = {"serial console": self.console, "QEMU's stderr": self.stderr}
        return "".join(f"\n--- {name} ---\n{text.rstrip()}" for name, text in parts.items() if text)


# Is handed the boot however that ends, even by a signal or a closed pipe.
Keeper = Callable[[Boot], None]


class BootError(Error):
    """The boot did not run to its end. Holds what it had produced by then."""

    def __init__(self, reason: str, boot: Boot) -> None:
        super().__init__(reason, boot)
        self.reason = reason
        self.boot = boot

    def __str__(self) -> str:
        return self.reason + self.boot.log


class ModelError(BootError):
    """QEMU would not load the PMU model."""


def run(job: stick.Job | None, machine: Machine = Machine(), *,
        files: stick.Files | None = None, dialogue: Dialogue = (),
        timeout: float = DEFAULT_TIMEOUT, echo: TextIO | None = None,
        keep: Keeper | None = None) -> Boot:
    """Boot with the job's lines and then `poweroff`, or with no job file if job is None.

    The console goes to echo as it arrives. Raises BootError if the machine hangs or crashes,
    or if the model finds a register that is not as the firmware left it.
    """
    if isinstance(job, Path):
        # Typed, not appended: the file may be in any encoding, or refused as a whole.
        dialogue = [*dialogue, POWER_OFF_AT_PROMPT]
    elif job is not None:
        job = [*job, "poweroff"]
    contents = stick.bootable(job, files or {})
    console = Console(echo)

    with tempfile.TemporaryDirectory(prefix="pmuboot-") as scratch:
        image, stderr = Path(scratch, "stick.img"), Path(scratch, "stderr")
        command = machine.command(image)
        stick.create(image, contents)
        before = stick.read_folder(image, "results")
        stderr.touch()
        try:
            failure = execute(command, stderr, console, dialogue, timeout)
        finally:
            boot = gather(image, before, console, stderr, keep)
    return checked(boot, failure, must_end=not machine.read_only)


def gather(image: Path, before: Container[str], console: Console, stderr: Path,
           keep: Keeper | None) -> Boot:
    """What a boot has left, once QEMU is gone. The results files named in before are not its."""
    with signals_held():
        # The suffix keeps out the junk that a folder can hold if QEMU was killed as it was made.
        after = stick.read_folder(image, "results", ".jsonl")
        results = b"".join(after[name] for name in sorted(after) if name not in before)
        boot = Boot(console.text, decode(stderr.read_bytes()), results, bytes(console.raw))
        if keep:
            keep(boot)
    return boot


def checked(boot: Boot, failure: str | None, must_end: bool) -> Boot:
    """Return boot, or raise BootError for the failure or for one that only its output shows."""
    if failure:
        if MODEL_REFUSED.search(boot.stderr):
            raise ModelError("QEMU could not load the PMU model", boot)
        raise BootError(failure, boot)
    # To QEMU a triple fault is a reset like any other, and it exits with success.
    if must_end and not _has_end(boot):
        raise BootError("the machine stopped before the job's end record", boot)
    if NOT_RESTORED in boot.stderr:
        raise BootError("registers were not left as the firmware had them", boot)
    return boot


def _has_end(boot: Boot) -> bool:
    try:
        return boot.records.ended
    except Error as error:
        raise BootError(str(error), boot) from None


def execute(command: list[str], stderr: Path, console: Console, dialogue: Dialogue,
            timeout: float) -> str | None:
    """Run QEMU to its end, and return what went wrong, if anything did."""
    # Should we be killed, nobody would be left to enforce the timeout.
    tied = ["setpriv", "--pdeathsig", "KILL", *command]
    with stderr.open("wb") as log, subprocess.Popen(
            tied, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0) as qemu:
        try:
            return _watch(qemu, console, list(dialogue), timeout)
        finally:
            qemu.kill()
            qemu.wait()


def _watch(qemu: "subprocess.Popen[bytes]", console: Console, pending: list[tuple[str, str]],
           timeout: float) -> str | None:
    assert qemu.stdin and qemu.stdout
    deadline = time.monotonic() + timeout
    answered = len(console.text)

    while (left := deadline - time.monotonic()) > 0:
        if not select.select([qemu.stdout], [], [], left)[0]:
            break
        data = os.read(qemu.stdout.fileno(), 65536)
        if not data:
            return f"QEMU failed with status {qemu.returncode}" if qemu.wait() else None
        console.feed(data)
        text = console.text
        if FIRMWARE_FAILURE.search(text[-4096:]):
            return "the firmware reported a failure"
        # If we were held up, one read may bring the text of several steps.
        while pending and (start := text.find(pending[0][0], answered)) >= 0:
            awaited, keys = pending.pop(0)
            answered = start + len(awaited)
            qemu.stdin.write(keys.encode())
        time.sleep(0.005)  # the UART sends byte by byte; let a few gather
    return f"timed out after {timeout:g} s"
