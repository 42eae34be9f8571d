from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
from evalpress.query.finding.difficulty import EvalLine
from evalpress.query.finding.eval_table import FILTERS, EvalTable, eval_table
from evalpress.query.targets import Targets
from evalpress.reports.eval_report import evals_summary, evals_text
from evalpress.settings import Settings, find_root, load_settings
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
def command(root: Path | None, full: bool, base_url: str | None, as_json: bool, **asked: Any) -> None:
    """List a benchmark's evals across its experiments, the hardest first.

    An eval is a suspect if most experiments fail it with the same answer, or if weaker ones pass it where the stronger
    ones fail.

    Example: evalpress evals gsm8k --only suspects
    """
    settings = load_settings()
    table, lines = evals_asked(Targets(find_root(root, settings)), settings, **asked)
    if as_json:
        print_json(evals_summary(table, lines))
    else:
        click.echo(evals_text(table, lines, base_url or settings.base_url, full=full or asked["top"] is not None))


def evals_asked(
    targets: Targets,
    settings: Settings,
    *,
    benchmark: str | None,
    experiments: Sequence[str],
    evals: Sequence[str],
    latest: bool,
    where: Sequence[str],
    only: str | None,
    top: int | None,
) -> tuple[EvalTable, list[EvalLine]]:
    target = targets.find(None)
    selection = target.select(experiments, evals, latest=latest)
    warn_skipped(skipped_in(target.results, selection))
    wanted = Where.of(where, target.narrowed(selection).snapshots)
    table = eval_table(sliced(selection, wanted), benchmark, settings)
    return table, [line for line in table.lines if only is None or FILTERS[only](line)][:top]
