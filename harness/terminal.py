"""Boots pmuboot in QEMU with its console on the user's terminal."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

from harness import qemu, stick
from harness.machine import Machine


def run(job: stick.Job, machine: Machine, files: stick.Files) -> qemu.Boot:
    """Run the job, then leave the prompt to the user until `poweroff` or Ctrl-C."""
    with tempfile.TemporaryDirectory(prefix="pmuboot-") as scratch:
        image, log = Path(scratch, "stick.img"), Path(scratch, "stderr")
        command = ["setpriv", "--pdeathsig", "TERM", *machine.command(image)]
        stick.create(image, stick.bootable(job, files))
        before = stick.read_folder(image, "results")
        with log.open("wb") as stderr, subprocess.Popen(command, stderr=stderr) as process:
            # Ctrl-C reaches QEMU too, which restores the terminal as it ends.
            while process.returncode is None:
                with contextlib.suppress(KeyboardInterrupt):
                    process.wait()
        boot = qemu.Boot("", log.read_text(errors="replace"), qemu.new_results(image, before))

    failure = f"QEMU failed with status {process.returncode}" if process.returncode else None
    return qemu.checked(boot, failure, must_end=True)
