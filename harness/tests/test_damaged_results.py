"""No command that reads results ends in a traceback, whatever one field of a record holds."""

import json
from copy import deepcopy
from hashlib import sha256

import pytest

from harness.tests.test_report import EVERY_SECTION, ITS_FILES
from pmuboot.cli import Status

GONE = object()
# As JSON text: Python cannot write some of them.
ODD = [GONE, "null", "true", "0", "-1", "0.5", "1e-320", "1e999", "9" * 400, '""', '"ok"',
       r'"\ud800\u0000"', "[]", "[[]]", '["x"]', "{}", '{"a":' * 900 + "1" + "}" * 900]
HOLE = "the damage goes here"

COMMANDS = ["compare good.jsonl bad.jsonl --all --tsc --junit out.xml",
            "compare bad.jsonl bad.jsonl --all --tsc",
            "export bad.jsonl --type {type} -o out.csv",
            "export bad.jsonl --format perf -o out.csv",
            "report bad.jsonl -o out.html",
            "collect bad.jsonl -o collected"]


def fields(value, path=()):
    """The path to each field. A list's first element stands for the rest."""
    if isinstance(value, list):
        value = dict(enumerate(value[:1]))
    if isinstance(value, dict):
        for key, part in value.items():
            yield (*path, key)
            yield from fields(part, (*path, key))


def damage(record, path, odd):
    copy = holder = deepcopy(record)
    for key in path[:-1]:
        holder = holder[key]
    if odd is GONE:
        del holder[path[-1]]
        return json.dumps(copy)
    holder[path[-1]] = HOLE
    return json.dumps(copy).replace(json.dumps(HOLE), odd)


def cases(records):
    """Each field of each type of record, with each odd value. A demo has a plot of its own.

    They are shuffled by their digests, so a field that only some boots write moves no other case.
    """
    places = {(record["type"], record.get("demo"), path): index
              for index, record in enumerate(records) for path in fields(record)}
    shuffled = sorted((sha256(repr((place, number)).encode()).digest(), index, place[-1], odd)
                      for place, index in places.items() for number, odd in enumerate(ODD))
    return [case for _, *case in shuffled]


def write_files(folder, records, index, path, odd):
    """The record, between what opens and ends the file, and a measurement to compare."""
    timed = max(i for i, record in enumerate(records) if record["type"] == "tsc")
    kept = sorted({0, 1, timed - 1, timed, index, len(records) - 1})
    good = {i: json.dumps(records[i]) for i in kept}
    for name, lines in ("good", good), ("bad", {**good, index: damage(records[index], path, odd)}):
        (folder / f"{name}.jsonl").write_text("".join(line + "\n" for line in lines.values()))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_damaged_field_gives_output_or_an_error(command, boot, in_process, tmp_path, monkeypatch):
    records = boot(*EVERY_SECTION, files=ITS_FILES, smp=3).records
    monkeypatch.chdir(tmp_path)
    for index, path, odd in cases(records)[:40]:
        write_files(tmp_path, records, index, path, odd)
        done = in_process(*command.format(**records[index]).split())
        assert done.returncode != Status.BAD_INPUT or "pmuboot: " in done.stderr
