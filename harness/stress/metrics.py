"""The vendors' metrics are not accused, and spoiled formulas and events are."""

# Each case is one boot with the model's noise on. It validates the true metrics, then loads a wrong
# encoding for one event and validates the node that rests on it. The formulas are spoiled on the
# host, where `judge` works each out from the stored counts. CASES=GLOB,... picks sources.

import json
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.corpus import folder
from harness.stress import chosen
from pmuboot import Error, judge, qemu
from pmuboot.machine import Machine, find_dump
from pmuboot.results import ACCUSED, Record, Records

# A warm-up of this length is a whole lap of icache-miss. It is not one of itlb-walk, whose cycles
# then vary too much to confirm or accuse its node.
LENGTH = 4200
TIMEOUT = 900

# What stands in place of a formula, and the part of the confirmed nodes that must then be accused.
SPOILS = {"({}) / 2": 0.15, "({}) * 0": 0.85}


@dataclass(frozen=True)
class Case:
    source: str
    cpu: str  # a profile, or a dump of the corpus
    confirmed: int  # at least
    node: str
    event: str  # under that node
    encoding: dict[str, str]  # of another event, which the model has


ONE_PORT = {"EventCode": "0xa6", "UMask": "0x02"}
SKYLAKE = ("tma_l3_bound", "CYCLE_ACTIVITY.STALLS_L2_MISS", ONE_PORT)
GOLDEN_COVE = ("tma_l3_bound", "MEMORY_ACTIVITY.STALLS_L2_MISS", ONE_PORT)

CASES = (
    Case("intel/SKL", "skylake", 20, *SKYLAKE),
    Case("linux/skylake", "skylake", 20, *SKYLAKE),
    Case("intel/SPR", "goldencove", 21, *GOLDEN_COVE),
    Case("intel/ADL", "intel-alderlake-i9-12900k.txt", 19, *GOLDEN_COVE),
    Case("linux/alderlake", "intel-alderlake-i9-12900k.txt", 17, *GOLDEN_COVE),
    Case("linux/amdzen5", "zen5", 10, "backend_bound_by_memory", "ex_no_retire.load_not_complete",
         {"EventCode": "0xd6", "UMask": "0x01"}),
)


def with_l3_sets(dump: Path, sets: int) -> str:
    """The text of an Intel part's dump with a smaller L3, which the model fills sooner."""
    return re.sub(r"( 0x00000004 0x03:.* ecx=)\w+", rf"\g<1>{sets - 1:#010x}", dump.read_text())


def cpuid(case: Case, corpus: Path) -> str:
    if not case.cpu.endswith(".txt"):
        return find_dump(case.cpu).read_text()
    return with_l3_sets(corpus / "cpuid" / case.cpu, 4096)


def validate(case: Case, corpus: Path, model_args: Sequence[str] = (),
             length: int = LENGTH) -> tuple[Records, Records]:
    """The records of the true files, and those after the event has been spoiled."""
    source = corpus / "events" / case.source
    options = f"--metrics --length {length}"
    job = [f"load {source.name}", f"validate {options}", "load wrong.json",
           f"validate --only {case.node} {options}"]
    wrong = json.dumps([{"EventName": case.event, **case.encoding}])
    with tempfile.TemporaryDirectory(prefix="pmuboot-") as scratch:
        dump = Path(scratch, "cpu.cpuid")
        dump.write_text(cpuid(case, corpus))
        records = qemu.run(job, Machine(cpu=dump, model_args=model_args), timeout=TIMEOUT,
                           files={source.name: source, "wrong.json": wrong}).records
    if errors := records.select("error"):
        raise Error(f"{case.source}: {errors[0]['message']}")
    end = records.index(records.first("validation")) + 1
    return Records(records[:end]), Records(records[end:])


def faults(case: Case, true: Records, spoiled: Records) -> list[str]:
    found = [f"{each['event']} is {each['verdict']} on {each['bench']}: {each['reason']}"
             for each in true.select("verdict") if each["verdict"] in ACCUSED]
    found += [f"{each['event']} misses a rule on {kernel}, which is left out"
              for each in true.select("verdict") for kernel in each.get("left_out", {})]
    if (confirmed := true.one("validation")["confirmed"]) < case.confirmed:
        found.append(f"{confirmed} are confirmed, and not {case.confirmed}")
    verdict = spoiled.one("verdict")
    if verdict["verdict"] != "refuted" or case.event not in " ".join(verdict["events"]):
        found.append(f"with a wrong {case.event}, {case.node} is {verdict['verdict']}")
    return found


def is_caught(results: Path, metric: Record, spoil: str) -> bool:
    entry = {"MetricName": metric["name"], "MetricExpr": spoil.format(metric["formula"]),
             "MetricGroup": f"TopdownL{metric['level']};any_group", "ScaleUnit": "100%"}
    path = results.with_name("spoiled.json")
    path.write_text(json.dumps([entry]))
    verdicts = judge.judge([results], judge.Inputs([path])).verdicts
    return verdicts.one("verdict", event=metric["name"])["verdict"] in ACCUSED


def spoil_formulas(true: Records) -> list[str]:
    """Prints how many of the confirmed nodes are caught, and returns what is amiss."""
    confirmed = {verdict["event"] for verdict in true.select("verdict", verdict="confirmed")}
    metrics = [each for each in true.one("suite")["metrics"] if each["name"] in confirmed]
    found = []
    with tempfile.TemporaryDirectory(prefix="pmuboot-") as scratch:
        results = Path(scratch, "true.jsonl")
        results.write_text(judge.as_file(true))
        if judge.judge([results]).verdicts != true.select("verdict"):
            found.append("judge gives other verdicts than the machine")
        for spoil, least in SPOILS.items():
            missed = [each["name"] for each in metrics if not is_caught(results, each, spoil)]
            print(f"    {spoil.format('x')}: {len(metrics) - len(missed)} of {len(metrics)} caught",
                  *(["; not", *missed] if missed else []), flush=True)
            if len(metrics) - len(missed) < least * len(metrics):
                found.append(f"too many pass as {spoil.format('x')}")
    return found


def run(seed: int) -> None:
    sources, failed = chosen(case.source for case in CASES), []
    for case in (case for case in CASES if case.source in sources):
        true, spoiled = validate(case, folder(), [f"noise={seed}"])
        tally = Counter(verdict["verdict"] for verdict in true.select("verdict"))
        print(f"{case.source}: " + ", ".join(f"{n} {word}" for word, n in sorted(tally.items())))
        found = faults(case, true, spoiled) + spoil_formulas(true)
        for line in found:
            print(f"    {line}", flush=True)
        failed += [case.source] if found else []
    if failed:
        raise Error(f"metrics are misjudged in {', '.join(failed)}")
