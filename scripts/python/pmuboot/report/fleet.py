"""The table that opens the page: a row for each machine, with its selftest and its verdicts."""

from collections import Counter

from pmuboot.report import verdicts
from pmuboot.report.machines import Boot, Machine
from pmuboot.report.markup import Html, badge, browser, cell, join, mark, tag
from pmuboot.results import VERDICTS

SELFTEST_WORST_FIRST = ("failed", "unfinished", "not run", "passed")
HEADINGS = ["Machine", "Core", "Microcode", "Selftest",
            *(word.capitalize() for word in VERDICTS), "Errors"]


class Fleet:
    def __init__(self) -> None:
        self.rows: list[tuple[str, Html]] = []  # each with the worst outcome of its selftests

    def add(self, anchor: str, machine: Machine) -> None:
        selftests = [each for boot in machine.boots for each in _selftests(boot)]
        details = dict(selftests or [("not run", "")])
        worst = min(details, key=SELFTEST_WORST_FIRST.index)
        outcomes = join(tag("div", badge(word), " ", tag("small", detail))
                        for word, detail in details.items())

        tally = Counter(str(verdict.get("verdict")) for verdict in machine.select("verdict"))
        cpus, errors = machine.select("cpu"), len(machine.select("error"))
        name = [tag("a", machine.name, href=f"#{anchor}"), " ", mark(machine.mark)]
        if tally and not verdicts.is_finished(machine):
            name.append(tag("div", tag("small", "Its validation did not finish.")))
        cores, microcodes = (", ".join(dict.fromkeys(str(cpu[key]) for cpu in cpus if key in cpu))
                             for key in ("uarch", "microcode"))
        # Without a validation the cells are empty, since 0 refuted would read as a clean bill.
        cells = [cell(join(name)), cell(cores), cell(microcodes),
                 cell(outcomes, SELFTEST_WORST_FIRST.index(worst)),
                 *(cell(tally[word] if tally else None) for word in VERDICTS),
                 cell(errors)]
        kinds = [*(f"selftest {word}" for word in details), *tally, *["errors"] * bool(errors)]
        self.rows.append((worst, tag("tr", *cells, data_kinds=",".join(kinds))))

    def html(self) -> Html:
        """Machines whose selftest did not pass come first."""
        rows = sorted(self.rows, key=lambda row: SELFTEST_WORST_FIRST.index(row[0]))
        tally = Counter(worst for worst, _ in rows)
        kinds = [*(f"selftest {word}" for word in tally), "refuted", "suspect", "errors"]
        return join([tag("p", "Selftest: ", *(join([f"{count} ", badge(word), " "])
                                              for word, count in tally.items())),
                     browser(HEADINGS, [row for _, row in rows], kinds)])


def _selftests(boot: Boot) -> list[tuple[str, object]]:
    """The outcome of each, and a line about it. One begins with `pmu` and ends with `verdict`."""
    found: list[tuple[str, object]] = []
    for record in boot.records.select("selftest"):
        check = record.get("check")
        if check != "pmu" and found and found[-1][0] == "unfinished":
            found.pop()
        if check == "verdict":
            found.append(("passed" if record.get("result") == "pass" else "failed",
                          record.get("detail")))
        else:
            found.append(("unfinished", f"stopped at the check '{check}'"))
    return found
