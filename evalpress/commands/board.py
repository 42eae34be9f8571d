from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from evalpress.commands.output_file import opened_output
from evalpress.commands.redact_option import masker_for, redact_option
from evalpress.commands.selection_options import (
    column_option,
    leaderboards_asked,
    percent_option,
    selection_options,
    step_option,
    warn_of_settings,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.query.ranking.board_table import Board, BoardChoice, board_of, separate_boards
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.targets import Targets
from evalpress.reports.board_formats import BOARD_FORMATS, left_out_notes, with_names
from evalpress.reports.figure_style import ErrorKind, FigureStyle
from evalpress.reports.report_masking import ReportMasking
from evalpress.settings import Settings, find_root, load_settings
from evalpress.terminal import warn


@click.command("board")
@click.argument("name", metavar="[WHAT]", required=False)
@selection_options
@where_option
@column_option
@click.option("--sort", metavar="COLUMN", help="A column, or mean. Default: the mean, or else the first column.")
@step_option
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the first N rows.")
@click.option("--rows", metavar="LABEL", help="A row for each value of this label. Default with --across: model.")
@click.option("--across", metavar="LABEL", help="Split each column by this label's values.")
@percent_option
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
    root: Path | None,
    percent: bool,
    decimals: int | None,
    error: ErrorKind | None,
    style: str,
    as_json: bool,
    redact: bool | None,
    **asked: Any,
) -> None:
    """Show models by benchmarks, each cell a measure with its 95% interval. WHAT is a path or a group, as for `show`.

    Example: evalpress board --column piqa --column lambada_openai:ppl --format markdown
    """
    settings, style = load_settings(), "json" if as_json else style
    masker = masker_for(style, redact, settings)
    targets, is_read = Targets(find_root(root, settings)), style in ("table", "markdown")
    leaderboards, boards = boards_asked(targets, settings, may_be_several=is_read, **asked)
    if masker:
        masking = ReportMasking(masker, leaderboards.selection.snapshots)
        boards = [with_names(board, masking.name) for board in boards]
    text = "\n".join(BOARD_FORMATS[style](board, FigureStyle(percent, decimals, error)) for board in boards)
    if style == "table":
        click.echo(text, nl=False)
    else:
        with opened_output(None) as file:
            file.write(text)
    for note in left_out_notes(boards[0]) if style == "csv" else ():
        warn(note)
    is_whole_root = not any(asked[name] for name in ("name", "experiments", "evals", "where"))
    warn_of_settings(leaderboards, asked["step"], is_whole_root=is_whole_root)


def boards_asked(
    targets: Targets,
    settings: Settings,
    *,
    may_be_several: bool,
    columns: Sequence[str] = (),
    sort: str | None = None,
    step: StepChoice = "last",
    top: int | None = None,
    rows: str | None = None,
    across: str | None = None,
    **chosen: Any,
) -> tuple[Leaderboards, list[Board]]:
    leaderboards = leaderboards_asked(targets, settings, **chosen)
    choice = BoardChoice(columns, sort, step, top, rows, across)
    boards = separate_boards(leaderboards, choice) if may_be_several else [board_of(leaderboards, choice)]
    if filled := [board for board in boards if board.rows]:
        return leaderboards, filled
    if boards[0].columns:
        warn_of_settings(leaderboards, step, is_whole_root=False)
        raise EvalpressError("No row has a figure at this step. Give --step another.")
    raise EvalpressError("Nothing was graded or scored here, so there is no board. `evalpress show` lists the runs.")
