"""Uncore events count beside the core's on the model, and have a status where they cannot."""

import csv

import pytest

from pmuboot import NotMeasured, Results

FILES = {
    "good.txt": b"# Westmere's L3 misses\r\nmsr_391=1.msr_3C0=0x400109 msr_3B0 raw misses\r\n"
                b"msr_E01=1 msr_3B0 other generation\r\n",
    "bad.txt": b"msr_10 TSC\nmsr_391=zz msr_3B0 X\n",
}
RUN = "run chase --size 4M -n 1000 -r 3 "
JOB = (
    "demo uncore",
    RUN + "-e instructions,uncore-clock,power/energy-pkg/," + ",".join(["uncore-l3-misses"] * 9),
    "describe uncore-l3-misses",
)
WESTMERE_JOB = (*JOB, RUN + "--msr-config good.txt", RUN + "--msr-config bad.txt")
# The unit that sees the L3, the passes that nine events take on it, what else is there, and the
# number of the demo's expectations.
PARTS = {
    "westmere": ("uncore", 2, {"uncore-clock"}, 4),
    "skylake": ("uncore_cbox", 5, {"uncore-clock", "power/energy-pkg/"}, 6),
    "zen3": ("amd_l3", 2, {"power/energy-pkg/"}, 4),
}


def plain_counts(records):
    return [count for count in records.select("count") if "demo" not in count]


@pytest.mark.parametrize("profile", PARTS)
def test_units_count_in_as_many_passes_as_they_need(boot, profile):
    unit, passes, others, checks = PARTS[profile]
    job = WESTMERE_JOB if profile == "westmere" else JOB
    records = boot(*job, cpu=profile, files=FILES).records
    assert [check["held"] for check in records.select("check")] == [True] * checks
    assert records.one("event", name="uncore-l3-misses")["unit"] == unit

    counts = plain_counts(records)
    misses = [count for count in counts if count["event"] == "uncore-l3-misses"]
    assert {count["counter"].split(".")[0] for count in misses} == {unit}
    assert {count["pass"] for count in misses} == set(range(passes))
    assert {count["status"] for count in misses} == {"ok"}
    for count in counts[1:3]:
        assert count["status"] == ("ok" if count["event"] in others else "unsupported")
        if count["status"] == "ok" and count["counter"] == "power":
            assert count["joules"] == pytest.approx(count["net"] / count["counts_per_joule"],
                                                    abs=1e-6)


def test_an_msr_config_is_followed_or_refused_by_line(boot):
    records = boot(*WESTMERE_JOB, cpu="westmere", files=FILES).records
    raw = records.one("count", event="raw misses")
    named = next(count for count in plain_counts(records) if count["event"] == "uncore-l3-misses")
    assert raw["counter"] == "msr_3b0"
    assert raw["net"] == pytest.approx(named["net"], abs=100) and raw["net"] > 100
    assert records.one("count", event="other generation")["status"] == "unsupported"
    assert "bad.txt:2: 'zz'" in records.one("error")["message"]
    assert not records.select("count", event="TSC")


LINES = 4096
READS, WRITES = "memory-read-bytes", "memory-write-bytes"
STREAM = f"-n {LINES} -r 3 -e {READS},{WRITES}"
MEMORY_JOB = (f"run bandwidth-read {STREAM} --per-box", f"run bandwidth-write {STREAM},stores")
SERVER_JOB = (
    *MEMORY_JOB,
    f"run bandwidth-read -n {LINES} -r 1 --per-box -e uncore-l3-misses,uncore-clock "
    "-e uncore_imc_2/cas_count_read/ --metric slices=source_count(uncore-l3-misses)",
    # The boot CPU's timer interrupt follows the host's clock, and may add lines to one repeat.
    f"run bandwidth-read -n {LINES} -r 3 -e {READS} --cpu 0,1 --node 1",
    f"snippet pause.bin -n 100 -r 3 --aggregate min --per-box -e {READS}",
    "run loop -n 1000 -r 1 --per-box -e uncore_upi/event=1/",
    f"snippet ud2.bin --per-box -e {READS}",
    "profile loop --per-box",
)
# The boxes that count memory's bytes, and those that are listed with a status.
MEMORY_BOXES = {
    "skylakesp": ({0, 1, 3, 4}, {2, 5}),  # channel 5 has no memory, and its clock is stopped
    "goldencove": ({0, 1, 4, 5, 6, 7}, set()),
    "zen5": (set(range(6)), set()),
}
SLICES = {"skylakesp": 10, "goldencove": 12}


def boot_with_memory(boot, profile):
    if profile not in SLICES:
        return boot(*MEMORY_JOB, "run loop -r 1 -e uncore_cha/event=1/", cpu=profile)
    demo, stuck = (["demo uncore"], ["uncore-stuck=imc5"]) if profile == "skylakesp" else ([], [])
    return boot(*SERVER_JOB, *demo, cpu=profile, smp=2, packages=2,
                model_args=["uncore-held=upi1", *stuck],
                files={"pause.bin": b"\xf3\x90", "ud2.bin": b"\x0f\x0b"})


def measurements(boot, profile):
    return Results(boot_with_memory(boot, profile).records, modelled=True).measurements


@pytest.mark.parametrize("profile", MEMORY_BOXES)
def test_a_stream_moves_64_bytes_an_iteration(boot, profile):
    read, write, *_ = measurements(boot, profile)
    assert read[READS].per_iteration == pytest.approx(64, rel=0.05)
    assert write[WRITES].per_iteration == pytest.approx(64, rel=0.05)
    assert read[WRITES].per_iteration < 4 and write[READS].per_iteration < 4
    assert write["stores"].net == 8 * LINES
    assert read[READS]["scale"] == 64 and not write.box_counts


@pytest.mark.parametrize("profile", MEMORY_BOXES)
def test_the_boxes_add_up_and_an_absent_one_has_no_number(boot, profile):
    counting, absent = MEMORY_BOXES[profile]
    read = measurements(boot, profile)[0]
    boxes = read.boxes(READS)
    assert len(read.counts) == 2 and set(boxes) >= counting | absent
    assert {number for number, box in boxes.items() if box.ok and box.net} == counting
    assert read[READS]["boxes"] == sum(box.ok for box in boxes.values())
    runs = zip(*(boxes[number].raw for number in counting))
    assert [sum(run) for run in runs] == read[READS].raw
    for number in absent:
        with pytest.raises(NotMeasured):
            boxes[number].net


def test_a_sum_says_when_it_leaves_out_a_box_that_is_there(boot):
    assert "clock stands still" in measurements(boot, "skylakesp")[0][READS]["note"]
    assert "note" not in measurements(boot, "zen5")[0][READS]


@pytest.mark.parametrize("cpu", ["goldencove", "intel-graniterapids-658x.txt"])
def test_a_frozen_box_that_is_in_use_gives_no_number(boot, cpu_named, cpu):
    ubox = "uncore_ubox/event=0x42,umask=1/"
    records = boot(f"run loop -n 1000 -r 1 -e {READS},{ubox}", cpu=cpu_named(cpu),
                   model_args=["uncore-stuck=imc1+ubox", "unknown-events=zero"]).records
    counted = Results(records, modelled=True).measurements[0]
    assert counted[READS].status == "stuck"
    assert counted[ubox].status == ("unsupported" if cpu == "goldencove" else "stuck")


@pytest.mark.parametrize("profile", SLICES)
def test_a_server_counts_its_slices_and_its_clock(boot, profile):
    counted = measurements(boot, profile)[2]
    assert counted.metric("slices").value == SLICES[profile]
    slices = counted.boxes("uncore-l3-misses").values()
    shares = [box.net * SLICES[profile] / LINES for box in slices]
    assert shares == pytest.approx([1] * SLICES[profile], abs=0.25)
    assert 0.2 < counted["uncore-clock"].net / counted.tsc.net < 4
    assert counted["uncore_imc_2/cas_count_read/"].status == "unsupported"


@pytest.mark.parametrize("profile", SLICES)
def test_a_count_is_of_the_measured_cpus_package(boot, profile):
    far, near = (each[READS] for each in measurements(boot, profile)[3:5])
    assert (far["package"], near["package"]) == (0, 1)
    assert far.per_iteration < 8 and near.per_iteration == pytest.approx(64, rel=0.05)


def test_a_box_has_its_own_baseline_and_sampling_has_no_boxes(boot):
    snippet = measurements(boot, "goldencove")[5]
    baselines = zip(*(box["baseline"] for box in snippet.boxes(READS).values()))
    assert [sum(run) for run in baselines] == snippet[READS]["baseline"]
    assert "no --per-box" in boot_with_memory(boot, "goldencove").records.one("error")["message"]


def test_one_busy_box_spoils_only_the_sum_and_a_fault_spoils_all(boot):
    links, faulted = measurements(boot, "goldencove")[6:8]
    clock = links.counts[0]
    assert clock.status == "busy" and "boxes" not in clock
    assert links.boxes(clock.name)[1].status == "busy" and links.boxes(clock.name)[0].net > 0
    assert {count.status for count in (*faulted.counts, *faulted.box_counts)} == {"fault"}


def test_a_unit_that_the_part_lacks_gives_no_number(boot):
    assert measurements(boot, "zen5")[2]["uncore_cha/event=1/"].status == "unsupported"


def test_the_demo_sets_the_controllers_against_the_clock(boot):
    result = boot_with_memory(boot, "skylakesp")
    assert [check.get("held") for check in result.records.select("check")] == [True] * 7
    shown = result.console[result.console.index("== Demo uncore"):]
    assert "by the clock" in shown and "each of the L3's 10 slices" in shown
    assert max(map(len, shown.splitlines())) <= 79


def test_the_host_tells_a_box_from_the_sum(boot, pmuboot, save):
    records = boot_with_memory(boot, "zen5").records
    moved = [record | {"event": WRITES if record["event"] == READS else READS}
             if record.get("box") == 5 else record for record in records]
    first, second = save(records), save(moved)

    rows = csv.DictReader(pmuboot("export", first).stdout.splitlines())
    assert [row["box"] for row in rows if row["event"] == READS] == ["", *"012345", ""]
    perf = pmuboot("export", "--format", "perf", first).stdout
    assert perf.count("# ") == 3 and f",{READS} [amd_umc_5]," in perf
    assert pmuboot("compare", first, first).returncode == 0
    changed = pmuboot("compare", first, second)
    assert changed.returncode == 1 and "box=5" in changed.stdout and "box=3" not in changed.stdout
