"""Surveys on the host: `compare` names the events that changed, and the report draws them."""

import json
import re
from copy import deepcopy

import pytest

from pmuboot.results import Records

EVENTS = [{"EventName": name, "EventCode": code, "UMask": umask} for name, code, umask in [
    ("MY.BRANCHES", "0xc4", "0x00"), ("MY.<b>LOADS", "0xd0", "0x81"), ("MY.FAR", "0xc4", "0x40"),
    ("MY.L1_MISS", "0xd1", "0x08"), ("MY.MISPREDICTS", "0xc5", "0x00")]]


def survey(boot, *model_args):
    return boot("load my.json", "validate --length 1000", model_args=model_args,
                files={"my.json": json.dumps(EVENTS)}).records


def changed(done):
    return re.findall(r"^ *DIFFERENT +(\S+)", done.stdout, re.MULTILINE)


def test_compare_names_the_event_that_changed_and_no_noise(boot, pmuboot, save):
    """No rule knows these names, so their verdicts stay as they are."""
    before = save(survey(boot))
    done = pmuboot("compare", before, save(survey(boot, "noise=1", "overcount=all:0xd0")))
    assert done.returncode == 1 and changed(done) == ["MY.<b>LOADS"], done.stdout
    old, new = re.search(r"([\d.]+) an iteration in A, ([\d.]+) in B", done.stdout).groups()
    assert float(new) == pytest.approx(3 * float(old), rel=0.01)


def test_a_small_change_to_an_exact_count_on_one_kernel_is_seen(boot, pmuboot, save):
    before = survey(boot)
    after = Records(deepcopy(before))
    [signature] = [r for r in after.select("survey", event="MY.BRANCHES") if "counts" in r]
    place = [kernel["name"] for kernel in after.one("suite")["kernels"]].index("loop")
    signature["counts"][place] = [count * 11 // 10 for count in signature["counts"][place]]
    done = pmuboot("compare", save(before), save(after))
    assert changed(done) == ["MY.BRANCHES"] and "loop: 1 an iteration in A, 1.1" in done.stdout


def test_results_without_a_survey_still_compare(boot, pmuboot, save):
    whole = survey(boot)
    bare = [record for record in whole if record["type"] not in ("suite", "survey")]
    assert pmuboot("compare", save(bare), save(whole)).returncode == 0
    assert pmuboot("compare", save(whole), save(bare)).returncode == 0


def test_the_report_draws_events_against_kernels(boot, pmuboot, save, tmp_path):
    records, page = survey(boot), tmp_path / "page.html"
    assert pmuboot("report", save(records), "-o", page).returncode == 0
    section = page.read_text().split("Events against kernels")[-1].split("</section>")[0]
    kernels = [kernel["name"] for kernel in records.one("suite")["kernels"]]
    assert re.findall(r"<text [^>]*>([^<]*)", section) == kernels
    assert "MY.&lt;b&gt;LOADS" in section and "MY.FAR" not in section
    names = re.findall(r"<tr><td[^>]*>([^<]+)", section)
    assert len(names) > 3 and names == sorted(names)

    bars = re.search(r"MY.MISPREDICTS.*?<path d=\"([^\"]*)", section)[1]
    heights = {kernels[int(x) // 9]: int(h) for x, h in re.findall(r"M(\d+) 16v-(\d+)", bars)}
    assert heights["branch-random"] > 1 and "loop" not in heights and max(heights.values()) == 16
