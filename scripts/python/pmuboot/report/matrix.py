"""The sections that set machines side by side: one matrix of verdicts, and one of counts.

They show whether an event is wrong on all machines, which points at its definition, or on only one.
Hundreds of machines make more cells than a browser can lay out, so a matrix is packed into the page
as data, and matrix.js draws the rows that are in view.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pmuboot.report import fields, tables, verdicts
from pmuboot.report.machines import Machine
from pmuboot.report.markup import Html, controls, packed, search, tag
from pmuboot.results import VERDICTS, figures, is_measured, labels
from pmuboot.text import printable

DIFFERENT = "different"
UNMEASURED = "unmeasured"


class Entry(NamedTuple):
    """One result. A cell has several if a machine has several core types, or ran a line twice."""

    key: str  # equal on all machines for the same measurement
    names: tuple[str, ...]  # the first cells of its row
    value: str | float  # a verdict, a status or a number
    note: object


@dataclass
class Row:
    names: tuple[str, ...]
    # By column: a value and its note, then any further value and its note.
    cells: dict[int, list[str | float]] = field(default_factory=dict)


@dataclass
class Matrix:
    """A row for each key, and a column for each machine that has any entry."""

    headings: list[str]  # above the rows' names
    kinds: list[str]  # for the menu
    is_numeric: bool
    columns: list[dict[str, str]] = field(default_factory=list)
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, anchor: str, machine: Machine, entries: list[Entry]) -> None:
        for key, names, value, note in entries:
            if key not in self.rows:
                self.rows[key] = Row(tuple(map(printable, names)))
            self.rows[key].cells.setdefault(len(self.columns), []).extend((value, printable(note)))
        if entries:
            self.columns.append({"anchor": anchor, "name": printable(machine.name),
                                 "mark": machine.mark, "processor": printable(machine.processor)})

    def html(self) -> Html:
        """Nothing, unless there are several machines."""
        if len(self.columns) < 2:
            return Html()
        # Counts stay in the order of the job, which keeps the points of a sweep together.
        rows = [self.rows[key] for key in (self.rows if self.is_numeric else sorted(self.rows))]
        data = {"headings": self.headings, "isNumeric": self.is_numeric,
                "words": VERDICTS, "machines": self.columns,
                "rows": [{"names": row.names,
                          "cells": [row.cells.get(i, 0) for i in range(len(self.columns))]}
                         for row in rows]}
        return tag("div", controls(self.kinds, search("Machines")),
                   tag("div", tag("table", tag("thead"), tag("tbody")), class_="scroll"),
                   class_="matrix", data_packed=packed(json.dumps(data, separators=(",", ":"))))


def of_verdicts() -> Matrix:
    return Matrix(["Event"], [DIFFERENT, *VERDICTS], is_numeric=False)


def of_counts() -> Matrix:
    return Matrix(["Workload", "Event"], [DIFFERENT, UNMEASURED], is_numeric=True)


def verdict_entries(machine: Machine) -> Iterator[Entry]:
    for verdict in sorted(machine.select("verdict"), key=verdicts.rank):
        event = verdict["event"].upper()  # libpfm4, perf and the vendors' files differ in case
        yield Entry(event, (event,), verdict["verdict"], verdicts.gist(verdict))


def count_entries(machine: Machine) -> Iterator[Entry]:
    """Paired as `compare` pairs them, so the numbers of a row are of equal iterations."""
    for boot in machine.boots:
        for count in boot.records:
            # The selftest's outcome is in the fleet's table, and its counts would bury the job's.
            if count["type"] not in tables.COUNT_TYPES or count.get("demo") == "selftest":
                continue
            if is_measured(count):
                value = count["value" if count["type"] == "metric" else "net"]
                if not figures.is_number(value):
                    raise ValueError("not a number")
                spread = f"spread {count['spread']}" if "spread" in count else ""
                note = "; ".join(filter(None, [spread, tables.notes(count)]))
            else:
                value, note = printable(count.get("status", "absent")), count.get("reason", "")
            names = fields.workload(boot, count), labels.name_of(count) or fields.TSC
            yield Entry(labels.identity(count), names, value, note)
