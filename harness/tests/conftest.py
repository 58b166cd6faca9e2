"""The fixtures that all tests share, and the line that ends a run."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness.stress.metrics import with_l3_sets
from harness.tests import forked, quick_start
from harness.tests.limits import TIMEOUT
from harness.tests.once import FOLDER_VARIABLE, once
from pmuboot import BUILD, connection, qemu
from pmuboot.cli.main import main
from pmuboot.machine import Machine, find_dump


@pytest.fixture(scope="session")
def boot():
    """boot(LINE, ..., **options) runs a job and returns its pmuboot.qemu.Boot.

    `machine` is Machine's kind. The other options are Machine's and pmuboot.qemu.run's.
    With no lines there is no job file. Equal calls share one boot, unless `fresh` is set.
    """
    def run(*job, machine="model", files=None, dialogue=(), timeout=TIMEOUT, fresh=False,
            **options):
        target = Machine(machine, **options)

        def start():
            return qemu.run(job or None, target, files=files, dialogue=dialogue, timeout=timeout)

        result = start() if fresh else once((job, target, files, dialogue), start)
        print(result.log)  # pytest shows it if the test fails
        return result

    return run


@pytest.fixture(scope="session")
def corpus():
    """The folder of reference data. Without CORPUS= the test is skipped."""
    if not os.environ.get("CORPUS"):
        pytest.skip("needs reference data: make test CORPUS=DIR")
    return Path(os.environ["CORPUS"])


@pytest.fixture
def cpu_named(request):
    """cpu_named(NAME) is boot's `cpu` for a profile, or for NAME.txt among the corpus's dumps."""
    def find(name):
        return request.getfixturevalue("corpus") / "cpuid" / name if name.endswith(".txt") else name

    return find


@pytest.fixture(scope="session")
def small_l3(corpus, tmp_path_factory):
    """small_l3(NAME, SETS) is an Intel dump with a smaller L3, which the model fills sooner."""
    def shrink(name, sets=2048):
        path = tmp_path_factory.getbasetemp() / f"{sets}-{name}"
        path.write_text(with_l3_sets(corpus / "cpuid" / name, sets))
        return path

    return shrink


@pytest.fixture
def altered_skylake(tmp_path):
    """Makes a copy of the Skylake profile with one piece of text replaced."""
    def alter(old, new):
        text = find_dump("skylake").read_text()
        assert text.count(old) == 1
        path = tmp_path / "altered.cpuid"
        path.write_text(text.replace(old, new))
        return path

    return alter


@pytest.fixture(scope="session")
def pmuboot():
    """pmuboot(ARGUMENT, ..., VARIABLE=value) runs the host command."""
    def run(*arguments, **environment):
        whole = {**os.environ, **environment}
        if "PMUBOOT_BUILD" in environment:  # it is read on import, so it takes a new interpreter
            return subprocess.run([forked.SCRIPT, *arguments], capture_output=True, text=True,
                                  env=whole, timeout=TIMEOUT)
        return forked.run(arguments, whole, TIMEOUT)

    return run


@pytest.fixture
def in_process(monkeypatch, capsys):
    """As `pmuboot`, but in the test's own process, so that the test can patch the package."""
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pmuboot", *map(str, arguments)])
        try:
            status = main()
        except SystemExit as refusal:  # argparse's
            status = refusal.code
        return subprocess.CompletedProcess(sys.argv, status, *capsys.readouterr())

    return run


@pytest.fixture
def save(tmp_path):
    """save(RECORDS) writes a new results file, and gives its path."""
    def write(records):
        path = tmp_path / f"saved{next(numbers)}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return path

    numbers = itertools.count()
    return write


def pytest_configure(config):
    # A shell starts a background job with SIGINT ignored, and what we test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # One measurement on the model takes seconds, and on a loaded machine may pass for a hang.
    connection.TIMEOUT_SECONDS = TIMEOUT
    if hasattr(config, "workerinput"):
        return
    if os.environ.get("CORPUS") and not Path(os.environ["CORPUS"]).is_dir():
        raise pytest.UsageError(f"CORPUS is not a folder: {os.environ['CORPUS']}")
    folder = tempfile.TemporaryDirectory(prefix="pmuboot-tests-")
    config.add_cleanup(folder.cleanup)
    os.environ[FOLDER_VARIABLE] = folder.name
    # The host command starts hundreds of times, and without bytecode most of a start is compiling.
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(BUILD / "pycache")


def pytest_runtest_setup(item):
    is_in_make_test = item.path.parent == Path(__file__).parent
    Machine.command = quick_start.command if is_in_make_test else quick_start.usual_command


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if hasattr(config, "workerinput") or not reporter:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    reporter.write_line(f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
                        f"{count('skipped', 'xfailed')} skipped")
