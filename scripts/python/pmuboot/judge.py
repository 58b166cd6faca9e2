"""Judges stored surveys again, for `pmuboot judge`.

The verdicts come from scripts/linux/judge, which runs the image's own code on one `validate` at a
time. This module finds those in the results, and joins the ones that belong together: a validation
that was resumed spans several, and one with --only fills in what another lacks.
"""

import itertools
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pmuboot import BUILD, VERSION, Error, build_if_missing, jobs, require_file
from pmuboot.results import FORMAT, VERDICTS, Record, Records, as_line, format_fault, scan, sources
from pmuboot.text import decode

BUILT_IN_SOURCES = ("libpfm4", "pmuboot")
IDENTITY = ("vendor", "family", "model", "stepping", "brand", "microcode")
BAD_SUITE, BAD_EVENTS = 2, 3  # exit statuses of the program


@dataclass(frozen=True)
class Inputs:
    """What stands in place of the machine's definitions and of its pmuboot.rules."""

    events: Sequence[Path] = ()
    rules: Path | None = None
    force: bool = False

    def needs_load(self, path: Path) -> bool:
        """A boot loads a nanoBench config, or files for another CPU, only if the job says so."""
        return jobs.is_config(path) or self.force and path.exists()


@dataclass(eq=False)
class Survey:
    """One `validate` on one core."""

    origin: str
    suite: Record
    lines: list[str]  # the `suite` record and its `survey` records, as they were written

    @property
    def resumed(self) -> bool:
        return "judged" in self.suite

    @property
    def of_metrics(self) -> bool:
        return "metrics" in self.suite

    @property
    def request(self) -> tuple[object, ...]:
        return (self.of_metrics, "uncore" in self.suite,
                *(self.suite[key] for key in ("cpu", "pattern", "length")))


@dataclass(frozen=True)
class Verdict:
    record: Record
    text: str  # as the screen shows it
    incomplete: bool  # it needs counts that were never taken
    refused: bool


@dataclass
class Validation:
    """The verdicts of a survey, and of those that continue it."""

    survey: Survey
    summary: Record
    verdicts: dict[str, Verdict]
    other_events: bool  # the definitions are not the machine's
    remarks: str  # on the rules, as the screen shows them

    @property
    def missing(self) -> list[str]:
        return [name for name, verdict in self.verdicts.items() if verdict.incomplete]

    def record(self) -> Record:
        found = [verdict.record for verdict in self.verdicts.values()]
        return {"type": "validation", "cpu": self.survey.suite["cpu"],
                "finished": not self.missing, "events": len(found), "earlier": 0,
                **{kind: sum(each["verdict"] == kind for each in found) for kind in VERDICTS},
                "with_rules": sum(each["checks"] > 0 for each in found),
                "refused": sum(verdict.refused for verdict in self.verdicts.values()),
                **self.summary}


@dataclass
class Judgement:
    opening: Records = field(default_factory=Records)  # the machine's `run` and `cpu` records
    validations: list[Validation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def verdicts(self) -> Records:
        return self.records.select("verdict")

    @property
    def records(self) -> Records:
        """As a results file."""
        records = Records(self.opening)
        for validation in self.validations:
            records += [verdict.record for verdict in validation.verdicts.values()]
            records.append(validation.record())
        return Records([*records, {"type": "end"}])


def judge(paths: Sequence[Path], inputs: Inputs = Inputs()) -> Judgement:
    """Judge every validation in these results, which must be of one machine."""
    judgement = Judgement()
    surveys = _read(paths, judgement)
    # Each after those that it may continue, whatever the order of the files.
    surveys.sort(key=lambda each: ("only" in each.suite, each.resumed,
                                   len(each.suite.get("judged", ()))))
    with tempfile.TemporaryDirectory(prefix="pmuboot-") as folder:
        program = _Program(Path(folder), inputs, judgement.notes)
        for survey in surveys:
            if validation := program.run(survey, surveys):
                _join(judgement.validations, validation)
    if not judgement.validations:
        raise Error(judgement.notes[-1])
    if program.misfit and not any(each.other_events for each in judgement.validations):
        raise Error(program.misfit)
    if not any(each.verdicts for each in judgement.validations):
        patterns = dict.fromkeys(each.suite["pattern"] for each in surveys)
        raise Error(f"no event matches what was validated: {' '.join(patterns)}")
    return judgement


def job_for_missing(judgement: Judgement, inputs: Inputs) -> list[str]:
    """The lines of a job that measures just what the verdicts lack. None if they lack nothing."""
    loads, lines = [], []
    for validation in judgement.validations:
        suite = validation.survey.suite
        if not validation.missing:
            continue
        if validation.survey.of_metrics or not validation.other_events:
            loads += _loaded_by_job(suite)
        if validation.other_events:
            loads += [_name_of(path) for path in inputs.events if inputs.needs_load(path)]
        words = [*suite["pattern"].split(), "--only", ",".join(validation.missing),
                 "--length", str(suite["length"])]
        if validation.survey.of_metrics:
            words.append("--metrics")
        if "uncore" in suite:
            words.append("--uncore")
        if not suite.get("boot_cpu") or "core_type" in suite["core"]:
            words += ["--cpu", str(suite["cpu"])]
        lines.append(" ".join(["validate", *map(jobs.quoted, words)]))
    force = " --force" if inputs.force else ""
    return list(dict.fromkeys([*(f"load {jobs.quoted(path)}{force}" for path in loads), *lines]))


def _name_of(path: Path) -> str:
    return Path(os.path.abspath(path)).name


def _entries(suite: Record) -> list[Record]:
    return [*suite["definitions"], *suite.get("metrics", ())]


def _loaded_by_job(suite: Record) -> list[str]:
    """The machine's event files, but for those that every boot loads."""
    names = (each["source"] for each in _entries(suite) if "source" in each)
    return [name for name in map(str, names)
            if name not in BUILT_IN_SOURCES and not re.match(r"events(\.\d+)?/", name)]


def _read(paths: Sequence[Path], judgement: Judgement) -> list[Survey]:
    surveys: list[Survey] = []
    seen: set[bytes] = set()  # a boot may be given twice, as a file and on its stick
    machines: dict[str, str] = {}
    for found in _runs(paths, judgement.notes):
        lines = [(line.text, line.record) for line in scan(found.data) if line.record]
        records = Records(record for _, record in lines)
        own = _surveys_in(found.origin, lines, judgement.notes)
        if not own:
            judgement.notes.append(_why_no_survey(found.origin, records))
        if not own or found.data in seen:
            continue
        seen.add(found.data)
        run = records.first("run")
        if run and (fault := format_fault(run)):
            raise Error(f"{found.origin}: {fault}")
        for start, cpu in zip(records, records[1:]):
            if (start["type"], cpu["type"]) == ("run", "cpu"):
                machines[repr([start.get("platform"), *map(cpu.get, IDENTITY)])] = found.origin
        surveys += own
        judgement.opening = judgement.opening or _opening(records, own[0])
    if not surveys:
        raise Error(judgement.notes[-1])
    if len(machines) > 1:
        raise Error(f"the boots in {' and '.join(dict.fromkeys(machines.values()))} differ in CPU, "
                    "microcode or platform; judge each alone, or use `pmuboot compare`")
    return surveys


def _runs(paths: Sequence[Path], notes: list[str]) -> Iterator[sources.Found]:
    for path in paths:
        if not path.exists():
            raise Error(f"results not found: {path}")
        items = list(sources.read(path))
        notes += [item.message for item in items if not isinstance(item, sources.Found)]
        runs = [item for item in items if isinstance(item, sources.Found)]
        if not runs:
            raise Error(f"{path}: no results found")
        yield from runs


def _surveys_in(origin: str, lines: list[tuple[str, Record]], notes: list[str]) -> list[Survey]:
    """Counts whose `suite` record is lost must not pass for those of the validation before."""
    surveys: list[Survey] = []
    current, orphans = None, 0
    for text, record in lines:
        if record["type"] == "suite" and _is_suite(record):
            surveys.append(current := Survey(origin, record, [text]))
        elif record["type"] in ("suite", "validation", "run"):
            current = None
        elif record["type"] == "survey" and current and record.get("cpu") == current.suite["cpu"]:
            current.lines.append(text)
        elif record["type"] == "survey":
            orphans += 1
    if orphans:
        notes.append(f"{origin}: {orphans} survey record(s) have lost their `suite` record")
    return surveys


def _is_suite(record: Record) -> bool:
    """As far as this module reads it. The program checks the rest."""
    kinds = {"cpu": int, "length": int, "pattern": str, "core": dict, "definitions": list,
             "rules": str, "judged": list, "metrics": list}
    fields = {"rules": "", "judged": [], "metrics": [], **record}
    return (all(isinstance(fields.get(key), kind) for key, kind in kinds.items())
            and all(isinstance(each, dict) for each in _entries(record)))


def _why_no_survey(origin: str, records: Records) -> str:
    if records.select("survey"):
        return f"{origin}: the `suite` record is damaged, and its counts mean nothing without it"
    if records.select("verdict") and "judged_by" not in records.first("run"):
        return (f"{origin} has verdicts but no survey: the pmuboot that wrote it did not store "
                "the counts; run `validate` again with this one")
    return f"{origin} has no survey; `judge` takes the results of a boot that ran `validate`"


def _opening(records: Records, survey: Survey) -> Records:
    """If `run` is lost, the suite still tells whether the counts are modelled."""
    core = survey.suite["core"]
    platform = "model" if "modelled" in core else "unknown"
    run: Record = {"type": "run", "format": FORMAT, "platform": platform, **records.first("run")}
    return Records([{**run, "judged_by": VERSION}, *records.select("cpu")])


def _join(validations: list[Validation], later: Validation) -> None:
    survey = later.survey
    earlier = [each for each in validations if each.survey.request == survey.request]
    if not earlier or not (survey.resumed or "only" in survey.suite):
        validations.append(later)
        return
    verdicts = earlier[-1].verdicts
    # The machine gave a resumed run's verdicts, and none before on those events.
    supersedes = survey.resumed and survey.suite.get("only") == earlier[-1].survey.suite.get("only")
    for name, verdict in later.verdicts.items():
        if supersedes or name not in verdicts or (verdicts[name].incomplete
                                                  and not verdict.incomplete):
            verdicts.pop(name, None)
            verdicts[name] = verdict


class _Program:
    """Runs in a folder that is laid out as a stick, so that verdicts name files as a boot does."""

    def __init__(self, folder: Path, inputs: Inputs, notes: list[str]) -> None:
        build_if_missing(BUILD / "native/judge", "judge")
        self.path = require_file(BUILD / "native/judge", "the Linux build of the validation code",
                                 "run 'make judge'").absolute()
        self.folder, self.inputs, self.notes = folder, inputs, notes
        self.misfit = ""  # why the event files did not load for some core
        self.rules = (require_file(inputs.rules, "rules file").read_bytes() if inputs.rules
                      else None)
        (folder / "stick").mkdir()
        self.events = [self._place(path, number) for number, path in enumerate(inputs.events, 1)]

    def _place(self, path: Path, number: int) -> str:
        at_root = self.inputs.needs_load(path)
        name = _name_of(path) if at_root else jobs.events_folder(number)
        files = {name: path} if at_root else jobs.event_files(path, name)
        for target, source in files.items():
            link = self.folder / "stick" / target
            if link.exists():
                raise Error(f"two of the --events are called {name}; rename one")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source.absolute())
        return name

    def run(self, survey: Survey, surveys: list[Survey]) -> Validation | None:
        """The other surveys of its core lend the counts that it lacks. None if it is damaged."""
        cpu = survey.suite["cpu"]
        others = [each for each in surveys if each is not survey and each.suite["cpu"] == cpu]
        lines = (line for each in [survey, *others] for line in each.lines)
        (self.folder / "survey").write_text("\n".join(lines), "utf-8")
        own_rules = survey.suite.get("rules", "").encode(errors="replace")
        (self.folder / "rules").write_bytes(own_rules if self.rules is None else self.rules)

        done = self._start(self.events)
        other_events = bool(self.events) and done.returncode != BAD_EVENTS
        if done.returncode == BAD_EVENTS:
            # A hybrid part has a file for each type of core, so to fit one type is enough.
            self.misfit = decode(done.stderr).replace("'load --force'", "--force")
            self.notes.append(f"CPU {cpu} keeps the machine's definitions: {self.misfit}")
            done = self._start([])
        if done.returncode == BAD_SUITE:
            self.notes.append(f"{survey.origin}: cannot use the survey of CPU {cpu}: "
                              f"{decode(done.stderr)}")
            return None
        if done.returncode:
            raise Error(decode(done.stderr) or f"{self.path} failed (status {done.returncode})")

        *records, summary = Records.parse(done.stdout)
        if damaged := summary.pop("damaged"):
            self.notes.append(f"CPU {cpu}: {damaged} damaged part(s) of the survey are left out")
        last = [*itertools.takewhile(lambda each: each["type"] == "text", reversed(records))]
        return Validation(survey, summary, dict(_verdicts(records)), other_events,
                          "".join(each["text"] for each in reversed(last)))

    def _start(self, events: list[str]) -> subprocess.CompletedProcess[bytes]:
        name = str(self.inputs.rules or jobs.USER_RULES)
        return subprocess.run([self.path, "../survey", "../rules", name,
                               "force" if self.inputs.force else "", *events],
                              cwd=self.folder / "stick", capture_output=True, check=False)


def _verdicts(records: list[Record]) -> Iterator[tuple[str, Verdict]]:
    text, verdict = "", {}
    for record in records:
        if record["type"] == "text":
            text += record["text"]
        elif record["type"] == "verdict":
            verdict = record
        else:
            yield verdict["event"], Verdict(verdict, text, record["incomplete"], record["refused"])
            text = ""


def as_file(records: Records) -> str:
    return "".join(map(as_line, records))
