"""Whether a mutant counts differently from the true event, by `run` and not by `validate`."""

from collections.abc import Sequence

from harness.mutation.definitions import Definition, as_file
from harness.mutation.mutants import Mutant
from pmuboot import Error, qemu
from pmuboot.machine import Machine
from pmuboot.results import Record, Records

INSTRUCTIONS = 4000  # in a run
LONGEST_ITERATION = 1000  # instructions; longer ones are the demos' workloads
EVENTS_A_LINE = 60
LINES_A_BOOT = 80  # a boot slows down as its console and its results grow

# Two events need not share a pass, so they differ only if every repeat is this far apart.
RELATIVE, ABSOLUTE = 0.1, 40


def kernel_lengths(records: Records, uncore: bool = False) -> dict[str, int]:
    """The iterations to run of each kernel in the records of `list benchmarks`."""
    sizes = {kernel["name"]: kernel["does"].get("instructions", [0])[0]
             for kernel in records.select("benchmark") if "partner" not in kernel["needs"]
             and kernel["name"].startswith("uncore-") == uncore}
    return {name: -(-INSTRUCTIONS // int(64 * size)) * 64
            for name, size in sizes.items() if 1 <= size <= LONGEST_ITERATION}


def differing(machine: Machine, truth: dict[str, Definition], lengths: dict[str, int],
              kernels: dict[Mutant, Sequence[str]], side_by_side: bool = False) -> set[Mutant]:
    """Those that differ on one of the kernels given for them, or cannot be counted at all.

    A pass finds the caches as the last one left them, so even one event can differ from itself in
    another pass. With `side_by_side`, a pair that differed across passes is counted again in a run
    of its own, and that run decides.
    """
    if not any(kernels.values()):
        return set()
    definitions: dict[str, Definition] = {}
    aliases: dict[str, str] = {}

    def alias(definition: Definition) -> str:
        name = aliases.setdefault(as_file([definition]), f"E{len(aliases)}")
        definitions[name] = {**definition, "EventName": name}
        return name

    # One pair settles a swap too.
    pairs = {mutant: (alias(truth[name]), alias(mutant.spoiled[name]))
             for mutant in kernels for name in [min(mutant.spoiled)]}
    wanted = {kernel: {name for mutant, pair in pairs.items() if kernel in kernels[mutant]
                       for name in pair} for kernel in lengths}

    def boot(job: Sequence[str]) -> Records:
        records = qemu.run(["load pairs.json", *job], machine,
                           files={"pairs.json": as_file(definitions.values())},
                           timeout=qemu.DEFAULT_TIMEOUT + 10 * len(job)).records
        # The counts that a failed line lacks would otherwise pass as equal.
        if error := records.first("error"):
            raise Error(error["message"])
        return records

    # A name that is refused would take its whole line with it.
    countable = {event["name"] for event in boot(["list events E?*"]).select("event", absent=None)}

    def count(runs: Sequence[tuple[str, Sequence[str]]]) -> list[Record]:
        """A record for each event of each run, in the order of the runs."""
        job = [f"run {kernel} -n {lengths[kernel]} -r 2 -e {','.join(names)}"
               for kernel, names in runs]
        return [record for i in range(0, len(job), LINES_A_BOOT)
                for record in boot(job[i:i + LINES_A_BOOT]).select("count")]

    counts = {(record["bench"], record["event"]): record for record in count([
        (kernel, names[i:i + EVENTS_A_LINE]) for kernel in lengths
        for names in [sorted(wanted[kernel] & countable)]
        for i in range(0, len(names), EVENTS_A_LINE)])}
    found = {mutant for mutant, (_, spoiled) in pairs.items() if spoiled not in countable}
    doubtful = []
    for mutant, pair in pairs.items():
        for kernel in kernels[mutant]:
            a, b = (counts.get((kernel, name)) for name in pair)
            if a and b and _apart(a, b):
                if side_by_side and a.get("pass") != b.get("pass"):
                    doubtful.append((mutant, kernel))
                else:
                    found.add(mutant)
    doubtful = [(mutant, kernel) for mutant, kernel in doubtful if mutant not in found]
    again = count([(kernel, pairs[mutant]) for mutant, kernel in doubtful])
    return found | {mutant for (mutant, _), a, b in zip(doubtful, again[::2], again[1::2],
                                                        strict=True) if _apart(a, b)}


def _apart(a: Record, b: Record) -> bool:
    if a["status"] != "ok" or b["status"] != "ok":
        return bool(a["status"] != b["status"])
    low, high = sorted((a, b), key=lambda count: int(count["min"]))
    return bool(high["min"] - high["overhead"] >
                (low["max"] - low["overhead"]) * (1 + RELATIVE) + ABSOLUTE)
