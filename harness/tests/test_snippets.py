"""The snippet command. Snippets check their own surroundings, and run UD2 if those are wrong."""

from functools import cache

import pytest

from harness.tests.reading import by_line
from pmuboot.assembler import assemble


def unless(condition):
    return f"j{condition} 9f; ud2; 9:"


AREAS = ["r14", "rdi", "rsi", "rbp", "rsp"]
EDGES = [f"qword ptr [{area}{end}]" for area in AREAS for end in ("-0x80000", "+0x7fff8")]
OTHERS = ["rax", "rbx", "rcx", "rdx", *(f"r{n}" for n in (8, 9, 10, 11, 12, 13, 15))]

SOURCES = {
    "three": "add rax, rbx; mov rcx, [r14]; mov [rdi], rcx",
    "nop": "nop",
    "mark": ";".join(f"mov {edge}, {n + 1}" for n, edge in enumerate(EDGES)),
    "marked": ";".join(f"cmp {edge}, {n + 1}; {unless('e')}" for n, edge in enumerate(EDGES)),
    "far": "mov rax, [r14+0x3ffff8]; mov rax, [r14-0x400000]",
    "set": "mov rax, -1; mov rcx, -2; mov rdx, -3; mov rbx, -4; pcmpeqd xmm3, xmm3; stc",
    "kept": f"{unless('c')} movq r8, xmm3;" + ";".join(
        f"cmp {register}, {value}; {unless('e')}" for register, value in
        [("rax", -1), ("rcx", -2), ("rdx", -3), ("rbx", -4), ("r8", -1)]) + "stc",
    "count": "inc qword ptr [r14]",
    "counted": f"cmp qword ptr [r14], 1; {unless('e')}",
    "at0": f"1: lea rax, [rip+1b]; and eax, 63; {unless('z')} .balign 64",
    "at37": f"1: lea rax, [rip+1b]; and eax, 63; cmp eax, 37; {unless('e')} .balign 64",
    "wreck": "mov dword ptr [r14], 0x6000; ldmxcsr [r14]; fld1; xor eax, eax;"
             + "".join(f"mov {segment}, ax;" for segment in ("ds", "es", "fs", "gs", "ss"))
             + "".join(f"mov {register}, -1;" for register in AREAS[1:] + OTHERS) + "std; sti",
    "wreck14": "xor r14d, r14d",
    "fresh": f"stmxcsr [r14]; cmp dword ptr [r14], 0x1f80; {unless('e')}"
             f"pushfq; pop rax; test eax, 0x600; {unless('z')}",
    "ticks": "sti; mov ecx, 300000; 1: dec ecx; jnz 1b",
    "quiet": f"mov eax, 0xfee00350; mov eax, [rax]; bt eax, 16; {unless('c')}",  # LINT0 is masked
    "ud": "|3; ud2",
    "de": "xor ecx, ecx; div ecx",
    "bp": "nop; int3",
    "db": "pushfq; or dword ptr [rsp], 0x100; popfq; nop; nop",
    "gp": "|5; movaps xmm0, [r14+1]",
    "pf": "|7; mov rax, [r14-0x80008]",
    "stackless": "xor esp, esp; dec rsp; ud2",
    "ret": "ret",
    "self": "|2; 1: mov byte ptr [rip+1b], 0x90",
    "late": f"inc rbx; cmp rbx, 12; {unless('ne')}",
    "spin": "|4; 1: jmp 1b",
    "lost": "xor esp, esp; 1: jmp 1b",
    "avx": "vpcmpeqd ymm0, ymm0, ymm0; vaddps ymm1, ymm2, ymm2",
    "nopax": "8*|nop ax|",
    "flip": "xor byte ptr [r14], 1; jz 1f; mov rax, [rdi]; 1:",
    "pause": ".quad 0xf0b513b1c2813f04",
}
NOT_CODE = {"empty": b"", "text": "add rax, rbx\n", "wide": "nop".encode("utf-16"),
            "object": b"\x7fELF\x02\x01\x01", "huge": bytes((16 << 20) + 1)}

# Each line, and the instructions that it must count.
EXACT = {
    "three": 3000,
    "three -n 1": 3,
    "three -n 5000": 15000,
    "three -n 1234 --unroll 100": 3702,
    "three -n 199 --unroll 100": 597,
    "three -n 50 --unroll 1 --warm-up 0": 150,
    "three --unroll 1500": 4500,
    "three -n 30 --unroll 7 --init set --late-init mark": 90,
    "-code three -code_init set -unroll_count 7 -loop_count 3 -n_measurements 2": 63,
    "pushpop -n 10": 20,
    "marked --init mark -n 4 --unroll 2": 4 * 2 * len(EDGES),
    "far --size 8M -n 1": 2,
    "kept --init set -n 10": 130,
    "kept --late-init set -n 10 --unroll 3": 130,
    "counted --one-time-init count -n 5": 10,
    "at0 -n 1 --init set": None,
    "at37 -n 8 --unroll 2 --offset 37 --late-init three": None,
    "wreck -n 25 --unroll 10 --init fresh": 25 * 26,
    "wreck14 -n 3": 3,
    "quiet -n 1": 4,
    "ticks -n 1 -r 2 --warm-up 0": 600002,
    "nopax --unroll 1 --loops 100000 -r 1 --warm-up 0": 800000,  # a case reported to nanoBench
}
# The vector, and the part and offset. A trap reports the instruction after it.
FAULTS = {
    "ud": (6, "code", 3),
    "de": (0, "code", 2),
    "bp": (3, "code", 2),
    "db": (1, "code", 10),
    "gp": (13, "code", 5),
    "pf": (14, "code", 7),
    "self": (14, "code", 2),
    "stackless": (6, "code", 5),
    "late -n 30 --unroll 5": (6, "code", 9),
    "late -n 13 --unroll 5": (6, "code", 9),
    "at37 -n 1": (6, "code", 15),
    "nop --init ud": (6, "init", 3),
    "nop --init self": (14, "init", 2),
    "nop --late-init de": (0, "late-init", 2),
    "nop --one-time-init gp --init set": (13, "one-time-init", 5),
    "nop --one-time-init set --init ud": (6, "init", 3),
}
ENDLESS = {
    "spin --max-cycles 200000": ("code", 4),
    "lost --max-cycles 200000": ("code", 2),
    "nop --init spin --max-cycles 200000": ("init", 4),
}
REFUSED = {
    "": "name a file",
    "absent": "cannot read absent",
    "nop --init absent": "cannot read absent",
    "empty": "empty is empty",
    "text": "is text, not machine code",
    "nop --late-init wide": "is text, not machine code",
    "object": "ELF file",
    "huge": "the limit is 16 MiB",
    "pause": "pause and resume",
    "three --unroll 60000000": "lower --unroll",
    "nop three": "unexpected argument 'three'",
    "nop --offset 4096": "from 0 to 4095",
    "nop -n 5 --loops 2": "not both",
    "nop --param 3": "has no parameter",
    "nop --prefetch maybe": "on or off",
    "-asm nop": "no assembler here",
}
CROWDED = "nop -n 5 -e instructions,branches,cycles,branch-misses"
TWO_VALUED = "flip -n 1 -r 6 -e loads,PAPI_LST_INS"
LINES = [*FAULTS, *ENDLESS, *EXACT, "ret", "avx", CROWDED, TWO_VALUED, *REFUSED]


def digest(data):
    value = 0xcbf29ce484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001b3 % 2**64
    return value


@cache
def files():
    code = {name: assemble(source, name) for name, source in SOURCES.items()}
    source = f"{digest(code['three']):016x}\n{SOURCES['three']}"
    return {**code, **NOT_CODE, "pushpop": b"PX", "three.src": source, "set.src": source}


class Job:
    """A boot of snippet lines, with each line's records."""

    def __init__(self, boot, lines, **options):
        self.boot = boot(*(f"snippet {line}" + " -e instructions" * (" -e " not in line)
                           for line in lines), files=files(), **options)
        self.records = by_line(lines, self.boot.records)

    def __getitem__(self, line):
        return self.records[line]


@pytest.fixture(params=["skylake", "k10"])
def job(request, boot):
    return Job(boot, LINES, cpu=request.param)


@pytest.fixture
def intel(boot):
    return Job(boot, LINES, cpu="skylake")


def place(record):
    return record.get("part"), record.get("offset")


def test_counts_are_exact_after_faults_and_timeouts(job):
    for line, instructions in EXACT.items():
        count = job[line][0]
        assert count["status"] == "ok" and count["spread"] == 0, line
        assert instructions in (None, count["net"]), line
        assert count.get("changes_r15", False) == line.startswith("wreck "), line
    assert job.boot.console.count("changes R15") == 1


def test_faults_are_placed(job):
    for line, expected in FAULTS.items():
        for record in job[line]:
            assert record["status"] == "fault" and "net" not in record, line
            assert (record["vector"], *place(record)) == expected, line
    assert job["ret"][0]["vector"] == 13
    assert "#UD (vector 6) at offset 3 of the init" in job.boot.console


def test_endless_code_is_stopped(job):
    for line, expected in ENDLESS.items():
        for record in job[line]:
            assert (record["status"], place(record)) == ("timeout", expected), line
            assert "net" not in record and "unwatched" not in record


def test_bad_input_is_named(intel):
    for line, message in REFUSED.items():
        assert message in intel[line][0]["message"], line


def test_record_says_what_ran(intel):
    assert intel["three -n 30 --unroll 7 --init set --late-init mark"][0].items() >= {
        "bench": "snippet", "file": "three", "init": "set", "late_init": "mark", "code_bytes": 9,
        "iterations": 30, "unroll": 7, "alignment": 0, "size": 1 << 20, "warm_ups": 5}.items()
    assert intel["far --size 8M -n 1"][0]["size"] == 8 << 20
    assert intel["three -n 50 --unroll 1 --warm-up 0"][0]["warm_ups"] == 0


def test_avx_is_enabled(intel):
    assert intel["avx"][0]["net"] == 2000


def test_two_values_are_pointed_out(intel):
    for count in intel[TWO_VALUED][:2]:
        low = min(count["raw"])
        assert count["two_valued"] == {"low": low, "high": low + 1, "high_repeats": 3}
        assert [count[key] - low for key in ("min", "median", "max")] == [0, 0, 1]
        assert f"two-valued: 3 repeats near {low} and 3 near {low + 1}" in intel.boot.console
    assert "two_valued" not in intel["three"][0]


def test_events_on_every_counter_leave_it_watched(job):
    assert job[CROWDED][0]["net"] == 5 and "unwatched" not in job[CROWDED][0]


def test_code_is_identified_by_content(intel):
    count = intel["three -n 30 --unroll 7 --init set --late-init mark"][0]
    for part, name in {"code": "three", "init": "set", "late_init": "mark"}.items():
        assert count[f"{part}_digest"] == hex(digest(files()[name]))
    assert count["code_text"] == SOURCES["three"] and "one_time_init_digest" not in count
    assert "init_text" not in count  # its source is that of other code


def test_without_a_pmu_there_is_the_tsc(boot):
    job = Job(boot, ["ud", "wreck -n 25 --unroll 10", "three --prefetch off"], machine="plain")
    assert [record["status"] for record in job["ud"]] == ["no-pmu", "fault"]
    count, tsc = job["wreck -n 25 --unroll 10"]
    assert count["status"] == "no-pmu" and tsc["status"] == "ok" and "unwatched" not in tsc
    assert job["three --prefetch off"][1].items() >= {
        "status": "unsupported", "prefetch": "off"}.items()
