"""The cost of loading event files.

The cost for each byte should not grow with the size of the file.
"""

import json
from pathlib import Path

from harness import corpus
from harness.performance import print_table, profiler
from pmuboot import Error

# Uncore events take another path through the loader, so each kind has its largest.
KINDS = ("events/intel/*/events/*_core.json", "events/intel/*/events/*_uncore*.json")
TIMEOUT = 1800


def enlarged(path: Path, times: int) -> bytes:
    """With each event that many times, under names of their own."""
    document = json.loads(path.read_bytes())
    document["Events"] = [dict(event, EventName=f"C{copy}_{event['EventName']}")
                          for copy in range(times) for event in document["Events"]]
    return json.dumps(document, indent=2).encode()


def measure(data: bytes) -> tuple[int, float, float]:
    """The events loaded, and for each byte of the file: instructions, and bytes of memory."""
    profile = profiler.run(["load events.json --force"], {"events.json": data}, TIMEOUT)
    if errors := profile.records.select("error"):
        raise Error(errors[0]["message"])
    load = profile.records.one("load")
    stacks = [stack for stack in profile.instructions
              if stack.under("events_load") and stack.place != "interrupt"]
    return (load["events"] + load["uncore"],
            sum(profile.instructions[stack] for stack in stacks) / len(data),
            sum(profile.written_bytes[stack] for stack in stacks) / len(data))


def loading() -> None:
    """Loading the largest of the vendors' event files, and one ten times as large."""
    rows: list[list[str | float]] = []
    for pattern in KINDS:
        path = max(corpus.find(pattern), key=lambda found: found.stat().st_size)
        files = {f"`{path.name}`": path.read_bytes(), "ten times that": enlarged(path, 10)}
        rows += [[name, len(data), *measure(data)] for name, data in files.items()]
    print_table(["File", "Bytes", "Events", "Instructions a byte", "Memory, times the file"], rows)
