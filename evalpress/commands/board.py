from pathlib import Path

import click

from evalpress.commands.output_file import opened_output
from evalpress.commands.redact_option import masker_for, redact_option
from evalpress.commands.selection_options import (
    selection_options,
    skipped_in,
    sliced,
    step_option,
    warn_of_settings,
    warn_skipped,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.query.finding.conditions import Where
from evalpress.query.former_names import with_current_names
from evalpress.query.ranking.board_table import BoardChoice, board_of
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.suites import Suites
from evalpress.query.targets import Targets
from evalpress.reports.board_formats import BOARD_FORMATS, left_out_notes, with_names
from evalpress.reports.figure_style import ErrorKind, FigureStyle
from evalpress.reports.report_masking import ReportMasking
from evalpress.settings import find_root, load_settings, with_words_of_root
from evalpress.terminal import warn


@click.command("board")
@click.argument("name", metavar="[WHAT]", required=False)
@selection_options
@where_option
@click.option(
    "-c",
    "--column",
    "columns",
    multiple=True,
    metavar="BENCHMARK[:MEASURE]",
    help="Only these, in this order. SUITE/* gives a suite's members. Repeatable.",
)
@click.option("--sort", metavar="COLUMN", help="A column, or mean. Default: the mean, or else the first column.")
@step_option
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the first N rows.")
@click.option("--rows", metavar="LABEL", help="A row for each value of this label. Default with --across: model.")
@click.option("--across", metavar="LABEL", help="Split each column by this label's values.")
@click.option("--percent", is_flag=True, help="Show figures from 0 to 1 out of 100, as in 46.7.")
@click.option("--decimals", type=click.IntRange(0, 12), metavar="N", help="Default: what the intervals support.")
@click.option(
    "--error",
    type=click.Choice(["ci", "se", "none"]),
    help="The 95% interval, the standard error, or neither. Default: ci, and none for --format value.",
)
@click.option("--format", "style", type=click.Choice(list(BOARD_FORMATS)), default="table", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@redact_option
def command(
    name: str | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    where: tuple[str, ...],
    columns: tuple[str, ...],
    sort: str | None,
    step: StepChoice,
    top: int | None,
    rows: str | None,
    across: str | None,
    percent: bool,
    decimals: int | None,
    error: ErrorKind | None,
    style: str,
    as_json: bool,
    redact: bool | None,
) -> None:
    """Show models by benchmarks, each cell a measure with its 95% interval. WHAT is a path or a group, as for `show`.

    Example: evalpress board --column piqa --column lambada_openai:ppl --format markdown
    """
    settings, style = load_settings(), "json" if as_json else style
    masker = masker_for(style, redact, settings)
    targets = Targets(find_root(root, settings))
    target = targets.find(name)
    selection = target.select(experiments, evals, latest=latest)
    if (wanted := Where.of(where, selection.snapshots)).of_outcome(selection):
        raise EvalpressError(
            "--where names a field that depends on how an attempt went, so a rate on that slice would mean nothing."
            " `evalpress show --by FIELD` counts its values."
        )
    selection = sliced(selection, wanted)
    words = with_current_names(with_words_of_root(settings, target.path), target.results.snapshots)
    leaderboards = Leaderboards(Suites(words, targets.runs_beside(target)).selection(selection), words)
    board = board_of(leaderboards, BoardChoice(columns, sort, step, top, rows, across))
    if not board.rows and board.columns:
        warn_of_settings(leaderboards, step, is_whole_root=False)
        raise EvalpressError("No row has a figure at this step. Give --step another.")
    if not board.rows:
        raise EvalpressError(
            "Nothing was graded or scored here, so there is no board. `evalpress show` lists the runs."
        )
    if masker:
        board = with_names(board, ReportMasking(masker, selection.snapshots).name)
    text = BOARD_FORMATS[style](board, FigureStyle(percent, decimals, error))
    if style == "table":
        click.echo(text, nl=False)
    else:
        with opened_output(None) as file:
            file.write(text)
    for note in left_out_notes(board) if style == "csv" else ():
        warn(note)
    warn_of_settings(leaderboards, step, is_whole_root=not (name or experiments or evals or where))
    warn_skipped(skipped_in(target.results, selection))
