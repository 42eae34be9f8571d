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
from evalpress.query.ranking.board_table import board_of
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.suites import Suites
from evalpress.query.targets import Targets
from evalpress.reports.board_formats import BOARD_FORMATS, with_names
from evalpress.reports.report_masking import ReportMasking
from evalpress.settings import find_root, load_settings, with_words_of_root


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
    help="Only these, in this order. Repeatable.",
)
@click.option("--sort", metavar="COLUMN", help="A column, or mean. Default: the mean, or else the first column.")
@step_option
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
    selection = sliced(selection, Where.of(where, selection.snapshots))
    words = with_current_names(with_words_of_root(settings, target.path), target.results.snapshots)
    leaderboards = Leaderboards(Suites(words, targets.runs_beside(target)).selection(selection), words)
    board = board_of(leaderboards, columns, sort, step)
    if not board.rows:
        raise EvalpressError(
            "Nothing was graded or scored here, so there is no board. `evalpress show` lists the runs."
        )
    if masker:
        board = with_names(board, ReportMasking(masker, selection.snapshots).name)
    if style == "table":
        click.echo(BOARD_FORMATS[style](board), nl=False)
    else:
        with opened_output(None) as file:
            file.write(BOARD_FORMATS[style](board))
    warn_of_settings(leaderboards, step, is_whole_root=not (name or experiments or evals or where))
    warn_skipped(skipped_in(target.results, selection))
