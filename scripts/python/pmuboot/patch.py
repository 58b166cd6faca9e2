"""`pmuboot judge --patch`: the suggested encodings as a diff of the vendor's JSON files.

A maintainer should see the changed values and nothing else, so the files are edited as text and
never written out again by a JSON library. New values are spelt as the file spells its others.
"""

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path

from pmuboot import Error
from pmuboot.results import ACCUSED, Record, Records
from pmuboot.text import printable

# Every byte comes back as it was, whatever the file's encoding is.
BYTES = "latin-1"

TITLE = "Correct the encoding of"

STRING = r'"(?:[^"\\]|\\.)*"'
MEMBER = re.compile(rf'(?P<before>\s*)"(?P<key>\w+)"(?P<colon>\s*:\s*)(?P<value>{STRING}|\w+)')
NUMBER = re.compile(r"\s*(0[xX][0-9a-fA-F]+|0|[1-9][0-9]*)\s*")
DECIMAL_KEYS = ("CounterMask", "Invert", "EdgeDetect", "AnyThread", "Equal")

# What singles out an unconfirmed suggestion, by its `hint`, where that is not libpfm4's table.
HINTS = {"swap": "the swap", "family": "the event code of the names like it",
         "spare-bit": "the one bit of the unit mask that breaks the rule"}


def write_patch(records: Records, events: Path, out: Path) -> str:
    """Write the text for upstream to out, and the diff after it. Return the text.

    events is the file or folder from which the verdicts' definitions came.
    """
    accused = {verdict["event"].lower(): verdict for verdict in records.select("verdict")
               if verdict["verdict"] in ACCUSED}
    texts: dict[Path, str] = {}
    patched: dict[tuple[Path, str], Record] = {}
    paragraphs, left_out = [], []
    for verdict in records.select("verdict"):
        if "suggestion" not in verdict:
            continue
        name, path = verdict["event"], _source_of(verdict, events)
        if doubt := _doubt(verdict, accused):
            left_out.append(f"{name}: {doubt}")
        elif not path:
            left_out.append(f"{name}: no UTF-8 JSON file in {events} has the definition that was "
                            "judged")
        elif (path, name) not in patched:
            patched[path, name] = verdict
            texts[path] = _repaired(texts.get(path) or _read(path), verdict)
            paragraphs.append(_evidence(verdict, records))

    text = "\n\n".join([_title(records, len(patched)), *paragraphs]) + "\n" if patched else ""
    root = _root(events)
    diffs = [_diff(path, new, root) for path, new in sorted(texts.items())]
    try:
        out.write_bytes(b"\n".join([text.encode(), *diffs]) if patched else b"")
    except OSError as error:
        raise Error(f"cannot write {out}: {error.strerror}") from error
    notes = [f"Not patched: {reason}." for reason in left_out]
    notes.append(f"Wrote {out}; 'patch -p1' applies it in {root}." if patched else
                 f"There is nothing to patch, so {out} is empty.")
    return "\n".join(filter(None, [text, *map(printable, notes)]))


def is_patch(path: Path) -> bool:
    """Whether write_patch() made this file."""
    return path.is_file() and _read(path).startswith(TITLE)


def _doubt(verdict: Record, accused: dict[str, Record]) -> str | None:
    """Why its suggestion may not be the whole repair. A swap is patched whole or not at all."""
    if other := verdict["suggestion"].get("swapped_with"):
        theirs = accused.get(other.lower(), {}).get("suggestion")
        return None if theirs and _encoding(theirs) == _encoding(verdict) else (
            f"it seems swapped with {other}, whose own verdict does not say so")
    if verdict.get("basis") == "identity" and (others := _partners(verdict) & accused.keys()):
        return f"the fault may lie with {', '.join(sorted(others))}"
    return None


def _partners(verdict: Record) -> set[str]:
    """The other events of the rule that it failed."""
    events = verdict["reproduce"].partition(" -e ")[2].split()[0].lower().split(",")
    return {event.partition(":")[0] for event in events} - {verdict["event"].lower()}


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode(BYTES)
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from error


def _source_of(verdict: Record, events: Path) -> Path | None:
    """The file with that definition. Of several, the one whose path ends most like its source."""
    source = Path(verdict.get("source", "").lower()).parts[::-1]
    files = [path for path in sorted(events.rglob("*")) if source[:1] == (path.name.lower(),)]
    files.sort(key=lambda path: -len(commonprefix([source, Path(str(path).lower()).parts[::-1]])))
    return next((path.resolve() for path in (files if events.is_dir() else [events])
                 if _find_entry(_read(path), verdict)), None)


def _entries(text: str) -> Iterator[slice]:
    """Where the innermost objects stand, without their braces."""
    start = None
    for token in re.finditer(rf"{STRING}|[{{}}]", text):
        if token[0] == "}" and start:
            yield slice(start, token.start())
        if token[0] in ("{", "}"):
            start = token.end() if token[0] == "{" else None


def _members(entry: str) -> dict[str, re.Match[str]]:
    return {member["key"].lower(): member for member in MEMBER.finditer(entry)}


def _value(entry: str, key: str) -> str:
    member = _members(entry).get(key.lower())
    return member["value"].strip('"').strip() if member else ""


def _numbers(entry: str, key: str) -> list[int]:
    """A field's value, or its alternatives. An absent field is 0."""
    return [int(item, 0) if NUMBER.fullmatch(item) else 0 for item in _value(entry, key).split(",")]


def _find_entry(text: str, verdict: Record) -> slice | None:
    """The entry with the verdict's name and encoding. Of two, `load` takes the later."""
    wanted = _fields(int(verdict["select"], 0), int(verdict.get("extra", "0"), 0), split=False)
    name = verdict["event"].lower()
    for place in reversed([place for place in _entries(text) if name in text[place].lower()]):
        entry = text[place]
        stated = {key: _numbers(entry, key) for key in wanted}
        stated["UMask"] = [low | _numbers(entry, "UMaskExt")[0] << 8 for low in stated["UMask"]]
        if (_value(entry, "EventName").lower() == name and
                all(value in stated[key] for key, value in wanted.items())):
            return place
    return None


def _fields(select: int, extra: int, split: bool) -> dict[str, int]:
    """An encoding by the files' keys. Intel's split a wide unit mask, and Linux's do not."""
    low, high = select >> 8 & 0xff, select >> 40 & 0xff
    return {"EventCode": select & 0xff | select >> 24 & 0xf00,
            **({"UMask": low, "UMaskExt": high} if split else {"UMask": low | high << 8}),
            "CounterMask": select >> 24 & 0xff, "Invert": select >> 23 & 1,
            "EdgeDetect": select >> 18 & 1, "AnyThread": select >> 21 & 1,
            "Equal": select >> 36 & 1, "MSRValue": extra}


def _repaired(text: str, verdict: Record) -> str:
    suggestion, place = verdict["suggestion"], _find_entry(text, verdict)
    assert place
    entry, split = text[place], '"umaskext"' in text.lower()
    old = _fields(int(verdict["select"], 0), int(verdict.get("extra", "0"), 0), split)
    new = _fields(int(suggestion["select"], 0), int(suggestion.get("extra", "0"), 0), split)
    keys = {key for key in new if new[key] != old[key]}

    # Alternative codes, unit masks and MSRs go in step, so a new code or mask replaces them all.
    if keys & {"EventCode", "UMask"}:
        new["MSRIndex"] = int(suggestion.get("extra_msr", "0"), 0)
        keys |= {"EventCode", "UMask", "MSRIndex"}
    for key, value in new.items():
        if key in keys and _numbers(entry, key) != [value]:
            entry = _with_member(entry, key, _spelling(text, key, value, _value(entry, key)))
    return text[:place.start] + entry + text[place.stop:]


def _spelling(text: str, key: str, value: int, old: str) -> str | None:
    """Like the old value, and then like most of the file's. None for a 0 that it leaves out."""
    seen = Counter(re.findall(rf'"{key}"\s*:\s*"?(0x[0-9a-f]+|0|[1-9][0-9]*)\b', text, re.I))
    if not value:
        return next((word for word, _ in seen.most_common() if not int(word, 0)), None)
    widths = sorted({1, *(len(word) - 2 for word in seen if word[:3].lower() == "0x0")})
    styles = [f"0x{{:0{width}{case}}}" for width in widths for case in "xX"]
    styles.insert(0 if key in DECIMAL_KEYS else len(styles), "{:d}")

    def spells(style: str, word: str) -> bool:
        """A bare 0 says nothing: Intel writes it among hexadecimal values."""
        return word != "0" and bool(NUMBER.fullmatch(word)) and style.format(int(word, 0)) == word

    return max(styles, key=lambda style: (
        spells(style, old), sum(count for word, count in seen.items() if spells(style, word))
    )).format(value)


def _with_member(entry: str, key: str, spelling: str | None) -> str:
    """Replaces, removes or adds one member of an object."""
    members = _members(entry)
    names, member = list(members), members.get(key.lower())
    if member and spelling:
        bare = not member["value"].startswith('"') and spelling.isdigit()
        value = spelling if bare else f'"{spelling}"'
        return entry[:member.start("value")] + value + entry[member.end():]
    if member:
        before, after = entry[:member.start()], entry[member.end():]
        if after.lstrip().startswith(","):
            return before + after.lstrip()[1:]
        return before.rstrip().removesuffix(",") + after

    # Linux's files for Intel have their keys in order. In the others, it follows the code.
    keys, last = [members[name]["key"] for name in names], members[names[-1]]
    earlier = [name for name in names if members[name]["key"] < key]
    added = f'{last["before"]}"{key}"{last["colon"]}"{spelling}"'
    if keys == sorted(keys) and not earlier:
        return f"{added},{entry}"
    end = members[earlier[-1] if keys == sorted(keys) else "eventcode"].end()
    return f"{entry[:end]},{added}{entry[end:]}"


def _root(events: Path) -> Path:
    """The folder in which the patch applies: the top of the vendor's repository, if it is one."""
    folder = events.resolve() if events.is_dir() else events.resolve().parent
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder)


def _diff(path: Path, new: str, root: Path) -> bytes:
    name = path.relative_to(root) if path.is_relative_to(root) else path.name
    done = subprocess.run(["diff", "--unified", "--text", f"--label=a/{name}\t",
                           f"--label=b/{name}\t", path, "-"],
                          input=new.encode(BYTES), capture_output=True)
    if done.returncode > 1:
        raise Error(f"diff failed on {path}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _title(records: Records, count: int) -> str:
    title = f"{TITLE} {count} event{'s' * (count != 1)}"
    version = printable(str(records.first("run").get("version", "")))
    if records.modelled:
        return (f"{title} (modelled)\n\nThese counts are modelled: they come from the PMU model of "
                f"pmuboot {version},\nnot from hardware.")
    beneath = {"hardware": "with no operating system", "hypervisor": "under a hypervisor",
               "emulator": "in an emulator"}
    return (f"{title}\n\nCounted by pmuboot {version}, "
            f"{beneath.get(records.first('run').get('platform', ''), 'on an unknown platform')}.")


def _encoding(of: Record) -> str:
    return f"select {of['select']}" + (f", extra MSR {of['extra']}" if "extra" in of else "")


def _expected(low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return f"at most {high:g}" if low is None else f"at least {low:g}"
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def _evidence(verdict: Record, records: Records) -> str:
    cpu = (records.select("cpu", cpu=verdict["cpu"]) or records).first("cpu")
    suggestion = verdict["suggestion"]
    changes = ", ".join(f"{field} {value}" for field, value in suggestion["fields"].items())
    rows = {
        "CPU": f"{cpu.get('brand', 'unknown')} ({cpu.get('uarch', 'unknown core')})",
        "Signature": ", ".join(f"{key} {cpu.get(key, 'unknown')}"
                               for key in ("family", "model", "stepping", "microcode")),
        "Encoding": _encoding(verdict),
        "Kernel": verdict["bench"],
        "Rule": f"{verdict['rule']} ({verdict['basis']})",
        "Expected": f"{_expected(*verdict['expected'])} an iteration",
        "Measured": f"{verdict['measured']:g} an iteration",
        "Reproduce": verdict["reproduce"],
        "Suggested": f"{_encoding(suggestion)} ({changes}), which meets all its rules",
    }
    # Why a suspect event is not refuted, such as an erratum, bears on whether to take the patch.
    if "reason" in verdict:
        rows["Finding"] = verdict["reason"]
    if "built_in" in suggestion:
        rows["Agrees"] = "the table built into pmuboot, from libpfm4, has that under this name"
    if "swapped_with" in suggestion:
        rows["Swapped"] = f"{suggestion['swapped_with']} has that, and needs this name's encoding"
    if "unconfirmed" in suggestion:
        hint = HINTS.get(suggestion.get("hint", ""), "libpfm4's table")
        rows["Caution"] = f"the rules cannot confirm it; {hint} points to it"
    if "untested" in suggestion:
        rows["Untested"] = f"no kernel that ran has any ${suggestion['untested']}"
    return "\n".join(map(printable, [f"{verdict['event']} is {verdict['verdict']}.",
                                     *(f"  {label + ':':11}{row}" for label, row in rows.items())]))
