"""A conversion's report in the terminal."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from converter.pipeline.conversion_report import ConversionReport, ConvertedSnapshot
from evalpress import terminal, wording
from evalpress.format.rows import OUTCOMES
from evalpress.settings.keys import literal
from evalpress.store.reader import group_of

if TYPE_CHECKING:
    from rich.table import Table

MAX_ROWS = 20
_MOST_KINDS = 10
_MOST_RENAMED = 3
_PARTICULARS = re.compile(r'"[^"]*"|\S*[\d/_]\S*|\S+\.[a-z]{2,6}\b\S*')
_UNLIMITED = 100_000


def print_problems(report: ConversionReport, *, verbose: bool = False) -> None:
    """To stderr: guesses, warnings, what was not recognised, and errors."""
    inputs = report.inputs
    for message in _by_kind([(each.path, note) for each in inputs for note in each.notes], verbose):
        terminal.note(message)
    for message in (*_by_kind([(each.path, it) for each in inputs for it in each.warnings], verbose), *report.warnings):
        terminal.warn(message)
    if report.unrecognised:
        terminal.note(_unrecognised(report.unrecognised))
    for line in _reading(report, verbose):
        terminal.note(line)
    errors = [("", error) for error in report.errors]
    for message in _by_kind(errors, verbose or len(errors) <= _MOST_KINDS):
        click.echo(f"{click.style('Error:', fg='red')} {terminal.printable(message)}", err=True)


def _reading(report: ConversionReport, verbose: bool) -> Iterator[str]:
    if report.reading:
        yield "\n  ".join(["The paths gave these labels:", *report.reading])
    if report.patterns:
        tables = (f"  [[inputs]]\n  path = {literal(pattern)}" for pattern in report.patterns)
        yield "\n".join(["To pin that, or to change it, put this in evalpress.toml:", *tables])
    if report.renamed:
        shown = [f"{old} is now {new}" for old, new in report.renamed[: None if verbose else _MOST_RENAMED]]
        more = [f"and {len(report.renamed) - len(shown):,} more"] * (len(shown) < len(report.renamed))
        yield "\n  ".join(["These have other ids now. Their links and their old ids still work:", *shown, *more])


def _by_kind(messages: list[tuple[str, str]], verbose: bool) -> Iterator[str]:
    """What is true of a hundred files is said once. Those of one kind differ only in names and numbers."""
    kinds: defaultdict[object, list[tuple[str, str]]] = defaultdict(list)
    for place, (path, message) in enumerate(messages):
        general = re.sub(r"…(?:,? (?:and )?…)+(?: more)?", "…", _PARTICULARS.sub("…", message))
        kinds[place if verbose else general].append((path, message))
    shown = list(kinds.values())[: None if verbose else _MOST_KINDS]
    for (path, message), *others in shown:
        if len(others) == 1 and path and others[0][1] == message:
            path, others = f"{path}, {others[0][0]}", []
        yield f"{path}{path and ': '}{message}" + (
            f" ({len(others):,} more like this; see --verbose.)" if others else ""
        )
    if len(kinds) > len(shown):
        yield f"And {wording.plural(len(kinds) - len(shown), 'other kind')} of message; see --verbose."


def _unrecognised(paths: list[str]) -> str:
    heading = f"Passed over {wording.plural(len(paths), 'file')} in no format that we know"
    if len(paths) <= 5:
        return f"{heading}: {', '.join(paths)}"
    kinds = Counter(os.path.splitext(path.removesuffix(".gz"))[1].lower() or "without a suffix" for path in paths)
    counts = wording.some([f"{count:,} {kind}" for kind, count in kinds.most_common()])
    likely = sorted(paths, key=lambda path: not path.lower().endswith((".json", ".jsonl", ".csv", ".xml", ".xlsx")))
    return f"{heading} ({counts}), such as {', '.join(likely[:3])}. --json lists them all."


def print_table(report: ConversionReport, *, verbose: bool = False) -> None:
    rows = [(each.format or "", snapshot) for each in report.inputs for snapshot in each.snapshots]
    written = [(format, snapshot) for format, snapshot in rows if snapshot.outcomes is not None]
    if not written:
        return
    console = terminal.console()
    if len(written) > MAX_ROWS and not verbose:
        console.print(_groups_table(written))
    elif (
        console.measure(table := _table(written), options=console.options.update_width(_UNLIMITED)).maximum
        <= console.width
    ):
        console.print(table)
    else:
        for format, snapshot in written:
            click.echo(_two_lines(format, snapshot))
    click.echo()


def _groups_table(rows: list[tuple[str, ConvertedSnapshot]]) -> "Table":
    from rich.table import Table

    groups: defaultdict[str, list[tuple[str, ConvertedSnapshot]]] = defaultdict(list)
    for format, snapshot in rows:
        groups[group_of(snapshot.experiment_id)].append((format, snapshot))
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))
    rest = [row for name in largest[MAX_ROWS:] for row in groups[name]]
    shown = [(name, groups[name]) for name in largest[:MAX_ROWS]] + [
        (f"({len(largest) - MAX_ROWS:,} more)", rest)
    ] * bool(rest)
    table = Table("Group", "Format", box=None, pad_edge=False, header_style="bold")
    for heading in ("Experiments", "Runs", "Attempts"):
        table.add_column(heading, justify="right")
    for name, members in shown:
        snapshots = [snapshot for _, snapshot in members]
        counts = (
            len({each.experiment_id for each in snapshots}),
            len(snapshots),
            sum(each.attempts for each in snapshots),
        )
        formats = wording.some(sorted({format for format, _ in members}), 2)
        table.add_row(terminal.printable(name), formats, *(f"{count:,}" for count in counts))
    return table


def _table(rows: list[tuple[str, ConvertedSnapshot]]) -> "Table":
    from rich.table import Table

    outcomes = [name for name in OUTCOMES if any(_count(snapshot, name) for _, snapshot in rows)]
    table = Table("", "Experiment", "Started (UTC)", "Format", box=None, pad_edge=False, header_style="bold")
    for heading in ("Attempts", *outcomes):
        table.add_column(heading.capitalize(), justify="right")
    for format, snapshot in rows:
        counts = [f"{count:,}" for count in (snapshot.attempts, *(_count(snapshot, name) for name in outcomes))]
        experiment, start = terminal.printable(snapshot.experiment_id), wording.moment(snapshot.started_at)
        table.add_row(snapshot.action, experiment, start, format, *counts)
    return table


def _two_lines(format: str, snapshot: ConvertedSnapshot) -> str:
    """For a terminal in which the table would have to break the experiments' ids."""
    counts = ", ".join(f"{count:,} {name}" for name in OUTCOMES if (count := _count(snapshot, name)))
    experiment = click.style(terminal.printable(snapshot.experiment_id), bold=True)
    start = wording.moment(snapshot.started_at)
    return f"{snapshot.action} {experiment}\n  {start} UTC  {format}  {counts or 'no attempts'}"


def _count(snapshot: ConvertedSnapshot, outcome: str) -> int:
    return (snapshot.outcomes or {}).get(outcome, 0)


def summary(report: ConversionReport) -> str:
    actions = Counter(snapshot.action for snapshot in report.snapshots)
    counts = [f"{wording.plural(count, 'run')} {action}" for action, count in sorted(actions.items())]
    if report.errors:
        counts.append(f"{wording.plural(len(report.errors), 'input')} failed")
    return f"{report.root}: {', '.join(counts)}.{' This was a dry run: nothing was written.' if report.dry_run else ''}"
