"""Runs the host command in a fork of a process that has imported it already.

The tests start it hundreds of times, and Python's start and the imports are most of a short run.
Each run still has a process of its own, so none sees what another has imported or changed.
As in pytest's own process, OVMF's start is shortened, and only TIMEOUT ends a slow boot.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.tests import quick_start
from harness.tests.limits import TIMEOUT
from pmuboot import ROOT, connection, qemu
from pmuboot.cli.main import main
from pmuboot.machine import Machine

SCRIPT = ROOT / "scripts/pmuboot"

SERVER = multiprocessing.get_context("forkserver")
SERVER.set_forkserver_preload([main.__module__])


def become(command, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    multiprocessing.set_start_method(None, force=True)  # `report` would inherit the server's
    connection.TIMEOUT_SECONDS = qemu.DEFAULT_TIMEOUT = TIMEOUT
    Machine.command = quick_start.command
    sys.argv = command
    sys.exit(main())


def run(arguments, environment, timeout):
    """As subprocess.run() with text output captured."""
    command = [str(word) for word in (SCRIPT, *arguments)]
    with tempfile.TemporaryDirectory(prefix="pmuboot-") as scratch:
        outputs = Path(scratch, "stdout"), Path(scratch, "stderr")
        process = SERVER.Process(target=become, args=(command, environment, outputs))
        process.start()
        try:
            process.join(timeout)
            if process.is_alive():
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, process.exitcode,
                                           *(path.read_text() for path in outputs))
