"""The cost of `pmuboot report` on a fleet of mixed machines.

Equal copies of one file would compress far better than a real fleet's results. So each machine is
made from one of a few real boots, with its own serial number, its own noise in every count that is
not exact on silicon, and some verdicts of its own.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from harness.performance import print_table
from pmuboot import ROOT, Error, qemu
from pmuboot.machine import Machine
from pmuboot.results import Record, Records, figures

SIZES = (30, 300)
VERDICTS = 564  # as many as Intel's Skylake file has events

PROFILES = ("skylake", "zen5", "goldencove")
JOB = ["selftest", "demo", "validate",
       *(f"run {kernel} -e instructions,cycles,branches,branch-misses"
         for kernel in ("loop", "chase", "branch-random"))]
TIMEOUT = 3600
SAMPLE_SECONDS = 0.1  # between looks at the memory in use

NOISE = 0.03  # the standard deviation of a count, as a share of it
MACHINE_SPREAD = 0.10  # of an event's level on one kernel, from machine to machine
STRAY_SHARE = 0.2  # of the kernels on which the model counts nothing, and silicon a few
ODD_VERDICTS = 0.01


def originals() -> list[Records]:
    """The results files in the folder RESULTS, or else boots on the model."""
    if folder := os.environ.get("RESULTS"):
        if files := sorted(Path(folder).glob("*.jsonl")):
            return [Records.parse(file.read_bytes()) for file in files]
        raise Error(f"no *.jsonl files in {folder}")
    return [qemu.run(JOB, Machine(cpu=name), timeout=TIMEOUT).records for name in PROFILES]


def resized(records: Records) -> Records:
    """With VERDICTS events. If it has fewer, they come again under new names."""
    events = [verdict["event"] for verdict in records.select("verdict")]
    names: dict[str, list[str]] = {event: [] for event in events}
    for number, event in enumerate(islice(cycle(events), VERDICTS)):
        names[event].append(f"{event}.{number}" if names[event] else event)
    kept = Records()
    for record in records:
        # A survey of refusals or of branch records is of no one event.
        if record["type"] in ("verdict", "survey") and "event" in record:
            kept += [record | {"event": name} for name in names.get(record["event"], [])]
        else:
            kept.append(record)
    return kept


def varied(records: Records, number: int) -> Iterator[Record]:
    """As another machine of that kind might have written them."""
    chance = random.Random(number)

    def noisy(runs: list[int]) -> list[int]:
        if not any(runs):
            return chance.choices(range(12), k=len(runs)) if chance.random() < STRAY_SHARE else runs
        level = chance.gauss(1, MACHINE_SPREAD)
        return [round(count * chance.gauss(level, NOISE)) for count in runs]

    for original in records:
        record = original.copy()
        is_exact = figures.RETIRED.search(record.get("event", ""))
        if record["type"] == "run":
            record["system"] = {"product": "Node", "serial": f"{number:05}"}
        elif record["type"] == "verdict" and chance.random() < ODD_VERDICTS:
            record |= {"verdict": "suspect", "reason": f"repeats differ by {chance.random():.1%}"}
        elif is_exact:
            pass
        elif record["type"] == "survey" and "counts" in record:
            record["counts"] = [noisy(runs) if isinstance(runs, list) else runs
                                for runs in record["counts"]]
        elif record["type"] == "verdict":
            level = chance.gauss(1, NOISE)
            record |= {name: record[name] * level for name in ("measured", "residual")
                       if record.get(name)}
            factor, _, rest = record.get("formula", "").partition(" x ")
            if factor.replace(".", "").isdigit():
                record["formula"] = f"{float(factor) * level:.2f} x {rest}"
        elif "series" in record:
            record["series"] = [series | {"values": noisy(series["values"])} if "values" in series
                                else series for series in record["series"]]
        elif "net" in record:
            record["raw"] = raw = noisy(record["raw"])
            record |= {"net": sorted(raw)[len(raw) // 2] - record["overhead"],
                       "spread": max(raw) - min(raw)}
        yield record


def write_fleet(folder: Path, size: int) -> None:
    """Each machine twice: in whole/, and in bare/ without its demos."""
    kinds = [resized(records) for records in originals()]
    for name in ("whole", "bare"):
        (folder / name).mkdir()
    for number, records in zip(range(size), cycle(kinds)):
        lines = [(record.get("demo", "selftest") != "selftest",
                  json.dumps(record, separators=(",", ":")) + "\n")
                 for record in varied(records, number)]
        for name in ("whole", "bare"):
            (folder / name / f"node{number:03}.jsonl").write_text(
                "".join(line for is_demo, line in lines if name == "whole" or not is_demo))


def resident_bytes(pid: int) -> int:
    """Of a process and its children, with each shared page counted once."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0]
    except (OSError, IndexError):  # it has just ended
        return 0
    return 1024 * int(own) + sum(resident_bytes(int(child)) for child in children)


def measure(files: list[Path], page: Path) -> list[float]:
    """Megabytes of results, real and CPU seconds, and megabytes of memory and of the page."""
    before, peak = os.times(), 0
    with subprocess.Popen([ROOT / "scripts/pmuboot", "report", *files, "-o", page]) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise Error("`pmuboot report` failed")
    *_, user, system, real = (end - start for start, end in zip(before, os.times()))
    return [round(sum(file.stat().st_size for file in files) / 1e6), real, user + system,
            round(peak / 1e6), page.stat().st_size / 1e6]


def fleet() -> None:
    """`pmuboot report` on fleets of mixed machines, each with 564 verdicts."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_fleet(folder, max(SIZES))
        print_table(["Machines", "Demos", "Results, MB", "Seconds", "CPU seconds", "Memory, MB",
                     "Page, MB"],
                    [[size, demos, *measure(sorted((folder / name).iterdir())[:size],
                                            folder / "page.html")]
                     for name, demos in (("bare", "no"), ("whole", "yes")) for size in SIZES])
