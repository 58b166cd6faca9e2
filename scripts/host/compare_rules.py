"""Pairs the records of two runs and decides, for each pair, whether they agree."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum

from harness.results import Record
from scripts.host.runs import SETTINGS, Run, describe_settings, net_values

# The types that are compared, and the field that names each record.
SUBJECTS = {"count": "event", "tsc": "type", "metric": "metric", "check": "what",
            "verdict": "event", "error": "message"}

MACHINE_FIELDS = ("vendor", "brand", "family", "model", "stepping", "core_type", "microcode",
                  "hypervisor", "general_counters", "fixed_counters")


class Outcome(Enum):
    SAME = "same"
    NEW = "new"
    DIFFERENT = "DIFFERENT"
    MISSING = "MISSING"
    UNFINISHED = "UNFINISHED"

    @property
    def fails(self) -> bool:
        return self not in (Outcome.SAME, Outcome.NEW)


@dataclass(frozen=True)
class Finding:
    """One row of the comparison. `a` and `b` are the two sides as they are shown."""

    outcome: Outcome
    group: str
    name: str
    a: str
    b: str
    why: str = ""


@dataclass(frozen=True)
class Span:
    """The least and the greatest value that the repeats gave."""

    low: float
    high: float
    exact: bool

    def __str__(self) -> str:
        ends = sorted({self.low, self.high})
        return "..".join(str(end) if isinstance(end, int) else f"{end:.10g}" for end in ends)


def machine_differences(a: Run, b: Run) -> list[str]:
    """Each as `microcode: 0xd6 in A, 0xf0 in B`, once however many CPUs share it."""
    pairs = [(name, a.records[0].get(name), b.records[0].get(name))
             for name in ("platform", "version")]
    for old in a.records.select("cpu"):
        for new in b.records.select("cpu", cpu=old.get("cpu")):
            pairs += [(name, old.get(name), new.get(name)) for name in MACHINE_FIELDS]
            if old.get("firmware") and new.get("firmware"):
                pairs.append(("firmware", old["firmware"], new["firmware"]))
    return list(dict.fromkeys(f"{name}: {_fact(old)} in A, {_fact(new)} in B"
                              for name, old, new in pairs if old != new))


def _fact(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={part}" for name, part in value.items())
    return "none" if value is None else str(value)


def index(run: Run, tsc: bool) -> dict[tuple[str, int], Record]:
    """The records to compare, by what they are of and by how often that has come before."""
    seen: Counter[str] = Counter()
    found = {}
    for record in run.records:
        kind = record["type"]
        if kind in SUBJECTS and (tsc or kind != "tsc"):
            key = repr((kind, record[SUBJECTS[kind]].lower(), _settings(record)))
            seen[key] += 1
            found[key, seen[key]] = record
    return found


def _settings(record: Record) -> Record:
    # A verdict's `bench` is evidence, which may change while the verdict stands.
    names = ("cpu",) if record["type"] == "verdict" else SETTINGS
    return {name: record.get(name) for name in names}


def compare(a: Run, b: Run, tolerance: float, tsc: bool) -> list[Finding]:
    """In A's order, then what only B has. The tolerance is in per cent."""
    before, after = index(a, tsc), index(b, tsc)
    findings = []
    for key, record in (before | after).items():
        old, new = before.get(key), after.get(key)
        kind, turn = record["type"], key[1]
        group = f"{kind} {describe_settings(_settings(record))}".strip()
        name = record[SUBJECTS[kind]] + (f" #{turn}" if turn > 1 else "")
        outcome, why = _judge(old, new, tolerance)
        findings.append(Finding(outcome, group, name, _show(old), _show(new), why))
    ends = ["finished" if run.finished else "cut short" for run in (a, b)]
    outcome = Outcome.SAME if a.finished and b.finished else Outcome.UNFINISHED
    return findings + [Finding(outcome, "run", "end", ends[0], ends[1])]


def _judge(old: Record | None, new: Record | None, tolerance: float) -> tuple[Outcome, str]:
    if not new:
        was_error = old and old["type"] == "error"
        return (Outcome.NEW, "the error is gone") if was_error else (Outcome.MISSING, "")
    if not old:
        return Outcome.DIFFERENT if new["type"] == "error" else Outcome.NEW, ""
    if _state(old) != _state(new):
        return Outcome.DIFFERENT, str(new.get("reason", ""))
    a, b = _span(old), _span(new)
    if not a or not b:
        return Outcome.SAME, ""
    exact = a.exact and b.exact
    gap = max(a.low, b.low) - min(a.high, b.high)
    scale = max(abs(a.low), abs(a.high))
    if gap <= (0 if exact else scale * tolerance / 100):
        return Outcome.SAME, "exact" if exact else "by spread"
    change = gap if b.low > a.high else -gap
    why = f"{'exact' if exact else 'by spread'}: {change:+.6g}"
    return Outcome.DIFFERENT, why + (f" ({100 * change / scale:+.3g}%)" if scale else "")


def _state(record: Record) -> str:
    if record["type"] == "verdict":
        return str(record["verdict"])
    if record["type"] == "error":
        return "error"
    if record["type"] == "check" and record["status"] == "ok":
        return "held" if record.get("held") else "not held"
    return str(record["status"])


def _show(record: Record | None) -> str:
    return str(_span(record) or _state(record)) if record else "-"


def _span(record: Record) -> Span | None:
    if record["type"] not in ("count", "tsc", "metric") or record["status"] != "ok":
        return None
    return _metric_span(record) if record["type"] == "metric" else _reading_span(record)


def _reading_span(reading: Record) -> Span:
    values = net_values(reading)
    # A lone repeat agrees with itself, which shows nothing.
    return Span(min(values), max(values), len(values) > 1 and len(set(values)) == 1)


def _metric_span(metric: Record) -> Span:
    """Terms may come from different passes, so any repeat of one may meet any of another."""
    terms = metric["terms"]
    divisors = _sum_ends(terms, "divisor_weight")
    if divisors[0] <= 0:  # an unbounded range would agree with anything
        return Span(metric["value"], metric["value"], False)
    ratios = [top / bottom for top in _sum_ends(terms, "weight") for bottom in divisors]
    return Span(min(ratios), max(ratios), all(_reading_span(term).exact for term in terms))


def _sum_ends(terms: list[Record], weight: str) -> tuple[int, int]:
    weighted = [[term[weight] * value for value in net_values(term)] for term in terms]
    return sum(map(min, weighted)), sum(map(max, weighted))
