"""Everything that pages are made from, all of it masked and frozen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evalpress.masking.redactor import Redactor
from evalpress.query.former_names import with_current_names
from evalpress.query.measures.headline import Metric, metric_of
from evalpress.query.measures.measure import Measures
from evalpress.query.measures.totals import reported_measures
from evalpress.query.pools import rounds_of
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.ranking.titles import told_apart, without_shared_namespace
from evalpress.query.ranking.trends import HistoryPoint, Past
from evalpress.query.results import Results
from evalpress.query.selection import SelectedExperiment, SelectionWarning, select_snapshot
from evalpress.query.suites import Suites
from evalpress.reports.json_summaries import experiment_outline
from evalpress.settings import Settings
from evalpress.settings.defaults import ExperimentSettings, GroupSettings, MeasureSettings, ModelSettings
from evalpress.store.snapshots import Snapshot
from site_builder.code_version import digest
from site_builder.packs.built_runs import BuiltRun
from site_builder.pages.frozen import PageExperiment, PageRun, PageSelection, with_subfolders
from site_builder.pages.pens import Pen, pens_of

DEFAULT_TITLE = "Eval results"


class SkippedInput(NamedTuple):
    name: str
    reason: str
    detail: str


@dataclass(frozen=True)
class Site:
    title: str
    notes: str | None
    locale: str
    base_url: str | None
    has_share_pages: bool
    has_front_report: bool
    runs: Sequence[PageRun]
    """The newest first."""
    selection: PageSelection
    skipped: Sequence[SkippedInput]
    words: Mapping[str, ExperimentSettings]
    titles: Mapping[str, str]

    def title_of(self, experiment_id: str) -> str:
        """Its name within its group, unless the settings give it a title."""
        return self.titles.get(experiment_id) or experiment_id.rpartition("/")[2] or experiment_id

    def notes_of(self, experiment_id: str) -> str | None:
        return self.words.get(experiment_id, ExperimentSettings()).notes


@dataclass(frozen=True)
class SiteModel:
    """The site, and the queries behind its pages. Those lead to the root, so templates get only `site`."""

    site: Site
    settings: Settings
    """With their words masked."""
    results: Results
    leaderboards: Leaderboards
    suites: Suites
    runs: Mapping[Path, PageRun]
    run_versions: Mapping[str, str]
    """By key, a digest of all that a `PageRun` holds. It follows from the masker, so no template may reach it."""
    _pasts: dict[str, Past] = field(default_factory=dict)

    @cached_property
    def pens(self) -> dict[str, Pen]:
        return pens_of(self.leaderboards.contenders.values())

    def headline(self, benchmark: str, measures: Measures) -> Metric | None:
        """The benchmark's, or else the one that these measures would have alone."""
        shared = self.leaderboards.metric(benchmark) if benchmark in self.leaderboards.benchmarks else None
        if shared and measures.find(benchmark, shared.name):
            return shared
        return metric_of(benchmark, [measures], GroupSettings())

    def history(self, experiment_id: str, metric: Metric) -> list[HistoryPoint]:
        experiment = self.leaderboards.selection.experiments[experiment_id]
        snapshots = self.results.experiments[experiment_id].snapshots
        if len(snapshots) == 1:  # Its one point is known without a pass over its attempts.
            measure = experiment.measures.find(metric.benchmark, metric.name)
            return [HistoryPoint(snapshots[0], measure, measure.n or 0)] if measure else []
        if experiment_id not in self._pasts:
            self._pasts[experiment_id] = Past(experiment, snapshots)
        return self._pasts[experiment_id].history(metric)

    def alone(self, snapshot: Snapshot) -> SelectedExperiment:
        """As if it were its experiment's only run."""
        return self.lend_figures(self.suites.given_to_one(select_snapshot(snapshot)))

    def lend_figures(self, selected: SelectedExperiment) -> SelectedExperiment:
        """If it is one whole run, fills in that cached property, which the build already has."""
        if len(selected.parts) == 1 and len(selected.rows) == len(selected.newest.rows) > 0:
            vars(selected).update(figures=self.runs[selected.newest.path].figures)
        return selected


def model_of(
    built: Sequence[BuiltRun], skipped: list[SkippedInput], settings: Settings, redactor: Redactor
) -> SiteModel:
    results = Results(run.snapshot for run in built)
    settings = with_current_names(_with_masked_words(settings, redactor), results.snapshots)
    comparable = {path for each in results.experiments.values() for path in _with_something_before(each.snapshots)}
    runs = {run.snapshot.path: PageRun.of(run, has_previous=run.snapshot.path in comparable) for run in built}
    suites = Suites(settings, results.snapshots)
    selection = suites.selection(results.current())
    known = {run.snapshot.path: run.built for run in built}
    for each in selection.experiments.values():
        if len(each.parts) == 1:  # Its cached properties are that run's, which the build already has.
            own = known[each.newest.path]
            vars(each).update(figures=own.figures, folder_rates=own.folder_rates)
    warnings: dict[str, list[SelectionWarning]] = {}
    for warning in selection.warnings:
        warnings.setdefault(warning.experiment_id, []).append(warning)

    def frozen(experiment: SelectedExperiment) -> PageExperiment:
        return PageExperiment(
            id=experiment.id,
            group=experiment.group,
            runs=[runs[snapshot.path] for snapshot in results.experiments[experiment.id].snapshots],
            current_runs=[runs[part.snapshot.path] for part in experiment.parts],
            rows=experiment.rows,
            repeats=experiment.repeats,
            known_evals=experiment.known_evals,
            figures=experiment.figures,
            folder_rates=with_subfolders(experiment.folder_rates, experiment.rows),
            reported=experiment.reported,
            summary=experiment_outline(experiment, warnings.get(experiment.id, ())),
        )

    leaderboards = Leaderboards(selection, settings)
    experiments = {name: frozen(each) for name, each in selection.experiments.items()}
    groups = {
        group: [experiments[name] for name in _best_first(leaderboards, group, members)]
        for group, members in selection.groups.items()
    }
    locale = settings.locale or "en"
    names = {each.newest.name(locale) for each in experiments.values()}  # niceeval gives every run the project's name.
    site = Site(
        title=redactor.mask(settings.title, "settings", "title")[0]
        or (len(names) == 1 and names.pop())
        or DEFAULT_TITLE,
        notes=redactor.mask(settings.notes, "settings", "notes")[0],
        locale=locale,
        base_url=settings.base_url and settings.base_url.rstrip("/") + "/",
        has_share_pages=settings.site.share_pages,
        has_front_report=settings.site.front is not None,
        runs=list(runs.values()),
        selection=PageSelection(experiments, groups, selection.notable_warnings),
        skipped=skipped,
        words=settings.experiments,
        titles={name: title for each in groups.values() for name, title in _titles(each, settings).items()},
    )
    versions = {run.key: _version(run, runs[run.snapshot.path]) for run in built}
    return SiteModel(site, settings, results, leaderboards, suites, runs, versions)


def _titles(group: Sequence[PageExperiment], settings: Settings) -> dict[str, str]:
    names = {each.id: each.id.rpartition("/")[2] for each in group}
    short = without_shared_namespace(names.values())
    titles = {
        key: settings.experiments.get(key, ExperimentSettings()).title or short[name] for key, name in names.items()
    }
    return told_apart(titles, names.get)


def _version(built: BuiltRun, run: PageRun) -> str:
    """The last two depend on other runs."""
    return digest(built.version, run.has_previous, run.known_evals)


def _with_masked_words(settings: Settings, redactor: Redactor) -> Settings:
    """The names that they refer to are masked as those in the results are, so that the two still match."""

    def words(part: str, *texts: str | None) -> list[str | None]:
        return list(redactor.mask(list(texts), "settings", part)[0])

    def group(own: GroupSettings) -> GroupSettings:
        title, notes, measure = words("groups", own.title, own.notes, own.measure)
        return replace(own, title=title, notes=notes, measure=measure, columns=tuple(map(redactor.text, own.columns)))

    return replace(
        settings,
        experiments={
            redactor.identifier(name): ExperimentSettings(*words("experiments", each.title, each.notes))
            for name, each in settings.experiments.items()
        },
        groups={redactor.identifier(name): group(each) for name, each in settings.groups.items()},
        suites={
            redactor.identifier(name): replace(each, benchmarks=tuple(map(redactor.identifier, each.benchmarks)))
            for name, each in settings.suites.items()
        },
        measures={
            redactor.text(name): MeasureSettings(*words("measures", each.title))
            for name, each in settings.measures.items()
        },
        models={
            redactor.text(name): ModelSettings(words("models", each.title)[0], tuple(map(redactor.text, each.aliases)))
            for name, each in settings.models.items()
        },
    )


def _with_something_before(newest_first: Sequence[Snapshot]) -> list[Path]:
    """The runs that share an eval or a total with an earlier one, other than their fellow repeats."""
    seen: set[object] = set()
    paths = []
    for runs in rounds_of(newest_first[::-1]) if len(newest_first) > 1 else ():
        found: set[object] = set()
        for snapshot in runs:
            own: set[object] = {row.id for row in snapshot.rows if row.outcome != "skipped"}
            own.update(total[:2] for total in reported_measures(snapshot) if not snapshot.rows)
            if not seen.isdisjoint(own):
                paths.append(snapshot.path)
            found |= own
        seen |= found
    return paths


def _best_first(leaderboards: Leaderboards, group: str, members: Sequence[SelectedExperiment]) -> list[str]:
    """By the measure that the settings choose, which a selection knows nothing of."""
    is_ranked = group in leaderboards.benchmarks
    placings = leaderboards.ranking(group, step="all", marks_ties=False).placings if is_ranked else ()
    ranks = {each.contender.experiment_id: each.rank for each in placings}
    return sorted((each.id for each in members), key=lambda name: ranks.get(name) or len(ranks) + 1)
