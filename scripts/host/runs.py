"""A results file as one run whose numbers can be relied on, for `compare` and `export`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from harness import Error
from harness.results import Record, Records, format_fault, scan
from scripts.host import printable

# What a measurement was asked to do. Two results are of the same thing if these agree.
SETTINGS = ("demo", "bench", "cpu", "iterations", "size", "param", "ring", "prefetch", "warm_ups",
            "role", "partner", "file", "init", "late_init", "one_time_init", "unroll", "alignment")

_TEXT_FIELDS = {
    "run": ("platform",), "count": ("event", "status"), "tsc": ("status",),
    "metric": ("metric", "status"), "check": ("what", "status"), "verdict": ("event", "verdict"),
    "error": ("message",),
}


@dataclass(frozen=True)
class Run:
    """One boot's records. The first is `run`."""

    path: Path
    records: Records
    torn: bool

    @property
    def platform(self) -> str:
        return str(self.records[0]["platform"])

    @property
    def finished(self) -> bool:
        """And whole: `gap` stands for records that a serial log lacks."""
        return (not self.torn and self.records[-1]["type"] == "end"
                and not self.records.select("gap"))


def describe_settings(record: Record) -> str:
    """As in `loop cpu=0 iterations=1000`, without the usual ring and warm-up."""
    usual = {"ring": 0, "warm_ups": 1}
    return " ".join(str(record[name]) if name == "bench" else f"{name}={record[name]}"
                    for name in SETTINGS if record.get(name) not in (None, usual.get(name)))


def net_values(reading: Record) -> list[int]:
    """Each repeat less the overhead, but for those that an SMI or NMI is known to have hit."""
    return [raw - reading["overhead"] for index, raw in enumerate(reading["raw"])
            if index not in reading.get("disturbed", [])]


def refuse_to_overwrite(output: Path | None, inputs: list[Path]) -> None:
    if output and output.exists() and any(output.samefile(path) for path in inputs):
        raise Error(f"will not write over {output}: it is one of the results files")


def read(path: Path) -> Run:
    """Drops a torn last line with a warning. Any other damage is an Error."""
    lines = scan(path.read_bytes())
    records, torn = Records(), False
    for number, _, record in lines:
        if record is None:
            if number < lines[-1].number or not records:
                raise Error(f"{path}:{number}: not a JSON record; "
                            "`pmuboot collect` reads serial logs and images") from None
            print(f"pmuboot: {path}:{number}: the last line is torn; left out", file=sys.stderr)
            torn = True
            break
        if fault := _fault(record, first=not records):
            raise Error(f"{path}:{number}: {printable(fault)}")
        records.append(record)
    if not records:
        raise Error(f"{path}: the file is empty")
    return Run(path, records, torn)


def _fault(record: Record, first: bool) -> str | None:
    """Why the record cannot be used, if it cannot."""
    kind = record["type"]
    if first != (kind == "run"):
        return "results must open with a `run` record" if first else "a second run starts here"
    if first and (fault := format_fault(record)):
        return fault
    for name in _TEXT_FIELDS.get(kind, ()):
        if not isinstance(record.get(name), str):
            return f"the {kind} record has no `{name}`"
    if record.get("status") == "ok" and not _has_numbers(record):
        return f"the {kind} record is `ok`, but its numbers are missing or damaged"
    return None


def _has_numbers(record: Record) -> bool:
    if record["type"] == "metric":
        terms = record.get("terms")
        return (is_number(record.get("value")) and isinstance(terms, list) and bool(terms)
                and all(_is_reading(term, "weight", "divisor_weight") for term in terms))
    return record["type"] not in ("count", "tsc") or _is_reading(record)


def _is_reading(reading: object, *more: str) -> bool:
    if not isinstance(reading, dict):
        return False
    raw, named = reading.get("raw"), [reading.get(name) for name in ("overhead", "net", *more)]
    return (isinstance(raw, list) and all(map(is_number, raw + named))
            and isinstance(reading.get("disturbed", []), list) and bool(net_values(reading)))


def is_number(value: object) -> TypeGuard[float]:
    """And small enough that arithmetic on it cannot overflow."""
    return isinstance(value, (int, float)) and -1e30 < value < 1e30
