"""The verdicts of `validate` on one machine, with their evidence."""

from collections import Counter

from pmuboot.report import fields
from pmuboot.report.machines import Machine
from pmuboot.report.markup import Html, badge, browser, cell, fact, join, number, remembered, tag
from pmuboot.results import VERDICTS, Record

EVIDENCE = {"cause": "Cause", "suggestion": "Suggestion",
            "rule": "Rule", "rule_at": "Rule at", "basis": "Basis", "checks": "Rules tried",
            "events": "Its events, an iteration", "values": "Its value on each kernel",
            "branch_records": "Branch records, an iteration", "left_out": "Kernels left out",
            "formula": "Tracks", "residual": "Residual", "nature": "Nature",
            "repeatable": "Repeatable", "select": "Select", "extra": "Extra MSR",
            "source": "Source", "source_version": "Version", "errata": "Errata",
            "deprecated": "Deprecated", "description": "Description"}


def table(machine: Machine) -> Html:
    verdicts = sorted(machine.select("verdict"), key=rank)
    if not verdicts:
        return Html()
    descriptions = {event["name"]: event.get("description") for event in machine.select("event")}
    rows = [_row({"description": descriptions.get(v["event"]), **v}) for v in verdicts]
    tally = Counter(verdict["verdict"] for verdict in verdicts)
    return join([
        tag("p", *(join([f"{count} ", badge(word), " "]) for word, count in tally.items())),
        None if is_finished(machine) else tag(
            "p", "This validation did not finish: some events have no verdict.", class_="problems"),
        browser(["Event", "CPU", "Verdict", "Kernel", "Expected", "Measured", "Evidence"],
                rows, tally)])


def rank(verdict: Record) -> int:
    return VERDICTS.index(verdict["verdict"])


def is_finished(machine: Machine) -> bool:
    last = [record for boot in machine.boots for record in boot.records
            if record["type"] in ("verdict", "validation")][-1]
    return bool(last.get("finished"))


def _row(verdict: Record) -> Html:
    """A fleet has too many of these for tag(), so it is put together from remembered parts."""
    word = VERDICTS[rank(verdict)]
    evidence = "".join([fact(label, value if isinstance(value, str) else str(_plain(value)))
                        for name, label in EVIDENCE.items()
                        if (value := verdict.get(name)) not in (None, "")])
    if "reproduce" in verdict:
        evidence += _reproduce(str(verdict["reproduce"]))
    expected = fields.interval(*verdict["expected"]) if "expected" in verdict else None
    return Html(f'<tr data-kinds="{word}">{cell(verdict["event"])}{cell(verdict.get("cpu"))}'
                f'{_verdict_cell(word)}{cell(verdict.get("bench"))}{cell(expected)}'
                f'{cell(verdict.get("measured"))}<td><details>{_summary(str(gist(verdict)))}'
                f'<dl>{evidence}</dl></details></td></tr>')


@remembered
def _verdict_cell(word: str) -> Html:
    return cell(badge(word), VERDICTS.index(word))


@remembered
def _summary(text: str) -> Html:
    return tag("summary", text)


@remembered
def _reproduce(line: str) -> Html:
    return fact("Reproduce", tag("code", line))


def gist(verdict: Record) -> object:
    return verdict.get("reason") or verdict.get("rule") or verdict.get("formula") or "definition"


def _plain(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(part)}" for name, part in value.items())
    return number(value) if isinstance(value, float) else value
