from pathlib import Path
from typing import Any

import click

from evalpress.commands.charted import chart_options, plot_asked
from evalpress.commands.output_file import opened_output
from evalpress.commands.redact_option import masker_for
from evalpress.format.links import page_url
from evalpress.query.ranking.contenders import contenders_of
from evalpress.query.ranking.plots import Reading
from evalpress.query.targets import Targets
from evalpress.reports.figure_style import FigureStyle
from evalpress.reports.json_summaries import plot_summary
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.text import line
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json
from site_builder.page_addresses import experiment_file, run_key, snapshot_file
from site_builder.pages.charts.chart_layout import ChartLayout
from site_builder.pages.pens import pens_of
from site_builder.pages.rendering import render


@click.command("chart")
@chart_options
def command(
    root: Path | None,
    percent: bool,
    title: str | None,
    output: Path | None,
    base_url: str | None,
    as_json: bool,
    redact: bool | None,
    **asked: Any,
) -> None:
    """Draw measures over steps, dates, a label or another measure, as the SVG that the site shows.

    Example: evalpress chart --column aime24 --column amc23 --over step -o curves.svg
    """
    if as_json and output:
        raise click.UsageError("--json prints to stdout. Leave out -o.")
    settings = load_settings()
    masker, targets = masker_for("json" if as_json else "svg", redact, settings), Targets(find_root(root, settings))
    _, plot = plot_asked(targets, settings, **asked)
    if as_json:
        print_json(plot_summary(plot))
        return
    target = targets.find(asked["name"])
    whole = (targets.results if target.path == targets.root else target.results).current()
    pens = pens_of(contenders_of(whole.experiments.values(), targets.words_for(target, settings)).values())
    masking = ReportMasking(masker, whole.snapshots)

    def file_of(reading: Reading) -> str:
        name = masking.name(reading.contender.experiment_id)
        return snapshot_file(run_key(name, reading.run.start)) if reading.run else experiment_file(name)

    layout = ChartLayout(pens, file_of, FigureStyle(percent), lambda name: line(masking.name(name)))
    base_url = settings.base_url if base_url is None else base_url
    drawn = layout.chart(plot, title and line(masking.value(title)))
    with opened_output(output) as file:
        file.write(render(None, "chart.svg", drawn=drawn, root=page_url(base_url, "") if base_url else None).decode())
