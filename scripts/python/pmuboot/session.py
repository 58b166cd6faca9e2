"""Measuring from Python: each call becomes a line of a job, and its records come back as objects.

A Session adds nothing that a line cannot say. It spells the options, sends the code that the line
needs, and turns an `error` record into an exception. docs/reference/python.md is its manual.
"""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, SupportsIndex, get_args

from pmuboot import jobs, modules
from pmuboot.connection import WAIT_SECONDS, Connection, LineError
from pmuboot.link import Reply
from pmuboot.results.objects import Result, Results
from pmuboot.targets import Target

# An option's value. Several numbers make a sweep, as does a text such as "4K..1M*2".
Value = SupportsIndex | str | Iterable[SupportsIndex | str] | None
Events = str | Iterable[str] | None
Code = str | bytes  # assembly text or machine code

SHORT_OPTIONS = {"events": "-e", "iterations": "-n", "repeats": "-r"}

# The options without a value, which take True or False.
FLAGS = {"brief", "drain", "hide_zeros", "no_mem", "per_box", "range"}


class Session:
    """A machine that is waiting for lines. Close it, or use it in a `with` statement."""

    def __init__(self, connection: Connection, opened: ExitStack | None = None) -> None:
        """Closing the session closes the connection, and then all that is in opened."""
        self.connection = connection
        self._opened = opened or ExitStack()
        self._opened.callback(connection.close)
        self._modules: dict[tuple[str, ...], str] = {}  # their names, by source text and flags

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    @property
    def modelled(self) -> bool:
        """Whether the counts come from the PMU model."""
        return self.connection.link.opening.modelled

    @property
    def cpu(self) -> Result:
        """The boot CPU's `cpu` record."""
        return Result(self.connection.link.opening.first("cpu"), self.modelled)

    @property
    def results(self) -> Results:
        """All records so far, which outlast the connection."""
        return Results(self.connection.records, self.modelled)

    def execute(self, line: str) -> Results:
        """Run any line of a job. Raises LineError if it fails, and the session can go on."""
        return self._answer(self.connection.run(line))

    def run(self, bench: str, events: Events = None, **options: Value) -> Results:
        """Count events in a built-in benchmark."""
        return self._measure(["run", bench], events, options)

    def asm(self, code: Code, events: Events = None, *, init: Code = "", late_init: Code = "",
            one_time_init: Code = "", **options: Value) -> Results:
        """Count events in a snippet."""
        words = ["snippet", *self._snippet_part("", code)]
        for suffix, part in (("_init", init), ("_late_init", late_init),
                             ("_one_time_init", one_time_init)):
            words += self._snippet_part(suffix, part) if part else []
        return self._measure(words, events, options)

    def c(self, source: str, function: str, events: Events = None, *,
          cflags: str | Sequence[str] = (), **options: Value) -> Results:
        """Count events in a function of C text. The same text is compiled only once."""
        flags = shlex.split(cflags) if isinstance(cflags, str) else cflags
        key = (source, *flags)
        if key not in self._modules:
            self._modules[key] = self._send(modules.from_text(source, flags), modules.SUFFIX)
        return self._measure(["call", self._modules[key], function], events, options)

    def module(self, file: str | os.PathLike[str], cflags: str | Sequence[str] = ()) -> str:
        """Make a module of a .c or .o file now, and give the name by which lines can call it."""
        flags = shlex.split(cflags) if isinstance(cflags, str) else cflags
        return self._send(modules.build(Path(file), flags), modules.SUFFIX)

    def load_events(self, path: str | os.PathLike[str]) -> Results:
        """Use the events of a vendor's file, folder or tree on the host."""
        return self._answer(self.connection.load_events(Path(path)))

    def trace(self, *code: str, events: Events = None, **options: Value) -> Results:
        """Read events at intervals. `code` is a benchmark, or "call", a module and a function."""
        return self._measure(["trace", *code], events, options)

    def timeline(self, *code: str, events: Events = None, **options: Value) -> Results:
        """Count events cycle by cycle. `code` is as for trace(), or "snippet", "-asm" and text."""
        return self._measure(["timeline", *code], events, options)

    def _answer(self, reply: Reply) -> Results:
        if errors := reply.records.select("error"):
            raise LineError("; ".join(error["message"] for error in errors))
        return Results(reply.records, self.modelled, reply.console)

    def _snippet_part(self, suffix: str, code: Code) -> list[str]:
        if isinstance(code, str):
            return [f"-asm{suffix}", code]
        return [f"-code{suffix}", self._send(code, ".bin")]

    def _send(self, content: bytes, suffix: str) -> str:
        """Under a name that only this content has, so that the records tell two texts apart."""
        name = hashlib.sha256(content).hexdigest()[:12] + suffix
        self.connection.files.add(name, content)
        return name

    def _measure(self, words: list[str], events: Events, options: dict[str, Value]) -> Results:
        words = [*words, *_option_words({"events": events, **options})]
        return self.execute(" ".join(map(jobs.quoted, words)))


def _option_words(options: dict[str, Value]) -> Iterator[str]:
    for name, value in options.items():
        option = SHORT_OPTIONS.get(name, "--" + name.removesuffix("_").replace("_", "-"))
        if name in FLAGS and isinstance(value, bool):
            yield from [option] if value else []
        elif value is not None:
            yield from (option, _spell(name, value))


def _spell(name: str, value: Value) -> str:
    if isinstance(value, str):
        return value
    # As a list, a long range might not fit in a line. --cpu takes only lists.
    if isinstance(value, range) and len(value) > 2 and value.step > 0 and name != "cpu":
        return f"{value[0]}..{value[-1]}+{value.step}"
    # Before SupportsIndex, which NumPy's arrays claim too.
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        if not (items := [_spell(name, item) for item in value]):
            raise ValueError(f"{name} is empty")
        return ",".join(items)
    if isinstance(value, SupportsIndex) and not isinstance(value, bool):
        return str(value.__index__())
    raise TypeError(f"{name} takes whole numbers or text, not {value!r}")


def connect(target: Target, *, out: str | os.PathLike[str] | None = None, echo: bool = False,
            wait: float = WAIT_SECONDS, timeout: float | None = None) -> Session:
    """Wait until the target serves, for up to `wait` seconds.

    `out` is a results file to replace, which gets each record as it arrives. `echo` prints the
    machine's console. `timeout` is the seconds that one measurement may keep the machine silent.
    """
    if not isinstance(target, get_args(Target)):
        raise TypeError(f"a target is Port(...), Exec(...), Qemu() or Native(), not {target!r}")
    with ExitStack() as opened:
        save = partial(_write, opened.enter_context(open(out, "wb"))) if out else None
        console = partial(print, end="", flush=True) if echo else None
        connection = Connection(target, console=console, save=save, wait=wait, timeout=timeout)
        session = Session(connection, opened.pop_all())
    return session


def _write(file: BinaryIO, record: bytes) -> None:
    file.write(record)
    file.flush()
