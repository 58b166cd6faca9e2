"""The manual: its links resolve, it leaves nothing out, and its examples run."""

import re
import shlex
import subprocess
import textwrap
from contextlib import chdir

import pytest

from pmuboot import ROOT
from pmuboot.cli.main import SUBCOMMANDS

README = ROOT / "README.md"
DOCS = ROOT / "docs"
SOURCE_FOLDERS = ("boot", "microbench", "pmu", "events", "lib", "harness", "scripts")
REFERENCE = DOCS / "reference"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]

# The README comes first, since the guide reads the files that its commands write.
WORKED = [README, *sorted((DOCS / "guide").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# These lines come by the clock, so a slow host may put one in the middle of any screen.
PROGRESS = re.compile(r"^(-- pass \d+ of .*|  \.\.\. \d+ of \d+ passes done)\n", re.MULTILINE)

# Appended to an example to make it quick. Of an option given twice, the last one holds.
SHORTER = {"run": "-n 64 -r 1 --warm-up 0", "profile": "-n 200 --warm-up 0",
           "trace": "-n 2000", "validate": "--length 100"}

# Stand-ins for the files that the examples name.
FILES = {"events/skylake_core.json": DOCS / "example_events.json",
         "cfg_Skylake_common.txt": "C4.00 BR_INST_RETIRED.ALL_BRANCHES\n",
         "load.bin": bytes.fromhex("498b06")}  # mov rax, [r14]


def blocks(page, tag):
    return [textwrap.dedent(body) for found, body in FENCE.findall(page.read_text())
            if found == tag]


def lines(page, tag):
    return "".join(blocks(page, tag)).replace("\\\n", "").splitlines()


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def expand(name):
    """The names that a{b,c} stands for."""
    if not (found := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", name)):
        return [name]
    return [each for part in found[2].split(",") for each in expand(found[1] + part + found[3])]


def tabled(page):
    """The first word of each piece of code in the page's tables."""
    rows = "\n".join(re.findall(r"^\|.*", prose(page), re.MULTILINE))
    return {name for word in re.findall(r"`([^` ]+)[^`]*`", rows) for name in expand(word)}


def listed(header):
    names = set(re.findall(r"^[A-Z]+\((\w+)\)$", (ROOT / header).read_text(), re.MULTILINE))
    assert names
    return names


def shortened(line):
    line = re.sub(r"(^|\s)#.*", "", line)
    line = re.sub(r"--size \S+", "--size 64K", line)
    return f"{line} {SHORTER.get(line.partition(' ')[0], '')}".strip()


def test_links_resolve():
    links = [(page, link) for page in PAGES
             for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))]
    assert links
    assert [(page.name, link) for page, link in links if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link for link in re.findall(r"\]\(([^)#]+)", prose(README))}
    assert set(PAGES) - linked == {README}


def test_named_sources_exist():
    folders = "|".join(SOURCE_FOLDERS)
    installed = "lib/pmuboot"
    pattern = rf"`(?!{installed})((?:{folders})/[\w/-]*(?:\.\w+)?)`"
    paths = {path for page in PAGES for path in re.findall(pattern, prose(page))}
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_pages_that_the_sources_name_exist():
    sources = [path for folder in SOURCE_FOLDERS
               for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".py")]
    named = {name for path in sources
             for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_has_a_row():
    names = {name.replace("_", "-") for name in listed("boot/commands/all.h")}
    assert names - tabled(REFERENCE / "commands.md") == set()


def test_every_demo_has_a_row():
    rows = re.findall(r"^\| \[`(\w+)`\]", prose(REFERENCE / "demos.md"), re.MULTILINE)
    assert set(rows) == listed("microbench/demos/list.h")


def test_every_host_subcommand_is_shown():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in SUBCOMMANDS if f"pmuboot {name}" not in manual] == []


@pytest.fixture
def examples(boot):
    job = [shortened(line) for page in PAGES for line in lines(page, "job")]
    # Once a free-running counter has been read, the model simulates everything that follows.
    job.sort(key=lambda line: "memory-read-bytes" in line)
    return boot(*job, "list benchmarks", files=FILES, smp=3).records


def test_job_examples_run(examples):
    assert examples.select("error") == []
    assert {"count", "metric", "profile", "trace", "verdict"} <= {r["type"] for r in examples}


def test_every_kernel_has_a_row(examples):
    kernels = {record["name"] for record in examples.select("benchmark")}
    assert "loop" in kernels
    assert kernels - tabled(REFERENCE / "benchmarks.md") == set()


def outline(text):
    """The words of a screen, without the numbers and bars that a new build may move."""
    return re.sub(r"[ #.]+", " ", re.sub(r"-?[\d.]*\d", "", text))


def shows(printed, parts):
    return re.search(".*".join(map(re.escape, parts)), printed, re.DOTALL)


def screens(tag):
    """Each as its page and its parts, which lines of three dots separate."""
    return [(page.name, screen.split("...\n")) for page in WORKED for screen in blocks(page, tag)]


@pytest.fixture(scope="module")
def printed(pmuboot, tmp_path_factory):
    """The output of the worked examples. A command that two pages show runs once."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "build").mkdir()
    (folder / "docs").symlink_to(DOCS)
    outputs = {}

    def run(words, status=0):
        program, arguments = words[0], tuple(words[1:])
        if program == "cp":
            subprocess.run(words, cwd=folder, check=True)
        elif arguments not in outputs:
            with chdir(folder):
                done = pmuboot(*arguments)
            assert done.returncode == status, (words, done.stderr)
            outputs[arguments] = done.stdout

    for line in (line for page in WORKED for line in lines(page, "sh")):
        if line.startswith(("scripts/pmuboot ", "pmuboot ", "cp ")):
            status = re.search(r"# exits (\d)", line)
            run(shlex.split(line, comments=True), int(status[1]) if status else 0)

    so_far = "".join(outputs.values()).splitlines()
    typed = [line for page in WORKED for line in lines(page, "screen") + lines(page, "varying")
             if line.startswith("> ") and line not in so_far]
    run(["pmuboot", "qemu", *(line[2:] for line in typed)])
    return PROGRESS.sub("", "".join(outputs.values()))


def test_exact_screens_are_printed(printed):
    assert screens("screen")
    assert [(page, parts) for page, parts in screens("screen") if not shows(printed, parts)] == []


def test_varying_screens_are_printed(printed):
    assert screens("varying")
    assert [(page, parts) for page, parts in screens("varying")
            if not shows(outline(printed), map(outline, parts))] == []
