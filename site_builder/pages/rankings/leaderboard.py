"""One benchmark's experiments, as its page ranks and draws them."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalpress import wording
from evalpress.query.clusters import sample_of_evals
from evalpress.query.figures import Figures, Reviews
from evalpress.query.measure_names import AMOUNT_UNITS, FIRST_TRY, PASS_RATE, WITHIN_TRIES, preference
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.suite import Suite
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking
from evalpress.query.ranking.trends import curves
from evalpress.query.selection import SelectedExperiment
from evalpress.reports.leaderboard_table import reviewed
from site_builder.page_addresses import benchmark_file, experiment_key, query
from site_builder.pages.charts.site_charts import PageChart, SiteCharts
from site_builder.pages.frozen import PageExperiment
from site_builder.pages.rankings.board import evidence_link, mark_of
from site_builder.pages.shown_figures import Figure, RowName, figure_of, figures_in, names_of, step_text
from site_builder.pages.site import SiteModel

_MOST_SERIES = 16
_SORT_KEYS = {PASS_RATE: "pass", FIRST_TRY: "first", WITHIN_TRIES: "within"}
_WEIGHTINGS: dict[object, str] = {"evals": "weighted by their evals", "equal": "with equal weights"}


class MeasureColumn(NamedTuple):
    key: str
    """What the URL sorts it by."""
    label: str
    hint: str
    direction: str
    figures: Mapping[str, Figure]
    """By experiment id."""


@dataclass(frozen=True)
class Standing:
    experiment: PageExperiment
    rank: int | None
    name: RowName
    step: str
    link: str
    mark: str
    figures: Figures | None
    """Of its attempts on this benchmark."""
    known_evals: int
    coverage: str
    """Empty unless it was measured on fewer or other evals than most."""
    stand_in: str
    """The name of the total that gives its figure, where that is not the headline's."""
    is_unfinished: bool


class Checkpoints(NamedTuple):
    series: Sequence[RowName]
    steps: Sequence[tuple[float, Sequence[tuple[Figure, str, bool] | None]]]
    """At each step, each series' figure, its link and whether it leads."""


@dataclass(frozen=True)
class Leaderboard:
    benchmark: str
    title: str
    notes: str | None
    headline: MeasureColumn | None
    columns: Sequence[MeasureColumn]
    standings: Sequence[Standing]
    shared_evals: int | None
    """None if all were measured on the same evals."""
    k: int | None
    k_words: str
    """What tells our pass@k from a harness's measure of that name."""
    folders: Sequence[str]
    charts: Sequence[PageChart]
    block: str
    """The command that gives its table."""
    checkpoints: Checkpoints | None
    compare_link: str | None
    """None where there is nothing to pair, as is `matrix_link`."""
    matrix_link: str | None
    reviews: str
    """What reviewers made of all its verdicts. Empty if they gave none."""
    members: Sequence[tuple[str, str, str]] = ()
    """Of a suite: each one's title, its page if it has one, and its share if the suite sets that."""
    weighting: str = ""
    lacking: str = ""
    """The models that have only some of its members."""


def leaderboard(model: SiteModel, charts: SiteCharts, benchmark: str) -> Leaderboard:
    leaderboards = model.leaderboards
    ranking = leaderboards.ranking(benchmark)
    metric = ranking.metric
    experiments = [leaderboards.selection.experiments[each.contender.experiment_id] for each in ranking.placings]
    values = {each.id: found for each in experiments if metric and (found := each.values(metric))}
    eval_sets = Counter(map(frozenset, values.values()))
    usual = max(eval_sets, key=lambda evals: (eval_sets[evals], len(evals)), default=frozenset[str]())
    suite = leaderboards.suite_of(benchmark)
    shared = usual.intersection(*eval_sets) if len(eval_sets) > 1 and (not suite or suite.is_pooled) else None
    names = names_of([each.contender.title for each in ranking.placings])
    standings = [
        _standing(model, ranking, placing, name, each.id in values and values[each.id].keys() != usual)
        for placing, name, each in zip(ranking.placings, names, experiments, strict=True)
    ]
    ks = Counter(k for each in standings if each.figures for k in each.figures.pass_at_k)
    k, others = max(ks, key=lambda k: (ks[k], k), default=None), _others(model, ranking)
    keys = [benchmark, *(f"{benchmark}:{name}" for name in others)]
    columns = [_column(leaderboards.ranking(benchmark, name, marks_ties=False)) for name in others]
    reported = _reported_column(ranking, experiments)
    columns = [each for each in columns if not any(_is_same(each, total) for total in reported)]
    return Leaderboard(
        benchmark=benchmark,
        title=ranking.title,
        notes=leaderboards.settings_of(benchmark).notes,
        headline=_column(ranking)._replace(key="rate") if metric else None,
        columns=[*_shared_column(ranking, values, shared), *columns, *reported],
        standings=standings,
        shared_evals=None if shared is None else len(shared),
        k=k,
        k_words=" from attempts" if {f"pass@{k}", f"pass^{k}"} & {ranking.label, *(it.label for it in columns)} else "",
        folders=_folders(benchmark, experiments),
        charts=charts.of_benchmark(benchmark),
        block=shlex.join(["board", *(word for key in keys for word in ("--column", key))]),
        checkpoints=_checkpoints(leaderboards, metric) if metric else None,
        compare_link=_compare_link(ranking, values),
        lacking=_lacking(leaderboards, suite) if suite else "",
        members=_members(leaderboards, suite) if suite else (),
        weighting=_WEIGHTINGS.get(suite.weight, "with the harness's weights") if suite else "",
        matrix_link=None
        if suite
        else _matrix_link(benchmark, [each for each in experiments if each.id in values], values),
        reviews=reviewed(
            Reviews(*map(sum, zip(*(each.figures.reviews for each in standings if each.figures), strict=True)))
        ),
    )


def _members(leaderboards: Leaderboards, suite: Suite) -> list[tuple[str, str, str]]:
    weights = suite.weight if isinstance(suite.weight, tuple) else ()
    shares = [wording.percent(each / sum(weights)) for each in weights] or [""] * len(suite.members)
    return [
        (leaderboards.title_of(name), benchmark_file(name) if name in leaderboards.benchmarks else "", share)
        for name, share in zip(suite.member_names, shares, strict=True)
    ]


def _lacking(leaderboards: Leaderboards, suite: Suite) -> str:
    def titles(*benchmarks: str) -> set[str]:
        experiments = (each for name in benchmarks for each in leaderboards.benchmarks.get(name, ()))
        return {leaderboards.contenders[each.id].title for each in experiments}

    return wording.some(sorted(titles(*suite.benchmarks) - titles(suite.name)), 20)


def _standing(model: SiteModel, ranking: Ranking, placing: Placing, name: RowName, has_other_evals: bool) -> Standing:
    selected = model.leaderboards.selection.experiments[placing.contender.experiment_id]
    experiment = model.site.selection.experiments[selected.id]
    few = placing.measure and placing.is_partial and placing.measure.n
    return Standing(
        experiment=experiment,
        rank=placing.rank,
        name=name,
        step=step_text(placing.contender.step),
        link=evidence_link(model.leaderboards, placing),
        mark=mark_of(placing),
        figures=selected.figures_on(ranking.benchmark),
        known_evals=selected.known_evals if len(selected.benchmark_rows) == 1 else 0,
        coverage=f"only {wording.plural(few, 'eval')}" if few else "other evals" * has_other_evals,
        stand_in=model.leaderboards.label_of(placing.measure.name) if placing.measure and placing.stands_in else "",
        is_unfinished=any(run.completed_at is None for run in experiment.current_runs),
    )


def _others(model: SiteModel, ranking: Ranking) -> list[str]:
    """The measures beside the headline, apart from the amounts that every leaderboard has."""
    leaderboards, benchmark = model.leaderboards, ranking.benchmark
    names = leaderboards.other_measures(benchmark)
    if not leaderboards.settings_of(benchmark).columns:
        experiments = leaderboards.benchmarks[benchmark]
        stops_early = any(each.figures.passed_within_tries for each in experiments)
        names = [PASS_RATE, *[WITHIN_TRIES] * stops_early, *names]
    shown = (*AMOUNT_UNITS, ranking.metric and ranking.metric.name)
    return [name for name in names if name not in shown and leaderboards.metric(benchmark, name)]


def _column(ranking: Ranking) -> MeasureColumn:
    assert ranking.metric
    name = ranking.metric.name
    key = _SORT_KEYS.get(name, f"score-{name}")
    return MeasureColumn(key, ranking.label, ranking.label, ranking.metric.direction, figures_in(ranking))


def _shared_column(
    ranking: Ranking, values: Mapping[str, Mapping[str, list[float]]], shared: frozenset[str] | None
) -> list[MeasureColumn]:
    if not (shared and ranking.metric):
        return []
    figures = {}
    for placing in ranking.placings:
        if placing.measure and (own := values.get(placing.contender.experiment_id)):
            sample = sample_of_evals([own[name] for name in sorted(shared)])
            measure = placing.measure._replace(value=sample.mean, n=sample.n, sample=sample)
            figures[placing.contender.experiment_id] = figure_of(measure, measure.interval(), ranking)
    return [MeasureColumn("shared", "Shared", "On the evals that all of these have", ranking.metric.direction, figures)]


def _reported_column(ranking: Ranking, experiments: list[SelectedExperiment]) -> list[MeasureColumn]:
    """The harness's own total, beside the figure that we computed from its attempts."""
    if not any(each.measure and each.measure.source == "attempts" for each in ranking.placings):
        return []
    totals = [
        (each.id, measure)
        for each in experiments
        for measure in each.measures.on(ranking.benchmark)
        if measure.source == "reported"
    ]
    counts = Counter(measure.name for _, measure in totals)
    name = min(counts, key=lambda name: (-counts[name], preference(name)), default=None)
    if name is None:
        return []
    figures = {owner: figure_of(measure, measure.interval()) for owner, measure in totals if measure.name == name}
    return [MeasureColumn("reported", f"Reported {name}", "The harness's own total", "", figures)]


def _is_same(column: MeasureColumn, reported: MeasureColumn) -> bool:
    kinds = {(figure.name, figure.source) for each in (column, reported) for figure in each.figures.values()}
    return len(kinds) == 1


def _folders(benchmark: str, experiments: list[SelectedExperiment]) -> list[str]:
    own = [each for each in experiments if each.group == benchmark]
    folders = sorted({folder for each in own for folder, rate in each.folder_rates.items() if rate})
    return folders if 1 < len(folders) < max((len(each.rows) for each in own), default=0) else []


def _checkpoints(leaderboards: Leaderboards, metric: Metric) -> Checkpoints | None:
    found = curves(leaderboards, metric)[:_MOST_SERIES]
    at_step = [{each.contender.step or 0: each for each in curve.points} for curve in found]
    steps = sorted({step for each in at_step for step in each}, reverse=True)
    if len(steps) < 2:
        return None
    figures = figures_in(leaderboards.ranking(metric.benchmark, metric.name, "all", marks_ties=False))

    def row(placings: list[Placing | None]) -> list[tuple[Figure, str, bool] | None]:
        ranks = [each.rank for each in placings if each and each.rank]
        best = min(ranks) if len(set(ranks)) > 1 else 0
        return [
            (figures[each.contender.experiment_id], evidence_link(leaderboards, each), each.rank == best)
            if each
            else None
            for each in placings
        ]

    rows = [(step, row([each.get(step) for each in at_step])) for step in steps]
    return Checkpoints(names_of([curve.title for curve in found]), rows)


def _compare_link(ranking: Ranking, values: Mapping[str, Mapping[str, object]]) -> str | None:
    top = [each.contender.experiment_id for each in ranking.placings[:2] if each.rank]
    if len(top) < 2 or (values.keys() >= set(top) and values[top[0]].keys().isdisjoint(values[top[1]])):
        return None
    return f"#/compare?{query(base=experiment_key(top[1]), new=experiment_key(top[0]), benchmark=ranking.benchmark)}"


def _matrix_link(
    benchmark: str, experiments: list[SelectedExperiment], values: Mapping[str, Mapping[str, object]]
) -> str | None:
    """The matrix shows one group."""
    seen: dict[str, set[str]] = {}
    for each in experiments:
        if not seen.setdefault(each.group, set()).isdisjoint(values[each.id]):
            folder = {} if each.group == benchmark else {"folder": benchmark}
            return f"#/matrix?{query(group=each.group, **folder, differ='1')}"
        seen[each.group].update(values[each.id])
    return None
