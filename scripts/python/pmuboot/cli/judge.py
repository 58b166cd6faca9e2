"""Judge the stored counts of `validate` again, by the same or other definitions and rules."""

import argparse
import shlex
from pathlib import Path

from pmuboot import Error, jobs, judge, patch, signals_held
from pmuboot.cli import Status, note, options, outputs
from pmuboot.results import VERDICTS
from pmuboot.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", nargs="+", type=Path, metavar="RESULTS",
        help="results of one machine: files, sticks, disk images or serial logs")
    add("--events", type=Path, metavar="PATH", action="append", default=[],
        help="judge this event file, folder or tree in place of the machine's definitions; "
             "may be repeated")
    add("--force", action="store_true", help="take event files that are for another CPU")
    add("--rules", type=Path, metavar="FILE",
        help=f"use these rules in place of the machine's {jobs.USER_RULES}")
    add("--out", type=Path, metavar="FILE", help="write the verdicts as a results file")
    add("--patch", type=Path, metavar="FILE",
        help="write the suggested encodings as a diff of the --events files, with a text to send")
    options.add_strict(parser)


def run(arguments: argparse.Namespace) -> Status:
    inputs = judge.Inputs(arguments.events, arguments.rules, arguments.force)
    read = [*arguments.results, *inputs.events, *filter(None, [inputs.rules])]
    _check_out(arguments.out, read)
    if arguments.patch:
        _check_patch(arguments, read)
    try:
        judgement = judge.judge(arguments.results, inputs)
    except Error as error:
        raise Error(printable(str(error))) from error
    if arguments.out:
        with signals_held():
            arguments.out.write_text(judge.as_file(judgement.records))

    for message in dict.fromkeys(judgement.notes):
        note(message)
    for validation in judgement.validations:
        _print_validation(validation, judgement.opening.modelled)
    _print_job(judgement, inputs)
    if arguments.patch:
        print(f"\n{patch.write_patch(judgement.records, inputs.events[0], arguments.patch)}")
    return options.exit_status(judgement.records, arguments.strict)


def _check_out(out: Path | None, inputs: list[Path]) -> None:
    """`--out res/*.jsonl` would cost a boot's results, so only a judgement may be replaced."""
    outputs.check(out, inputs, outputs.Kind.RESULTS)
    if out and out.is_file() and outputs.kind_of(out) is outputs.Kind.RESULTS:
        with out.open("rb") as file:
            if b'"judged_by"' not in file.readline():
                raise Error(f"will not write over {out}: it holds the results of a boot")


def _check_patch(arguments: argparse.Namespace, inputs: list[Path]) -> None:
    if len(arguments.events) != 1:
        raise Error("--patch needs exactly one --events: the vendor's file or folder to patch")
    if arguments.out and arguments.out.resolve() == arguments.patch.resolve():
        raise Error("--out and --patch name the same file")
    # An earlier patch quotes an event file, and would be taken for one.
    if not patch.is_patch(arguments.patch):
        outputs.check(arguments.patch, inputs)


def _print_validation(validation: judge.Validation, modelled: bool) -> None:
    for verdict in validation.verdicts.values():
        for line in verdict.text.splitlines():
            print(printable(line))
    summary = validation.record()
    subjects = "metrics" if validation.survey.of_metrics else "events"
    print(f"\nValidation of {summary['events']} {subjects} on CPU {summary['cpu']}"
          f"{' (modelled)' if modelled else ''}, judged from stored counts")
    print(", ".join(f"{summary[kind]} {kind}" for kind in VERDICTS))
    print(validation.remarks, end="")


def _print_job(judgement: judge.Judgement, inputs: judge.Inputs) -> None:
    lines = judge.job_for_missing(judgement, inputs)
    if not lines:
        return
    count = sum(len(validation.missing) for validation in judgement.validations)
    given = " ".join(f"{'--add' if inputs.needs_load(path) else '--events'} "
                     + shlex.quote(str(path)) for path in inputs.events)
    advice = [f"{count} verdict(s) need counts that were never taken. This job measures them.",
              f"Make its image with {given}." if given else "It needs the same event files.",
              f"Put {inputs.rules} on the stick as {jobs.USER_RULES}." if inputs.rules else
              f"It needs the same {jobs.USER_RULES}, if there was one.",
              "Then give `pmuboot judge` its results as well as these."]
    print()
    for line in [*(f"# {sentence}" for sentence in advice), *lines]:
        print(printable(line))
