"""The machines that the host can connect to, each as a stream of bytes both ways.

A target says where a serial line is, and open() gives the line. What travels on it is link.py's
business. Three of the four targets are a child process whose standard streams are the line. Such a
child gets a session of its own, so that Ctrl-C at the prompt does not reach it, and so that
whatever it starts can be ended with it.
"""

import os
import re
import select
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pmuboot import Error, native, qemu, signals_held, stick
from pmuboot.console import plain_text
from pmuboot.machine import Machine
from pmuboot.text import decode

DEFAULT_BAUD = 115200
WRITE_SECONDS = 30  # a line that takes no byte for this long is dead
EXIT_SECONDS = 1  # for a child to end at the end of its input, and again after SIGTERM
TAIL_BYTES = 4096  # enough for the firmware's dump of an exception

# QEMU's UART takes a byte only once the guest has read the last, at two thread switches each. The
# multiplexer reads ahead. Its escape character is set to a value that no byte has.
BUFFERED_SERIAL = ("-chardev", "stdio,id=line,mux=on", "-serial", "chardev:line", "-echr", "256")

# An error between the banner and the line that names the platform: no job will run.
START_FAILURE = re.compile(r"pmuboot \d\S*\n(?:(?!Platform: ).*\n)*?error: .*\n")


class Stream:
    """An open serial line, as link.Stream describes it. Closing it undoes all of opened."""

    def __init__(self, name: str, incoming: int, outgoing: int, opened: ExitStack) -> None:
        self._why_closed = ""  # once the other end has gone
        self._name = name
        self._incoming, self._outgoing = incoming, outgoing
        self._opened = opened
        os.set_blocking(outgoing, False)

    def read(self, timeout: float) -> bytes:
        if self._why_closed:
            raise EOFError(self._why_closed)
        if not select.select([self._incoming], [], [], timeout)[0]:
            return b""
        with suppress(OSError):  # an adapter that was unplugged
            if data := os.read(self._incoming, 1 << 16):
                return data
        raise self._closed(self._describe_end())

    def write(self, data: bytes) -> None:
        while data:
            if not select.select([], [self._outgoing], [], WRITE_SECONDS)[1]:
                raise self._closed(f"{self._name} has taken no input for {WRITE_SECONDS} s")
            try:
                data = data[os.write(self._outgoing, data):]
            except BlockingIOError:
                pass
            except OSError:
                return  # the other end is gone, as read() will say after its last output

    def close(self) -> None:
        with signals_held():
            self._opened.close()

    @property
    def stderr(self) -> str:
        """What the program behind the line has written there, if there is one."""
        return ""

    def _closed(self, why: str) -> EOFError:
        self._why_closed = why
        return EOFError(why)

    def _describe_end(self) -> str:
        return f"{self._name} was closed"


class ChildStream(Stream):
    """The standard input and output of a program."""

    _ends_with_its_input = True

    def __init__(self, name: str, command: Sequence[str], opened: ExitStack | None = None) -> None:
        opened = opened or ExitStack()
        self._log = opened.enter_context(tempfile.TemporaryFile("a+b"))
        self._last_stderr = ""
        # Should we be killed, the child must not keep the machine's line.
        self._child = subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", *command], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=self._log, start_new_session=True)
        opened.callback(self._end)
        assert self._child.stdin and self._child.stdout
        super().__init__(name, self._child.stdout.fileno(), self._child.stdin.fileno(),
                         opened.pop_all())

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def stderr(self) -> str:
        if self._log.closed:
            return self._last_stderr
        self._log.seek(0)
        return decode(self._log.read())

    def _describe_end(self) -> str:
        if not self._wait(EXIT_SECONDS):
            return f"{self._name} closed its output"
        status = self._child.returncode
        return f"{self._name} ended " + (f"by signal {-status}" if status < 0
                                         else f"with status {status}")

    def _wait(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self._child.returncode is not None

    def _end(self) -> None:
        """The end of input comes first, since only then does ipmitool free the BMC's console."""
        assert self._child.stdin and self._child.stdout
        self._child.stdin.close()
        if self._ends_with_its_input:
            self._wait(EXIT_SECONDS)
        for number in signal.SIGTERM, signal.SIGKILL:
            # A group that is left may hold only what we may not signal, as under sudo.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, number)
            self._wait(EXIT_SECONDS)
        self._child.stdout.close()
        self._last_stderr = self.stderr


class QemuStream(ChildStream):
    """Also ends when OVMF or pmuboot cannot start, after which either would wait for ever."""

    _ends_with_its_input = False
    _tail = b""

    def read(self, timeout: float) -> bytes:
        data = super().read(timeout)
        self._tail = (self._tail + data)[-TAIL_BYTES:]
        # The UART delivers a few bytes at a time, so the search waits for a pause.
        if data:
            return data
        if failure := qemu.FIRMWARE_FAILURE.search(plain_text(self._tail)):
            raise self._closed(f"the firmware reported a failure: {failure[0].splitlines()[0]}")
        if START_FAILURE.search(plain_text(self._tail)):
            raise self._closed("pmuboot could not start")
        return data


@dataclass(frozen=True)
class Port:
    """A serial device, at 8N1 with no flow control."""

    device: str | Path
    baud: int = DEFAULT_BAUD

    def open(self) -> Stream:
        try:  # here, so that the other targets do not need it
            import serial
        except ImportError:
            raise Error("pySerial not found; install the package python3-serial") from None
        opened = ExitStack()
        try:
            # Two hosts on one port would each get a part of the bytes.
            port = opened.enter_context(serial.Serial(str(self.device), self.baud, exclusive=True))
        except (serial.SerialException, ValueError, OverflowError) as error:
            cause = getattr(error, "strerror", None) or error
            raise Error(f"cannot use the serial port {self.device}: {cause}") from None
        return Stream(f"the port {self.device}", port.fileno(), port.fileno(), opened)


@dataclass(frozen=True)
class Exec:
    """A shell command whose standard input and output are the serial line."""

    command: str

    def open(self) -> ChildStream:
        # Messages leave the command's text out, since it may hold a BMC's password.
        return ChildStream("the command", ["sh", "-c", self.command])


@dataclass(frozen=True)
class Qemu:
    """A virtual machine that boots for this connection and ends with it."""

    machine: Machine = Machine()
    files: stick.Files = field(default_factory=dict)  # for its stick

    def open(self) -> ChildStream:
        with ExitStack() as opened:
            scratch = opened.enter_context(tempfile.TemporaryDirectory(prefix="pmuboot-"))
            image = Path(scratch, "stick.img")
            command = self.machine.command(image, BUFFERED_SERIAL)
            # Should `serve` fail, QEMU ends, and the host need not wait for an answer.
            stick.create(image, stick.bootable(["serve", "poweroff"], self.files))
            stream = QemuStream("QEMU", command, opened)
        return stream


@dataclass(frozen=True)
class Native:
    """This host under Linux, on the CPU of that number or else on any one."""

    cpu: int | None = None

    def open(self) -> ChildStream:
        pinned = [] if self.cpu is None else ["-c", str(self.cpu)]
        return ChildStream("the Linux build", [str(native.program()), *pinned, "serve"])


Target = Port | Exec | Qemu | Native
