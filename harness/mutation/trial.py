"""Puts true and spoiled definitions before `validate`."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.mutation import behaviour
from harness.mutation.definitions import Definition, as_file, encoding, with_encoding
from harness.mutation.mutants import Mutant
from pmuboot import ROOT, Error, qemu
from pmuboot.machine import Machine
from pmuboot.results import ACCUSED, Record

SKIPPED, SURVIVED, HARMLESS = "skipped", "survived", "harmless"

# What was suggested for a caught mutant: the true encoding, one that counts the same, another that
# meets the rules, nothing, or one that fails them.
REPAIRS = TRUE, SAME, OTHER, NONE, BROKEN = "true", "same", "other", "none", "broken"

# No core has it. A rule that names an event which cannot be counted is dropped.
NO_COUNTER = {"Counter": "31", "CounterHTOff": "31"}

RULES = ROOT / "microbench/validate/known"

Verdicts = dict[str, Record]


@dataclass
class Trial:
    """The events of one core."""

    machine: Machine
    truth: dict[str, Definition]
    length: int  # for validate's --length
    lacking: Sequence[Definition] = ()  # from the model, which would count zero for them

    verdicts: dict[Mutant, Verdicts] = field(default_factory=dict)  # filled in by fates()

    def validate(self, runs: Sequence[Sequence[Mutant]]) -> list[Verdicts]:
        """In one boot, the verdicts on each group of mutants. An empty one validates the truth."""
        job, files = [], {}
        for i, mutants in enumerate(runs):
            spoiled = {name: wrong for mutant in mutants for name, wrong in mutant.spoiled.items()}
            files[f"{i}.json"] = as_file([*{**self.truth, **spoiled}.values(),
                                          *(entry | NO_COUNTER for entry in self.lacking)])
            job += [f"load {i}.json",
                    f"validate --length {self.length} --only {','.join(spoiled or self.truth)}"]
        if not job:
            return []
        results: list[Verdicts] = []
        for record in qemu.run(job, self.machine, files=files, timeout=600 * len(runs)).records:
            if record["type"] == "error":
                raise Error(record["message"])
            if record["type"] == "load":
                results.append({})
            if record["type"] == "verdict":
                results[-1][record["event"]] = record
        return results

    def baseline(self) -> Verdicts:
        """The verdicts on the true definitions."""
        return self.validate([[]])[0]

    @cached_property
    def lengths(self) -> dict[str, int]:
        """The iterations with which to run each kernel."""
        return behaviour.kernel_lengths(qemu.run(["list benchmarks"], self.machine).records)

    def changed(self, mutants: Sequence[Mutant], baseline: Verdicts) -> set[Mutant]:
        """Those that change behaviour. Most show it on the kernel that the baseline cites."""
        found = behaviour.differing(self.machine, self.truth, self.lengths, {
            mutant: [baseline[name].get("bench", "loop") for name in mutant.spoiled]
            for mutant in mutants})
        return found | behaviour.differing(self.machine, self.truth, self.lengths, {
            mutant: list(self.lengths) for mutant in mutants if mutant not in found})

    def alike(self, mutants: Sequence[Mutant]) -> set[Mutant]:
        """Those that count like the true event on every kernel, once the two share a pass."""
        everywhere: dict[Mutant, Sequence[str]] = {mutant: list(self.lengths) for mutant in mutants}
        return set(mutants) - behaviour.differing(self.machine, self.truth, self.lengths,
                                                  everywhere, side_by_side=True)

    def fates(self, mutants: Sequence[Mutant], batched: bool = True) -> dict[Mutant, str]:
        """Refuted, suspect, skipped or survived."""
        fates = {}
        batches = self.batches(mutants) if batched else [[mutant] for mutant in mutants]
        for batch, verdicts in zip(batches, self.validate(batches)):
            for mutant in batch:
                others = {name for other in batch if other is not mutant for name in other.spoiled}
                fates[mutant] = fate_of(mutant, verdicts, others)
                self.verdicts[mutant] = verdicts
        return fates

    def suggestions(self, mutant: Mutant) -> dict[str, Definition | None]:
        """For each of its names that was accused, the definition that was suggested."""
        verdicts = self.verdicts[mutant]
        return {name: _suggested(wrong, verdicts[name]) for name, wrong in mutant.spoiled.items()
                if verdicts[name]["verdict"] in ACCUSED}

    def is_true(self, name: str, definition: Definition | None) -> bool:
        """Whether it has the true encoding."""
        return definition is not None and encoding(definition) == encoding(self.truth[name])

    def repairs(self, caught: Sequence[Mutant], baseline: Verdicts) -> dict[Mutant, str]:
        """One of REPAIRS for each. A swap gets the worse of its accused names'."""
        # An untrue suggestion is put to the test as if it were a mutant.
        untrue = {(mutant, name): Mutant("suggestion", "", {name: suggested}) for mutant in caught
                  for name, suggested in self.suggestions(mutant).items()
                  if suggested and not self.is_true(name, suggested)}
        changed = self.changed(list(untrue.values()), baseline) if untrue else set()
        fates = self.fates(list(untrue.values()))

        def grade(mutant: Mutant, name: str, suggested: Definition | None) -> str:
            if (mutant, name) not in untrue:
                return TRUE if suggested else NONE
            if fates[untrue[mutant, name]] != SURVIVED:
                return BROKEN
            return OTHER if untrue[mutant, name] in changed else SAME

        return {mutant: max((grade(mutant, *each) for each in self.suggestions(mutant).items()),
                            key=REPAIRS.index, default=NONE) for mutant in caught}

    @cached_property
    def partners(self) -> dict[str, set[str]]:
        """For each event, itself and those that share a rule with it, on any core."""
        names = {name.lower(): name for name in self.truth}
        partners = {name: {name} for name in self.truth}
        for path in RULES.glob("*.rules"):
            for first, rest in re.findall(r"^\w+ (\S+) (.*)", path.read_text().lower(), re.M):
                later = {names[word] for word in re.findall(r"[\w.]+", rest) if word in names}
                # Each event that the first term matches has a check of its own.
                firsts = {names[name] for glob in re.sub(r"^[\d.]+\*|:[^|]*", "", first).split("|")
                          for name in fnmatch.filter(names, glob)} if later else set()
                for name in firsts:
                    partners[name] |= later
                for name in later:
                    partners[name] |= firsts | later
        return partners

    def batches(self, mutants: Sequence[Mutant]) -> list[list[Mutant]]:
        """Groups in which no rule names two mutants, so that each is judged as if it were alone."""
        batches: list[tuple[list[Mutant], set[str]]] = []
        for mutant in mutants:
            index = next((i for i, (_, barred) in enumerate(batches)
                          if barred.isdisjoint(mutant.spoiled)), len(batches))
            if index == len(batches):
                batches.append(([], set()))
            batches[index][0].append(mutant)
            batches[index][1].update(*(self.partners[name] for name in mutant.spoiled))
        return [batch for batch, _ in batches]


def fate_of(mutant: Mutant, verdicts: Verdicts, others: set[str]) -> str:
    """An accusation does not count if its evidence involves one of the other spoiled events."""
    folded = {name.lower() for name in others}
    found = {verdicts[name]["verdict"] for name in mutant.spoiled
             if name in verdicts and folded.isdisjoint(_witnesses(verdicts[name]))}
    return next((fate for fate in (*ACCUSED, SKIPPED) if fate in found), SURVIVED)


def _suggested(wrong: Definition, verdict: Record) -> Definition | None:
    if "suggestion" not in verdict:
        return None
    return with_encoding(wrong, *(int(verdict["suggestion"].get(key, "0"), 0)
                                  for key in ("select", "extra", "extra_msr")))


def _witnesses(verdict: Record) -> set[str]:
    events = verdict.get("reproduce", "").rpartition(" -e ")[2]
    return {event.partition(":")[0].lower() for event in events.split(",")}
