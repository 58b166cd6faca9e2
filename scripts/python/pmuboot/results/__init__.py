"""The records of a results file, which holds one JSON object a line.

This module reads records, and the others in the package interpret them:

    record_types  the table that describes each type; its columns are in figures and outcomes
    labels        what a record is of, as a key and in words
    topdown       `metric` records as the trees that they came from
    timelines     `timeline` records as points
    findings      `finding` records in words and tables
    surveys       the counts of `validate`, by kernel
    runs          a file as one checked run, and what failed in it
    comparison    two runs against each other, by the rules in values
    machines      which boots are of one machine; lab compares two folders of machines
    export        runs as rows, CSV and perf's layout; scanned gives a scan as an event file
    sources       results on sticks, in disk images and in serial logs; publish strips serials
    objects       records as the objects of the public API; files loads them, and rows for pandas
"""

import json
from typing import Any, NamedTuple, NoReturn

from pmuboot import Error
from pmuboot.text import decode

FORMAT = 1  # of the `run` record

# Of `validate`, worst first.
VERDICTS = ("refuted", "suspect", "confirmed", "characterised", "silent", "skipped")
ACCUSED = VERDICTS[:2]

Record = dict[str, Any]


class Records(list[Record]):
    """Records in the order in which they were written."""

    @classmethod
    def parse(cls, data: bytes) -> "Records":
        """For what pmuboot has just written. Raises Error at a line that is not a record."""
        records = cls()
        for number, line in enumerate(data.splitlines(), 1):
            try:
                records.append(_record(line.decode()))
            except ValueError as error:
                raise Error(f"results line {number} is not a record ({error}): {line!r}") from None
        return records

    def select(self, kind: str, /, **fields: object) -> "Records":
        """Those of one type whose fields have the given values. None matches an absent field."""
        found = [record for record in self if record.get("type") == kind]
        for name, value in fields.items():
            found = [record for record in found if record.get(name) == value]
        return Records(found)

    def first(self, kind: str) -> Record:
        """The first of one type, or an empty one."""
        return next((record for record in self if record["type"] == kind), {})

    def one(self, kind: str, /, **fields: object) -> Record:
        """The only record that select() finds. Raises LookupError if it finds none or several."""
        found = self.select(kind, **fields)
        if len(found) != 1:
            shown = "\n".join(map(json.dumps, found or self.select(kind) or self))
            raise LookupError(f"{len(found)} '{kind}' records match {fields}, among:\n{shown}")
        return found[0]

    def without_probes(self) -> "Records":
        """Without the measurements that an experiment's search made, which vary from run to run."""
        start = next((n for n, record in enumerate(self) if record["type"] == "experiment"), None)
        if start is None:
            return self
        kept = ("experiment", "finding", "warning", "gap", "end")
        return Records(self[:start] + [record for record in self[start:] if record["type"] in kept])

    @property
    def modelled(self) -> bool:
        """Whether the counts come from the PMU model, which every output must then say."""
        run = self.first("run")
        return "model" in (run.get("platform"), run.get("beneath"))  # Linux may run on it too

    @property
    def ended(self) -> bool:
        """Whether the job reached its end."""
        return bool(self) and self[-1]["type"] == "end"


def is_measured(record: Record) -> bool:
    """Whether a record that has a status also has numbers."""
    return record.get("status") == "ok"


class Line(NamedTuple):
    """A line of a results file that is not blank."""

    number: int
    text: str  # without its ending
    record: Record | None  # None if it is damaged


def scan(data: bytes) -> list[Line]:
    """For a file that may have been damaged, or saved again by an editor. Never fails."""
    lines = []
    # A byte that is not text becomes \xNN, which JSON does not allow, so its line is damaged.
    content = decode(data, "backslashreplace").rstrip("\0\x1a \t\n")
    for number, text in enumerate(content.split("\n"), 1):
        try:
            if text.strip():
                lines.append(Line(number, text, _record(text)))
        except ValueError:
            lines.append(Line(number, text, None))
    return lines


def as_line(record: Record) -> str:
    """Compact, as the image writes it."""
    return json.dumps(record, separators=(",", ":")) + "\n"


def format_fault(run: Record) -> str | None:
    """Why the results that open with this record are not for us, if they are not."""
    if run.get("format") == FORMAT:
        return None
    return (f"the results have format {run.get('format')!r}, and this pmuboot reads format "
            f"{FORMAT}; use the version that wrote them")


def _record(line: str) -> Record:
    try:
        record = _DECODER.decode(line)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(record, dict) or not isinstance(record.get("type"), str):
        raise ValueError("no type")
    return record


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
