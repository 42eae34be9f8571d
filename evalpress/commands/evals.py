from pathlib import Path

import click

from evalpress.commands.selection_options import (
    base_url_option,
    selection_options,
    skipped_in,
    sliced,
    warn_skipped,
    where_option,
)
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.eval_table import FILTERS, eval_table
from evalpress.query.targets import Targets
from evalpress.reports.eval_report import evals_summary, evals_text
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json


@click.command("evals")
@click.argument("benchmark", required=False)
@selection_options
@where_option
@click.option(
    "--only",
    type=click.Choice(list(FILTERS)),
    help="Those that all experiments fail, those that all pass, or those that look wrong.",
)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Only the hardest N.")
@click.option("--full", is_flag=True, help="List every eval.")
@base_url_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every eval and its attempts.")
def command(
    benchmark: str | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    where: tuple[str, ...],
    only: str | None,
    top: int | None,
    full: bool,
    base_url: str | None,
    as_json: bool,
) -> None:
    """List a benchmark's evals across its experiments, the hardest first.

    An eval is a suspect if most experiments fail it with the same answer, or if weaker ones pass it where the stronger
    ones fail.

    Example: evalpress evals gsm8k --only suspects
    """
    settings = load_settings()
    target = Targets(find_root(root, settings)).find(None)
    selection = target.select(experiments, evals, latest=latest)
    warn_skipped(skipped_in(target.results, selection))
    wanted = Where.of(where, target.narrowed(selection).snapshots)
    table = eval_table(sliced(selection, wanted), benchmark, settings)
    lines = [line for line in table.lines if only is None or FILTERS[only](line)][:top]
    if as_json:
        print_json(evals_summary(table, lines))
    else:
        click.echo(evals_text(table, lines, base_url or settings.base_url, full=full or top is not None))
