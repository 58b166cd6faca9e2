"""The true definitions of the events that the model has, and files of them for `load`."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from harness.corpus import entries
from pmuboot import Error, qemu
from pmuboot.machine import Machine
from pmuboot.results import Record

# An event as Intel's and Linux's files have it: field to text.
Definition = dict[str, str]

# The catalogue's records give the value of an event's extra MSR, but not its address.
EXTRA_MSRS = {0xb7: 0x1a6, 0xbb: 0x1a7, 0xc6: 0x3f7}

# Hundreds of names for one event's filters, two to a pass. They would swamp every figure.
OFFCORE = ("OFFCORE_RESPONSE", "OCR.")

EVENTS_A_LINE = 30

ENCODING_FIELDS = ("EventCode", "UMask", "UMaskExt", "CounterMask", "Invert", "EdgeDetect",
                   "AnyThread", "Equal", "MSRValue")


@dataclass(frozen=True)
class Core:
    """Paths are within the corpus. A core with no dump is one of the model's profiles."""

    vendor_files: str
    dump: str | None = None
    only: str = "*"
    uncore: str | None = None  # to try uncore events: the profile, of which it has two packages

    @property
    def needs_corpus(self) -> bool:
        return bool(self.dump or self.uncore)


CORES = {
    "skylake": Core("events/intel/SKL/events/skylake_core.json"),
    "zen3": Core("events/linux/amdzen3/*.json"),
    "zen5": Core("events/linux/amdzen5/*.json"),
    "gracemont": Core("events/intel/ADL/events/alderlake_gracemont_core.json",
                      "cpuid/intel-alderlake-n-i3-n305.txt"),
    # Its branch events, for the sake of those that need UMaskExt.
    "lion-cove": Core("events/intel/ARL/events/arrowlake_lioncove_core.json",
                      "cpuid/intel-arrowlake-h-285h.txt", "BR_*_RETIRED.*"),
    # A profile's caches are small, so that a kernel outgrows its L2 soon.
    "skylake-sp-uncore": Core("events/intel/SKX/events/skylakex_uncore.json",
                              uncore="skylakesp"),
    "sapphire-rapids-uncore": Core("events/intel/SPR/events/sapphirerapids_uncore.json",
                                   uncore="goldencove"),
}


def number(definition: Definition, field: str) -> int:
    """A field's value; of a list of alternatives, the first."""
    return int(definition.get(field, "0").split(",")[0], 0)


def encoding(definition: Definition) -> str:
    """The fields that say what is counted, leaving out zeros."""
    return ", ".join(f"{field} {number(definition, field):#x}" for field in ENCODING_FIELDS
                     if number(definition, field))


def as_file(definitions: Iterable[Definition]) -> str:
    return json.dumps(list(definitions))


def machine_for(core: str, corpus: Path | None) -> Machine:
    """Silicon takes any select, so here the model counts zero for a mutant's that it lacks."""
    cpu: str | Path = CORES[core].uncore or core
    if CORES[core].needs_corpus and corpus is None:
        raise Error(f"{core} needs reference data: CORPUS=DIR")
    if corpus and (dump := CORES[core].dump):
        cpu = corpus / dump
    packages = 2 if CORES[core].uncore else 1
    return Machine(cpu=cpu, smp=packages, packages=packages, model_args=("unknown-events=zero",))


def true_definitions(core: str, corpus: Path | None, only: str = "*") -> tuple[
        dict[str, Definition], list[Definition]]:
    """Those that the model implements and that match only, by name; and those that it lacks.

    They come from the vendor's files, or else from the catalogue. The model itself tells which it
    has, by refusing the others.
    """
    machine = replace(machine_for(core, corpus), model_args=())
    source = _vendor_entries(corpus, CORES[core]) if corpus else []
    load, files = (["load all.json"], {"all.json": as_file(source)}) if source else ([], {})
    listing = "list events UNC_*" if CORES[core].uncore else "list events"
    listed = qemu.run([*load, listing], machine, files=files).records.select("event")
    source = source or [_from_record(event) for event in listed if "select" in event]
    countable = {event["name"] for event in listed}
    known = {entry["EventName"]: entry for entry in source
             if entry["EventName"] in countable and not entry["EventName"].startswith(OFFCORE)}
    names = list(known)
    job = [f"run loop -n 1 -r 1 -e {','.join(names[i:i + EVENTS_A_LINE])}"
           for i in range(0, len(names), EVENTS_A_LINE)]
    records = qemu.run([*load, *job], machine, files=files, timeout=600).records
    if error := records.first("error"):
        raise Error(error["message"])
    counted = {count["event"] for count in records.select("count", status="ok")}
    return ({name: true for name, true in known.items() if name in counted and
             all(fnmatch(name.lower(), glob.lower()) for glob in (only, CORES[core].only))},
            [entry for name, entry in known.items() if name not in counted])


def with_encoding(definition: Definition, select: int, extra: int, msr: int) -> Definition:
    """The same name and counters for another encoding."""
    fields = {"EventCode": select & 0xff | select >> 24 & 0xf00, "UMask": select >> 8 & 0xff,
              "UMaskExt": select >> 40 & 0xff, "EdgeDetect": select >> 18 & 1,
              "AnyThread": select >> 21 & 1, "Invert": select >> 23 & 1,
              "CounterMask": select >> 24 & 0xff, "Equal": select >> 36 & 1,
              "MSRIndex": msr, "MSRValue": extra}
    return {**definition, **{field: hex(value) for field, value in fields.items()
                             if value != number(definition, field)}}


def _vendor_entries(corpus: Path, core: Core) -> list[Definition]:
    if not (found := entries(sorted(corpus.glob(core.vendor_files)))):
        raise Error(f"no events in {corpus / core.vendor_files}")
    return [entry for entry in found
            if "EventCode" in entry and ("Unit" in entry) == bool(core.uncore)]


def _from_record(event: Record) -> Definition:
    select, counters = int(event["select"], 0), int(event["counters"], 0)
    return with_encoding({"EventName": event["name"], "EventCode": "0",
                          "Counter": ",".join(str(n) for n in range(32) if counters >> n & 1)},
                         select, int(event.get("extra", "0"), 0),
                         EXTRA_MSRS.get(select & 0xff, 0) if "extra" in event else 0)
