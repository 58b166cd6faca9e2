"""The `instruction` experiment: forms' operands, the code for them, and a run on the model."""

import csv
import random
from unittest.mock import Mock

import pytest

import pmuboot
from pmuboot.experiments import instruction
from pmuboot.experiments.instruction.forms import Form, Unsupported
from pmuboot.experiments.instruction.snippets import Chain, Snippet, Snippets


@pytest.mark.parametrize("text, pairs", [
    ("IMUL  R32,R32 ,I8", "op2->op1 op2->flags"),
    ("mul r64", "op1->rax rax->rax op1->rdx rax->rdx op1->flags rax->flags"),
    ("cmovz r64, m64", "op1->op1 op2->op1 address->op1 flags->op1"),
    ("cmc", "flags->flags"),
    ("sqrtsd xmm, xmm", "op1->op1 op2->op1"),
    ("blendvps xmm, xmm", "op1->op1 op2->op1 xmm0->op1"),
    ("vaddps zmm, zmm, zmm", "op2->op1 op3->op1"),
    ("lea r64, [r64+r64*4+8]", "base->op1 index->op1"),
    ("xor eax, eax", "eax->eax eax->flags"),
    ("nop", ""),
])
def test_pairs_take_in_implicit_and_merged_operands(text, pairs):
    assert [f"{a.name}->{b.name}" for a, b in Form(text).pairs()] == pairs.split()


def test_placeholders_share_no_register():
    assert Form("andn r32, r32, r8d").instance() == "andn r9d, r10d, r8d"


@pytest.mark.parametrize("text", ["push r64", "wrmsr", "out dx, al", "std", "movsb", "ret",
                                  "add r14, r64", "paddd mm0, mm1"])
def test_what_would_change_the_machine_or_the_snippet_is_refused(text):
    assert Form(text).refusal


@pytest.mark.parametrize("text, message", [
    ("nop; nop", "is not a form"), ("imul r64, xmm", "cannot assemble 'imul r64, xmm'"),
    ("add r64, [r64]", "write its memory operand as m64"), ("add r64 r64", "lacks a comma"),
])
def test_bad_forms(text, message):
    with pytest.raises(pmuboot.Error, match=message):
        Form(text)


def test_no_chain_faults_or_loses_its_operands_values():
    """On this host. A dividend that drifted would overflow, and a lost address would fault."""
    lines = []
    for text, large in [("idiv m64", True), ("div r8", True), ("xadd m16, r16", False),
                        ("ucomisd xmm, m64", False), ("divps xmm, xmm", True), ("lahf", False)]:
        snippets = Snippets(form := Form(text), large)
        every = list(snippets.for_throughput())
        for pair in form.pairs():
            try:
                every += [chain.snippet for chain in snippets.linked(*pair)]
            except Unsupported:
                pass
        lines += [f"{each.init}; 20*|{each.code}|" for each in every]
    with pmuboot.connect(pmuboot.Native()) as host:
        assert host.asm(pmuboot.assemble("\n".join(lines), "chains"), unroll=1,
                        repeats=1).tsc.ok


def meter_with_timings(*timings):
    meter = instruction.Meter.__new__(instruction.Meter)
    remaining = iter(timings)
    meter.clock = Mock(counted=False, asm=lambda *_, **__: next(remaining))
    meter.session = Mock(**{"asm.return_value.tsc.net": 100})
    meter.link_cycles = lambda link: float(link.code)
    return meter


def test_a_timing_must_repeat():
    assert meter_with_timings(3.0, 9.0, 2.0, 3.02, 2.5).cycles(Snippet("nop")) == 3.0
    with pytest.raises(pmuboot.NotMeasured, match="unclear"):
        meter_with_timings(*range(1, 8)).cycles(Snippet("nop"))


@pytest.mark.parametrize("cycles, links, throughput, reason", [
    (20, ["3"], 19.5, "no slower than independent"), (0.25, [], 0.25, "no slower than independent"),
    (1.5, ["3"], 0.5, "does not wait"), (9, ["3", "6"], 1, "into the flags"),
])
def test_no_latency_unless_the_chain_sets_the_pace(cycles, links, throughput, reason):
    chain = Chain(Snippet("nop"), tuple(map(Snippet, links)))
    with pytest.raises(pmuboot.NotMeasured, match=reason):
        meter_with_timings(*[cycles] * 3)._chain_latency(chain, throughput)


def test_on_the_model(pmuboot, tmp_path):
    load = random.Random(1).randint(5, 11)
    (forms := tmp_path / "forms.txt").write_text("# A list\r\nmulpd xmm, xmm\r\n", "utf-16")
    done = pmuboot("experiment", "instruction", "imul r64, m64, imm8", "cmc", "ud2",
                   "--forms", str(forms), "--qemu", "--model-arg", f"l1d-latency={load}",
                   "--csv", str(tmp_path / "forms.csv"))
    assert done.returncode == 0, done.stderr
    rows = {(row["form"], row["operands"]): row
            for row in csv.DictReader((tmp_path / "forms.csv").open())}

    def figures(*key):
        return [float(rows[key][column]) for column in ("latency", "throughput", "uops")]

    for pair in ("address->op1", "address->flags"):
        assert figures("imul r64, m64, imm8", pair) == pytest.approx([load + 3, 1, 1], abs=0.05)
    assert figures("mulpd xmm, xmm", "op2->op1") == pytest.approx([4, 0.5, 1], abs=0.05)
    assert figures("cmc", "flags->flags")[0] == pytest.approx(1, abs=0.05)
    ports = dict(each.split("=") for each in rows["mulpd xmm, xmm", "op1->op1"]["ports"].split())
    assert {port: float(uops) for port, uops in ports.items()} == pytest.approx(
        {"p0": 0.5, "p1": 0.5}, abs=0.05)
    through_memory = rows["imul r64, m64, imm8", "op2->op1"]
    assert through_memory["latency"] == "unsupported" and float(through_memory["round trip"]) > 3
    assert {rows["ud2", ""][column] for column in ("latency", "throughput", "ports")} == {"fault"}
    assert "address->flags" in done.stdout and "(modelled)" in done.stdout
