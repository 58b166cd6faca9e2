"""`profile --branches` finds the edges that the code is known to take, by each kind of records."""

import pytest

from harness.tests.reading import report
from pmuboot import modules

# inc %rbx; test $1, %bl; jz to its end; nop
EVERY_OTHER = bytes.fromhex("48ffc3 f6c301 7401 90")
SOURCE = r"""
#define ASSEMBLY(name, text) __asm__(".text; .globl " #name "; .type " #name ", @function;" \
                                     #name ": " text "; .size " #name ", . - " #name)
ASSEMBLY(slow, ".rept 20; imul %r8, %r8; .endr; ret");
ASSEMBLY(thrice, "mov $3, %ecx; 1: call slow; dec %ecx; jnz 1b; ret");
"""
COMMON = [
    "demo mispredict",
    "profile loop --branches -n 100 --period 7 -r 2",
    "profile loop --branches -n 1000 --period 103 --ring 0",
    "profile every-other.bin --branches -n 2000 --period 101 --unroll 1",
    "profile call t.mod thrice --branches -n 200",
]
FURTHER = [
    "profile branch-random --branches -n 8000 --period 251 --warm-up 0",
    "profile every-other.bin --branches -n 2000 --period 53 --unroll 5",
    "profile branch-always --branches -n 2000 --period 200",
    "profile loop --branches -n 2000 -e instructions --period 211",
    "profile loop --branches -n 50 --period 1009",
    "profile ud2.bin --branches",
    "profile loop --branches --precise",
    "profile loop --branches -e instructions:p",
]
DEPTHS = {"westmere": 16, "skylake": 32, "goldencove": 32, "zen5": 16}
TIMED = ("skylake", "goldencove")


@pytest.fixture(scope="module")
def files():
    return {"every-other.bin": EVERY_OTHER, "ud2.bin": b"\x0f\x0b",
            "t.mod": modules.from_text(SOURCE)}


@pytest.fixture(params=DEPTHS)
def cpu(request):
    return request.param


@pytest.fixture
def skylake(boot, files):
    return boot(*COMMON, *FURTHER, cpu="skylake", files=files)


@pytest.fixture
def records(boot, files, cpu):
    return boot(*COMMON, *FURTHER * (cpu == "skylake"), cpu=cpu, files=files).records


def ends(record):
    """Each branch here is fused, where the core does that, with an instruction of 3 bytes."""
    return [(edge["from"] + 3 * record.get("fused", 0), edge["to"]) for edge in record["edges"]]


def test_every_record_is_accounted_for(records, cpu):
    measured = records.select("branches", status="ok")
    assert len(measured) >= len(COMMON)
    for record in measured:
        taken = [edge["taken"] for edge in record["edges"]]
        assert taken == sorted(taken, reverse=True)
        assert sum(taken) + record["outside"] + record["unbinned"] == record["records"]
        assert record["depth"] == DEPTHS[cpu]
        assert record["records"] <= record["samples"] * record["depth"]
        assert all(("cycles" in edge) == (cpu in TIMED) for edge in record["edges"])


def test_the_demo_finds_the_unpredictable_branch(records):
    assert [check["held"] for check in records.select("check")] == [True] * 3
    edges = records.one("branches", demo="mispredict")["edges"]
    assert len({edge["from_symbol"] for edge in edges}) == 13
    assert max(edges, key=lambda edge: edge["mispredicted"])["from_symbol"] == "b7"


def test_a_random_branch_is_taken_and_mispredicted_half_the_time(skylake):
    loop, random = skylake.records.one("branches", bench="branch-random")["edges"]
    assert random["taken"] / loop["taken"] == pytest.approx(0.5, abs=0.1)
    assert random["mispredicted"] / random["taken"] == pytest.approx(0.5, abs=0.2)
    assert loop["mispredicted"] < 0.02 * loop["taken"]


def test_close_samples_read_no_branch_twice(records):
    taken = sum(edge["taken"] for edge in records.one("branches", period=7)["edges"])
    # The branches between an overflow and its interrupt find the records frozen.
    assert 2 * 70 < taken <= 2 * 99


def test_the_handler_leaves_no_edge_in_its_own_ring(records):
    record = records.one("branches", period=103)
    assert (record["ring"], ends(record), record["outside"]) == (0, [(3, 0)], 0)
    assert record["records"] >= record["samples"] * (record["depth"] - 1) > 0


def test_a_jump_to_the_end_of_a_snippet_is_one_edge_in_every_copy(records):
    measured = records.select("branches", file="every-other.bin")
    assert measured
    for record in measured:
        assert ends(record) == [(6, len(EVERY_OTHER))]
        # The loop's branch is taken once for all the copies, and this in every other copy.
        assert record["edges"][0]["taken"] / record["outside"] == pytest.approx(
            record["unroll"] / 2, rel=0.15)


def test_a_function_has_its_calls_and_returns_but_not_ours(records, cpu):
    record = records.one("branches", function="thrice")
    edges = {(edge["from_symbol"], edge["to_symbol"]): edge for edge in record["edges"]}
    assert len(record["edges"]) == 3 and "bias" not in record
    call, back, loop = (edges[pair] for pair in (("thrice", "slow"), ("slow", "thrice"),
                                                 ("thrice", "thrice")))
    assert [back["taken"], loop["taken"] * 3 / 2, record["outside"]] == pytest.approx(
        [call["taken"]] * 3, rel=0.15)
    if cpu in TIMED:
        assert back["cycles"] == pytest.approx(20 * 3, rel=0.2) and call["cycles"] < 10


def test_a_bias_is_named(skylake):
    assert "shares a factor" in skylake.records.one("branches", period=200)["bias"]
    assert "favour" in skylake.records.one("branches", period=211)["bias"]
    assert skylake.console.count("warning: the period shares a factor") == 1


def test_the_screen_shows_a_cold_edge_that_is_mispredicted(skylake):
    shown = skylake.console[skylake.console.index("== Demo mispredict"):]
    table = shown[:shown.index("(4 more)")]
    assert table.splitlines()[-2].split()[:2] == ["b7+0x3", "b8+0x0"]
    assert max(map(len, shown.splitlines())) <= 79


def test_no_samples_a_fault_and_a_bad_line(skylake):
    assert skylake.records.one("branches", period=1009)["edges"] == []
    assert "No sample saw a branch" in skylake.console
    faulted = skylake.records.one("branches", file="ud2.bin")
    assert (faulted["status"], faulted["vector"]) == ("fault", 6) and "edges" not in faulted
    assert ["cannot be precise" in error["message"]
            for error in skylake.records.select("error")] == [True, True]


def test_the_report_shows_the_edges_with_their_instructions(skylake, save):
    html = report(save(skylake.records))
    edges = html[html.index("<h3>Edges"):]
    assert "in b7</td>" in edges and "Biased: the period" in edges
    assert "<code>call &lt;slow&gt;</code>" in edges
