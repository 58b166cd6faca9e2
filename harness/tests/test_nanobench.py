"""nanoBench's command lines. The expected figures follow from the pseudo-code in its README."""

import subprocess
from pathlib import Path

import pytest

from harness.tests.limits import TIMEOUT
from harness.tests.reading import by_line
from pmuboot import ROOT, jobs
from pmuboot.line_files import LineFiles
from pmuboot.results import Records

PAUSE, RESUME = ".quad 0xF0B513B1C2813F04", ".quad 0xE0B513B1C2813F04"
NOPS = "-asm '4*|nop|'"
PAUSED = f"-no_mem -asm 'nop; {PAUSE}; 9*|mov rbx, [r14]|; {RESUME}; mov rbx, [rdi]'"

# Each line, and the net count of instructions.
EXACT = {
    f"{NOPS} -unroll_count 10 -loop_count 100": 4000,
    f"{NOPS} -unroll_count 10 -loop_count 100 -basic_mode": 4200,
    f"{NOPS} -unroll 10 -loop 1 -basic": 42,
    f"{NOPS} -u 10 -l 0 -b": 40,
    f"{NOPS} -u 10 -l 100 --method difference": 4000,
    f"{NOPS} -u 10 -n 25 --method difference -df": 100,
    f"{NOPS} -u=10 --loop=3 -df -b -asm_l nop -asm_i '' -v -no_n": 126,
    "-asm '1: lea rax, [rip+1b]; and eax, 63; cmp eax, 5; je 2f; ud2; 2: .balign 64' "
    "-al 5 -df -u 2 -l 2 --method difference": None,
    f"{NOPS} -usr 1 -os 0 -u 10": 40,
    f"{NOPS} -usr 0 -os 1 -u 10": 0,
    f"{NOPS} -usr 0 -os 1 -u 10 -e instructions:uk": 40,
    f"{PAUSED} -u 10": 20,
    f"{PAUSED} -u 10 -n 35": 70,
    f"{PAUSED} -u 10 -l 3 --method difference -df -initial 2": 60,
    f"-no_mem -u 5 -asm 'jmp 1f; ud2; {PAUSE}; {RESUME}; 2: {PAUSE}; nop; {RESUME}; jmp 3f; "
    f"1: {PAUSE}; {RESUME}; jmp 2b; 3:' -b": None,
    # The code loops once for each run so far: the test, 3 initial ones, the baseline and itself.
    "-asm_init 'inc dword ptr [r14]' -asm 'mov ecx, [r14]; 1: dec ecx; jnz 1b' "
    "-u 1 -w 0 -n_m 1 -min -i 3": 1 + 2 * 6,
}
AGGREGATES = {
    "-avg": lambda values: sum(values[2:8]) / 6,
    "-median": lambda values: values[5],
    "-min": min,
    "-max": max,
    "--aggregate median": lambda values: values[4],
}
UNEVEN = ("-asm 'mov ecx, [r14]; imul ecx, ecx; 1: dec ecx; jnz 1b' -asm_init 'inc dword ptr [r14]'"
          " -u 1 --method difference -range")
# Only the baseline runs the NOPs: it is the second run, after the test.
SHRINKING = ("-asm 'cmp dword ptr [r14], 2; jne 1f; 50*|nop|; 1:' -asm_init 'inc dword ptr [r14]' "
             "-u 1 -w 0 -r 1 --method difference")
STOPPED = {
    f"{PAUSED} -usr 1": ("unsupported", None, None),
    f"-no_mem -u 3 -l 9 --method difference -asm '{PAUSE}; inc ebx; cmp ebx, 40; jne 1f; ud2; "
    f"1: {RESUME}'": ("fault", "code", 15),
}
REFUSED = {
    "-asm nop -c 1": "'-c' is ambiguous: it begins -code, ",
    "-asm nop -no_": "-no_mem, -no_normalization",
    "-asm nop -debug": "no debugger",
    "-asm nop -csv": "cycle by cycle",
    "-asm nop -min=3": "takes no value",
    "-asm nop -unrol_count 3": "unknown option '-unrol_count'",
    "-asm nop -usr 0": "nothing would be counted",
    "-asm nop -range --brief": "no room",
    f"-asm '{PAUSE}; {RESUME}'": "need -no_mem",
    f"-no_mem -asm 'nop; {RESUME}; {PAUSE}'": "at offset 1 it is running already",
    f"-no_mem -asm '{PAUSE}'": "ends paused",
}
FIXED = "-asm nop -f -conf cfg.txt -remove -cpu 1"
LOADS = [f"{PAUSED} -u 10 -e loads", "-asm nop -e loads", "-asm nop -no_mem -e loads"]
LINES = [*EXACT, *(f"{UNEVEN} {option}" for option in AGGREGATES), *STOPPED, *REFUSED, FIXED,
         *LOADS, SHRINKING]


class Job:
    """A boot of snippet lines, with each line's records."""

    def __init__(self, boot, typed, **options):
        lines, texts = jobs.lift([
            f"snippet {line}" + " -e instructions" * (line not in (FIXED, *LOADS))
            for line in typed])
        files = {name: data for path, text in texts.items()
                 for name, data in jobs.snippet_files(path, text)}
        self.boot = boot(*lines, **options,
                         files={**files, "cfg.txt": "C0.00 RETIRED\nC4.00 NO_BRANCHES\n"})
        self.records = by_line(typed, self.boot.records)

    def __getitem__(self, line):
        return self.records[line]


@pytest.fixture
def intel(boot):
    return Job(boot, LINES, smp=2)


def test_counts_are_exact(intel):
    for line, instructions in EXACT.items():
        count = intel[line][0]
        assert count.get("status") == "ok" and instructions in (None, count["net"]), line


def test_without_a_global_control_a_pause_stops_each_counter_of_each_pass(boot):
    line = f"{PAUSED} -u 10 -l 3 --method difference -e " + ",".join(["branches"] * 5)
    counts = Job(boot, [line], cpu="k10")[line][:-1]
    assert [count["net"] for count in counts] == [0] * 5 + [60] and counts[-1]["pass"] == 1


def test_aggregates_are_taken_of_each_length(intel):
    nets = set()
    for option, aggregate in AGGREGATES.items():
        count = intel[f"{UNEVEN} {option}"][0]
        raw, baseline = sorted(count["raw"]), sorted(count["baseline"])
        assert len(raw) == len(baseline) == 10
        assert abs(count["net"] - (aggregate(raw) - aggregate(baseline))) <= 0.5, option
        assert (count["net_min"], count["net_max"]) == (raw[0] - baseline[-1],
                                                        raw[-1] - baseline[0])
        nets.add(count["net"])
    assert len(nets) == len(AGGREGATES)


def test_a_negative_difference_is_a_number_with_a_warning(intel):
    count = intel[SHRINKING][0]
    assert count["net"] == 4 - 52 and "lower --unroll" in count["warning"]


def test_a_pause_hides_its_loads_and_leaves_the_tsc_without_a_number(intel):
    count, tsc = intel[LOADS[0]]
    assert (count["net"], count["pauses"], tsc["status"]) == (10, 1, "unsupported")


def test_no_mem_makes_no_access_of_its_own(intel):
    assert [intel[line][0]["overhead"] for line in LOADS[1:]] == [3, 0]


def test_what_cannot_run_has_a_status(intel):
    for line, expected in STOPPED.items():
        assert tuple(map(intel[line][0].get, ("status", "part", "offset"))) == expected, line


def test_bad_input_is_named(intel):
    for line, message in REFUSED.items():
        assert message in intel[line][0]["message"], line


def test_fixed_counters_come_first_and_zeros_leave_only_the_screen(intel):
    assert [(count["event"], count["cpu"]) for count in intel[FIXED][:-1]] == [
        (event, 1) for event in ("instructions", "cycles", "ref-cycles", "RETIRED", "NO_BRANCHES")]
    assert "  RETIRED " in intel.boot.console and "  NO_BRANCHES " not in intel.boot.console


# From the shortest prefix that either of nanoBench's parsers takes: a value, and what it must show.
OPTIONS = {
    "as|m": ("'|7'", "code_bytes", 7),
    "asm_i|nit": ("nop", "init_text", "nop"),
    "asm_l|ate_init": ("nop", "late_init_text", "nop"),
    "asm_o|ne_time_init": ("nop", "one_time_init_text", "nop"),
    "cod|e": ("two.bin", "code_bytes", 2),
    "code_i|nit": ("two.bin", "init", "two.bin"),
    "code_l|ate_init": ("two.bin", "late_init", "two.bin"),
    "code_o|ne_time_init": ("two.bin", "one_time_init", "two.bin"),
    "con|fig": ("cfg.txt", "event", "MINE"),
    "ms|r_config": ("msr.txt", "event", "APERF"),
    "f|ixed_counters": ("", "event", "ref-cycles"),
    "u|nroll_count": ("7", "unroll", 7),
    "l|oop_count": ("2", "iterations", 2000),
    "w|arm_up_count": ("2", "warm_ups", 2),
    "i|nitial_warm_up_count": ("2", "initial_warm_ups", 2),
    "al|ignment_offset": ("2", "alignment", 2),
    "av|g": ("", "aggregate", "trimmed-mean"),
    "me|dian": ("", "aggregate", "upper-median"),
    "mi|n": ("", "aggregate", "min"),
    "ma|x": ("", "aggregate", "max"),
    "ra|nge": ("", "aggregate", "median"),
    "b|asic_mode": ("", "method", "basic"),
    "no_m|em": ("", "no_mem", True),
    "df|": ("", "drain", True),
    "us|r": ("1", "counted_in", "u"),
    "o|s": ("0", "counted_in", "u"),
}


def prefixes(option):
    shortest, rest = option.split("|")
    return ["-" + shortest + rest[:more] for more in range(len(rest) + 1)]


def test_every_prefix_under_linux(tmp_path):
    for name, data in {"nop.bin": b"\x90", "two.bin": b"\x90\x90", "cfg.txt": b"C0.00 MINE\n",
                       "msr.txt": b"msr_0xe8 APERF\n"}.items():
        (tmp_path / name).write_bytes(data)
    cases = [(f"snippet -code nop.bin {prefix} {value}", field, expected)
             for option, (value, field, expected) in OPTIONS.items()
             for prefix in prefixes(option)]
    done = subprocess.run([ROOT / "scripts/pmuboot", "native", "--out", "out",
                           *(line for line, *_ in cases)],
                          cwd=tmp_path, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0, done.stderr
    records = Records.parse((tmp_path / "out").read_bytes())
    last_counts = [records[at - 1] for at, record in enumerate(records) if record["type"] == "tsc"]
    assert len(last_counts) == len(cases)
    for (line, field, expected), count in zip(cases, last_counts):
        assert count.get(field) == expected, line


def test_a_connection_sends_the_file_of_every_prefix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "body", "named":
        Path(name).write_bytes(b"\x90")
    for option in OPTIONS:
        for prefix in prefixes(option) if option.startswith(("co", "ms")) else []:
            for words in f"{prefix} named", f"-{prefix}=named":
                assert set(LineFiles().prepare(f"snippet body {words}", 1, {})[1]) == {
                    "body", "named"}, words
