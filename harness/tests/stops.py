"""Stops a long command at a fixed place in its work, however fast or slow the host is."""

import pytest

from harness.media import run_medium
from harness.tests.limits import TIMEOUT
from pmuboot import qemu, stick
from pmuboot.assembler import assemble
from pmuboot.machine import Machine
from pmuboot.results import Records

TYPIST_JOB = ("snippet typist.bin -n 1 -r 1 -e instructions", "prompt")


def typist(line):
    """The files for TYPIST_JOB, in which the guest itself types the line, then Esc, and then `x`.

    It types through the UART's loopback mode, and only once. With interrupts off, all the keys
    arrive together: by the time that the prompt has read the line, the firmware holds the Esc. It
    would keep a lone Esc back in case a sequence follows.
    """
    source = "\n".join([
        "cmp byte ptr [r14], 1; je 1f; mov byte ptr [r14], 1",
        "mov dx, 0x3fc; in al, dx; mov bl, al; or al, 0x10; out dx, al; mov dx, 0x3f8",
        *(f"mov al, {key}; out dx, al" for key in f"{line}\r\x1bx".encode()),
        "mov dx, 0x3fc; mov al, bl; out dx, al; 1:"])
    return {"typist.bin": assemble(source, "typist")}


def cut_twice(image, job, files, select):
    """Boots a new stick three times, on a model that loses its power when that select is counted.

    The third boot must end. Gives the records of all three, and the last console.
    """
    stick.create(image, stick.bootable([*job, "poweroff"], files))
    machine = Machine(model_args=[f"power-cut={select}"])
    for _ in range(2):
        with pytest.raises(qemu.BootError, match="status -9"):
            run_medium(image, machine, TIMEOUT)
    console = run_medium(image, machine, TIMEOUT).console
    return Records.parse(b"".join(stick.read_folder(image, "results").values())), console
