"""What an experiment's page, its runs' pages and its badge show."""

import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup
from rich.cells import cell_len

from evalpress import wording
from evalpress.format.times import format_time
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measures
from evalpress.query.selection import SelectionWarning
from site_builder.code_version import digest
from site_builder.page_addresses import experiment_key
from site_builder.pages.catalogue import metric_json
from site_builder.pages.charts.site_charts import SiteCharts
from site_builder.pages.frozen import PageExperiment, PageRun
from site_builder.pages.rendering import render
from site_builder.pages.shown_figures import Figure, figure_of, step_text
from site_builder.pages.shown_measures import ShownMeasures
from site_builder.pages.site import SiteModel

FIRST_RUNS = 60
_FIRST_ROWS = 30
_MOST_HISTORIES, _MOST_SCORE_COLUMNS = 4, 8
_MOST_PAGES_WITH_A_CURVE = 200
"""In a site of more checkpoints, a series' pages share its curve as a pack."""


class History(NamedTuple):
    metric: Metric
    title: str
    standings: Mapping[str, Figure]
    """By the key of the run that led to each."""


class ResultPages:
    """Of other experiments, these depend only on each benchmark's headline measure, and on their series' curve.

    The `inputs_of_` methods digest all that our templates show, so whatever is added to a page is added there.
    """

    def __init__(self, model: SiteModel, charts: SiteCharts) -> None:
        self._model, self._leaderboards, self._charts = model, model.leaderboards, charts
        self._curves: dict[int, tuple[str, str]] = {}
        checkpoints = sum(each.step is not None for each in model.leaderboards.contenders.values())
        self._packs_curves = checkpoints > _MOST_PAGES_WITH_A_CURVE
        site, boards = model.site, model.leaderboards
        benchmarks = [
            (name, boards.title_of(name), boards.metric(name), boards.metric(name, "cost"))
            for name in boards.benchmarks
        ]
        self._shared = digest(
            site.title,
            site.base_url,
            site.locale,
            site.has_front_report,
            model.settings.groups,
            model.settings.suites,
            model.settings.measures,
            benchmarks,
        )
        self._standing = lru_cache(maxsize=1)(self._measured)  # An experiment's files are made one after another.
        self._warnings: dict[str, list[SelectionWarning]] = {}
        for warning in site.selection.warnings:
            if warning.kind != "stale-snapshot":
                self._warnings.setdefault(warning.experiment_id, []).append(warning)

    def inputs_of_run(self, experiment: PageExperiment, run: PageRun) -> str:
        title, step = self._model.site.title_of(experiment.id), self._leaderboards.contenders[experiment.id].step
        return digest(self._shared, title, step, len(experiment.runs) == 1, self._model.run_versions[run.key])

    def inputs_of_experiment(self, experiment: PageExperiment) -> str:
        return digest(
            self.inputs_of_run(experiment, experiment.newest),
            [self._model.run_versions[run.key] for run in experiment.runs],
            experiment.known_evals,
            self._model.site.notes_of(experiment.id),
            self._warnings.get(experiment.id),
            len(experiment.runs) > 1 and self._model.pens[experiment.id],
            self._curve(experiment.id)[1],
        )

    def experiment(self, experiment: PageExperiment) -> dict[str, Any]:
        current, measures = experiment.current_runs, self._standing(experiment).measures
        context = self._results(experiment, experiment, experiment.newest, self._standing(experiment))
        shown = context["headlines"][: _MOST_HISTORIES if len(experiment.runs) > 1 else 1]
        metrics = list(filter(None, (self._model.headline(each.benchmark, measures) for each in shown)))
        drawn = list(metrics)
        if len(metrics) == 1 and metrics[0].name != "cost":
            drawn += filter(None, [self._leaderboards.metric(metrics[0].benchmark, "cost")])
        curve, is_packed = self._curve(experiment.id)[0], self._packs_curves
        return context | {
            "runs": experiment.runs,
            "first_runs": FIRST_RUNS,
            "current_runs": current,
            "warnings": self._warnings.get(experiment.id, ()),
            "histories": [self._history(experiment, metric) for metric in metrics],
            "history_chart": self._charts.of_history(experiment.id, drawn) if len(experiment.runs) > 1 else None,
            "curve": Markup("" if is_packed else curve),
            "packed_curve": curve if is_packed else "",
            "data": self._list_data(experiment_key(experiment.id), experiment, current, measures),
        }

    def run(self, experiment: PageExperiment, place: int) -> dict[str, Any]:
        """`place` is among the experiment's runs."""
        runs, snapshot = experiment.runs, self._model.results.experiments[experiment.id].snapshots[place]
        run, previous = runs[place], runs[place + 1] if place + 1 < len(runs) else None
        measured = (
            self._standing(experiment)
            if len(runs) == 1
            else ShownMeasures(self._model, experiment.group, self._model.alone(snapshot).measures)
        )
        data = self._list_data(run.key, experiment, [run], measured.measures)
        return self._results(experiment, run, run, measured) | {"run": run, "previous": previous, "data": data}

    def summary(self, experiment: PageExperiment) -> dict[str, Any]:
        headlines = [
            {"benchmark": each.benchmark, "measure": each.name, "value": each.value, "low": low, "high": high}
            | {"n": each.n, "direction": each.direction or None, "source": each.source}
            for each in self._standing(experiment).headlines
            for low, high in [_short_interval(each)]
        ]
        return {**experiment.summary, "headline": next(iter(headlines), None), "headlines": headlines}

    def badge(self, experiment: PageExperiment) -> dict[str, Any]:
        """Only a rate has a colour: nothing says what a good score is."""
        headlines, overall = self._standing(experiment).headlines, experiment.figures.pass_rate
        first = next(iter(headlines), None)
        value, colour = "not graded", "#59636e"
        if first and first.name == PASS_RATE:
            rate = overall.mean if overall else first.value
            value = f"{wording.percent(rate)} passed"
            colour = "#1a7f37" if rate >= 0.8 else "#9a6700" if rate >= 0.5 else "#cf222e"
        elif first:
            task = first.benchmark if first.benchmark != experiment.group else ""
            value, colour = f"{_badge_text(f'{task} {first.label}')} {first.text}", "#2453bf"
        label = _badge_text(self._model.site.title_of(experiment.id))
        widths = [round(6.4 * cell_len(text)) + 12 for text in (label, value)]
        return {"label": label, "value": value, "colour": colour, "widths": widths}

    def _curve(self, name: str) -> tuple[str, str]:
        """Its HTML, and a digest of that and of where it goes."""
        if not (curve := self._charts.of_checkpoint(name)):
            return "", ""
        if id(curve) not in self._curves:
            html = render(self._model.settings.site.templates, "curve.html", curve=curve, root="../../").decode()
            self._curves[id(curve)] = html, digest(html, self._packs_curves)
        return self._curves[id(curve)]

    def _list_data(
        self, key: str, experiment: PageExperiment, runs: Sequence[PageRun], measures: Measures
    ) -> dict[str, Any]:
        """With the headline of each benchmark that has attempts, for the breakdowns."""
        if not any(run.rows for run in runs):
            return {}
        benchmarks = sorted({each.benchmark for each in measures.all if each.source == "attempts"})
        headlines = [
            (name, metric_json(found)) for name in benchmarks if (found := self._model.headline(name, measures))
        ]
        sources, target = [run.list_source for run in runs], _target(experiment, runs[0] if "/" in key else None)
        return {
            "list": {
                "key": key,
                "target": target,
                "sources": sources,
                "group": experiment.group,
                "headlines": headlines,
            }
        }

    def _measured(self, experiment: PageExperiment) -> ShownMeasures:
        measures = self._leaderboards.selection.experiments[experiment.id].measures
        return ShownMeasures(self._model, experiment.group, measures)

    def _results(
        self, experiment: PageExperiment, shown: PageExperiment | PageRun, run: PageRun, measured: ShownMeasures
    ) -> dict[str, Any]:
        runs = shown.current_runs if isinstance(shown, PageExperiment) else [run]
        return {
            "experiment": experiment,
            "labels": {
                name: ", ".join(dict.fromkeys(each.labels[name] for each in reversed(runs) if name in each.labels))
                for name in run.labels
                if name != "benchmark" or experiment.group in measured.measures
            },
            "paths": list(dict.fromkeys(filter(None, (each.source_path for each in runs)))),
            "snapshot": run,
            "target": shlex.quote(_target(experiment, None if shown is experiment else run)),
            "step": step_text(self._leaderboards.contenders[experiment.id].step),
            "benchmarks": measured.benchmarks,
            "headlines": measured.headlines,
            "figures": shown.figures,
            "score_columns": [
                f"{each.benchmark}:{each.name}" for each in measured.measures.all if each.name in shown.figures.scores
            ][:_MOST_SCORE_COLUMNS],
            "folder_rates": shown.folder_rates,
            "known_evals": shown.known_evals,
            "first_rows": shown.rows[:_FIRST_ROWS],
            "totals": measured.totals,
            "packs": measured.packed_totals,
            "other_reported": {
                name: value
                for name, value in shown.reported.items()
                if type(value) not in (int, float) or value not in measured.numbers
            },
            "run_settings": run.settings,
        }

    def _history(self, experiment: PageExperiment, metric: Metric) -> History:
        standings = {
            self._model.runs[point.snapshot.path].key: figure_of(point.measure, point.measure.interval())
            for point in self._model.history(experiment.id, metric)
        }
        return History(metric, self._leaderboards.title_of(metric.benchmark), standings)


def _target(experiment: PageExperiment, run: PageRun | None) -> str:
    """As the commands name it."""
    return f"{experiment.id}@{format_time(run.start)}" if run else experiment.id


def _short_interval(figure: Figure) -> tuple[float, float] | tuple[None, None]:
    """To seven digits: the other ten would be a tenth of a site of totals' summaries, and say nothing."""
    if not figure.interval:
        return None, None
    low, high = figure.interval
    return min(float(f"{low:.7g}"), figure.value), max(float(f"{high:.7g}"), figure.value)


def _badge_text(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()[:40]
