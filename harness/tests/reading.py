"""Ways of reading records that several test files share."""

import math

from pmuboot.report import machines, page


def rate(records, **fields):
    """The net count per iteration of the one `count` record with these fields."""
    count = records.one("count", **fields)
    return count["net"] / count["iterations"]


def declared(does, quantities):
    """The range of a sum of quantities, by the `does` field of a kernel's record."""
    ranges = [does.get(quantity, (0, 0)) for quantity in quantities]
    return (sum(low for low, _ in ranges),
            sum(math.inf if high is None else high for _, high in ranges))


def by_line(lines, records):
    """The records of each line, for lines that each end in one `tsc` record or in an error."""
    groups = [[]]
    for record in records:
        if record["type"] in ("count", "tsc", "error"):
            groups[-1].append(record)
        if record["type"] in ("tsc", "error"):
            groups.append([])
    return dict(zip(lines, groups[:-1], strict=True))


def report(path):
    """The page that `pmuboot report` makes of a sound results file."""
    problems = []
    html = page.render(machines.load([path], problems), problems)
    assert not problems, problems
    return html
