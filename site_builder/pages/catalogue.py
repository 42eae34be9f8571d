"""What the views that span experiments load first: every experiment, its runs, and where their results are."""

from collections.abc import Iterable, Iterator
from typing import Any

from evalpress import wording
from evalpress.browser_json import to_json
from evalpress.query.measure_names import PASS_RATE, is_pooled, label_of
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.measures.suite import Suite
from evalpress.query.measures.totals import reported_measures
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.selection import SelectedExperiment
from evalpress.store.snapshots import Snapshot
from site_builder.packs.pack_store import PackSeries, PackStore
from site_builder.packs.row_packs import natural_key
from site_builder.packs.run_relations import BitSets, standings_before
from site_builder.page_addresses import experiment_key
from site_builder.pages.former_addresses import former_names
from site_builder.pages.frozen import PageExperiment
from site_builder.pages.site import SiteModel

_NAMES_JSON_SIZE = 600_000
_TOTALS_JSON_SIZE = 200_000


def add_catalogue(model: SiteModel, store: PackStore) -> str:
    site, boards, bit_sets = model.site, model.leaderboards, (BitSets(), BitSets())
    experiments: list[dict[str, Any]] = []
    suites: dict[Suite, int] = {}
    for group in site.selection.groups.values():
        earlier_steps = _earlier_steps(boards, group)
        for experiment in group:
            standing = boards.selection.experiments[experiment.id]
            experiments.append(
                {
                    "key": experiment_key(experiment.id),
                    "id": experiment.id,
                    "group": experiment.group,
                    "title": site.title_of(experiment.id),
                    "result": _result(model, standing),
                    "isEarlierStep": experiment.id in earlier_steps,
                    "snapshots": list(_runs(model, standing, bit_sets, store))[::-1],
                    "current": [run.key for run in experiment.current_runs],
                    "currentTotals": sorted({model.runs[run.path].key for run, _ in standing.totals}),
                    **_suites(standing, suites),
                }
            )
    numbers = [each.hexadecimal() for each in bit_sets]
    for run in (run for each in experiments for run in each["snapshots"]):
        run["has"] = [found[place] for found, place in zip(numbers, run["has"], strict=True)]
    names = _add_eval_names(site.selection.experiments.values(), store)
    benchmarks = store.add(to_json([[name, _benchmark(boards, name)] for name in boards.benchmarks]))
    return store.add(
        to_json(
            {
                "experiments": experiments,
                "evalNames": names,
                "benchmarks": benchmarks,
                "suites": list(map(_suite_json, suites)),
                **former_names(site),
            }
        )
    )


def _suites(standing: SelectedExperiment, places: dict[Suite, int]) -> dict[str, Any]:
    """Its suites' places in the catalogue's list and, of one that spans experiments, the keys of those."""
    own = [places.setdefault(suite, len(places)) for suite in standing.suites.values()]
    fellows = [
        [name, list(dict.fromkeys(experiment_key(each.id) for each in members.values()))]
        for name, members in standing.fellows.items()
    ]
    return {"suites": own, "fellows": fellows} if own else {}


def _suite_json(suite: Suite) -> dict[str, Any]:
    members = [each if isinstance(each, str) else _suite_json(each) for each in suite.members]
    return {"name": suite.name, "members": members, "weight": suite.weight, "isOfHarness": suite.is_of_harness}


def _runs(
    model: SiteModel, standing: SelectedExperiment, bit_sets: tuple[BitSets, BitSets], store: PackStore
) -> Iterator[dict[str, Any]]:
    """The oldest first, so that a new run leaves the earlier ones' packs of totals alone."""
    snapshots = model.results.experiments[standing.id].snapshots[::-1]
    places = zip(snapshots, _add_totals(snapshots, store), standings_before(snapshots, store), strict=True)
    for snapshot, totals, previous in places:
        run, alone = model.runs[snapshot.path], model.alone(snapshot) if len(snapshots) > 1 else standing
        evals = frozenset(
            (name, row.id) for name, rows in alone.benchmark_rows.items() for row in rows if row.outcome != "skipped"
        )
        yield {
            **run.list_source,
            "settings": run.settings,
            "path": run.source_path,
            "origin": run.origin and [run.origin.commit, run.origin.repository],
            "evals": run.figures.evals,
            "result": _result(model, alone) + (" · unfinished" if run.completed_at is None else ""),
            "totals": totals,
            "previous": previous,
            "has": [bit_sets[0].add(evals), bit_sets[1].add(frozenset(each[:2] for each in alone.measures.all))],
        }


def _add_totals(snapshots: list[Snapshot], store: PackStore) -> list[tuple[str, int] | None]:
    series = PackSeries(store, _TOTALS_JSON_SIZE)

    def add(totals: list[Measure]) -> tuple[int, int]:
        totals.sort(key=lambda each: each.benchmark)  # So that most runs share their names.
        names = store.add(to_json([(each.benchmark, each.name, each.n) for each in totals]))
        errors = [each.stderr and float(f"{each.stderr:.9g}") for each in totals]
        return series.add(to_json([names, [each.value for each in totals], errors]))

    places = [add(each) if each else None for each in map(reported_measures, snapshots)]
    series.close()
    return [place and (series.names[place[0]], place[1]) for place in places]


def _result(model: SiteModel, side: SelectedExperiment) -> str:
    """Its size and its headline figure, by which a reader picks it."""
    measures, evals, rate = side.plain_measures, side.figures.evals, side.figures.pass_rate
    benchmark = next(iter(measures)) if len(measures) == 1 else side.group
    words = [wording.plural(evals, "eval")] if evals else ["totals only" if measures else "no results"]
    words += [wording.plural(len(measures), "benchmark")] if len(measures) > 1 else []
    metric = model.headline(benchmark, measures)
    if metric and (measure := measures.find(benchmark, metric.name)):
        name = "" if metric.name == PASS_RATE else f"{model.leaderboards.label_of(metric.name)} "
        words.append(name + wording.figure(measure.value, metric.unit))
    elif rate:
        words.append(wording.percent(rate.mean))
    return " · ".join(words)


def _earlier_steps(boards: Leaderboards, group: Iterable[PageExperiment]) -> set[str]:
    checkpoints = [found for each in group if (found := boards.contenders[each.id]).step is not None]
    last = {each.key: each.step for each in sorted(checkpoints, key=lambda each: each.step or 0)}
    return {each.experiment_id for each in checkpoints if each.step != last[each.key]}


def _benchmark(boards: Leaderboards, name: str) -> dict[str, Any]:
    headline = boards.metric(name)
    metrics = [headline, *(boards.metric(name, each) for each in boards.measure_names(name))]
    return {
        "title": boards.title_of(name),
        "groups": sorted({each.group for each in boards.benchmarks[name]}),
        "headline": headline and headline.name,
        "metrics": [
            metric_json(each) | {"label": boards.label_of(each.name)} for each in dict.fromkeys(metrics) if each
        ],
    }


def metric_json(metric: Metric) -> dict[str, Any]:
    name = metric.name
    return {
        "name": name,
        "label": label_of(name),
        "sign": metric.sign,
        "unit": metric.unit,
        "isPooled": is_pooled(name),
    }


def _add_eval_names(experiments: Iterable[PageExperiment], store: PackStore) -> list[str]:
    """For the search: `[group, id, description]` of each eval, once."""
    groups: dict[str, dict[str, str]] = {}
    for experiment in experiments:
        descriptions = groups.setdefault(experiment.group, {})
        for row in experiment.rows:
            if not descriptions.get(row.id):
                descriptions[row.id] = row.description
    series = PackSeries(store, _NAMES_JSON_SIZE)
    for group, descriptions in sorted(groups.items()):
        for eval_id in sorted(descriptions, key=natural_key):
            series.add(to_json([group, eval_id, descriptions[eval_id]]))
    series.close()
    return series.names
