"""Figures and comparisons as JSON values, for `--json` and the site's `summary.json`. None means not measured."""

import re
from collections.abc import Iterable
from typing import Any

from evalpress.query.figures import Amount, Figures, figures_of
from evalpress.query.measures.difference import Difference
from evalpress.query.measures.measure import Measure
from evalpress.query.pairs import CHANGES, Count, Pair
from evalpress.query.ranking.leaderboards import Placing, Ranking
from evalpress.query.ranking.plots import Plot, Reading
from evalpress.query.selection import SelectedExperiment, SelectionWarning
from evalpress.query.stats import Bounds, Estimate
from evalpress.store.snapshots import Skipped, Snapshot

Json = dict[str, Any]


def figures_summary(figures: Figures) -> Json:
    return {
        "evals": figures.evals,
        "attempts": figures.attempts,
        "evalCounts": figures.eval_counts,
        "attemptCounts": figures.attempt_counts,
        "flaky": figures.flaky,
        "passRate": _fields(figures.pass_rate),
        "passedWithinTries": _fields(figures.passed_within_tries),
        "passAtK": {str(k): rate for k, rate in figures.pass_at_k.items()},
        "passAllK": {str(k): rate for k, rate in figures.pass_all_k.items()},
        "examScore": figures.exam_score,
        "scores": {
            name: {**score.estimate._asdict(), "scale": score.scale or None} for name, score in figures.scores.items()
        },
        "costUSD": _fields(figures.cost_usd),
        "costIsEstimate": figures.cost_is_estimate,
        "tokens": _fields(figures.tokens),
        "durationMs": _fields(figures.duration_ms),
        **({"reviews": figures.reviews._asdict()} if any(figures.reviews) else {}),
    }


def experiment_summary(experiment: SelectedExperiment, warnings: Iterable[SelectionWarning] = ()) -> Json:
    """`warnings` may be a whole selection's."""
    measures = [measure_summary(each, each.interval()) for each in experiment.measures.all]
    return experiment_outline(experiment, warnings) | {"reported": experiment.reported, "measures": measures}


def experiment_outline(experiment: SelectedExperiment, warnings: Iterable[SelectionWarning]) -> Json:
    """Without what grows with its benchmarks."""
    newest = experiment.newest
    return {
        "experiment": experiment.id,
        "group": experiment.group,
        "agent": newest.agent,
        "model": newest.model,
        "labels": newest.labels,
        "startedAt": newest.started_at,
        "completedAt": newest.completed_at,
        "knownEvals": experiment.known_evals,
        **figures_summary(experiment.figures),
        "folders": {folder: _fields(rate) for folder, rate in experiment.folder_rates.items()},
        "series": newest.checkpoint and newest.checkpoint.series,
        "step": newest.checkpoint and newest.checkpoint.step,
        "snapshots": [part.snapshot.started_at for part in experiment.parts],
        "warnings": [
            {"kind": warning.kind, "message": warning.message}
            for warning in warnings
            if warning.experiment_id == experiment.id
        ],
    }


def without_rates(summary: Json) -> Json:
    """Of an experiment or a run whose attempts were chosen by their outcome."""
    empty: Json = dict.fromkeys(("passRate", "passedWithinTries", "examScore"))
    empty |= {name: {} for name in ("passAtK", "passAllK", "scores", "folders")} | {"measures": []}
    return {key: empty.get(key, value) for key, value in summary.items()}


def measure_summary(measure: Measure, interval: Bounds | None) -> Json:
    low, high = interval or (None, None)
    figures = {"value": measure.value, "stderr": measure.stderr, "low": low, "high": high, "n": measure.n}
    named = {"benchmark": measure.benchmark, "measure": measure.name}
    return named | figures | {"direction": measure.direction or None, "source": measure.source}


def placing_summary(placing: Placing) -> Json:
    return {
        "experiment": placing.contender.experiment_id,
        "step": placing.contender.step,
        **(measure_summary(placing.measure, placing.interval) if placing.measure else {}),
        **{_camel(name): getattr(placing, name) for name in ("rank", "is_best", "is_tied", "is_partial")},
    }


def ranking_summary(ranking: Ranking) -> Json:
    rows = list(map(placing_summary, ranking.placings))
    return {"benchmark": ranking.benchmark, "measure": ranking.metric and ranking.metric.name, "rows": rows}


def difference_summary(difference: Difference) -> Json:
    metric = difference.metric
    return {
        "benchmark": metric.benchmark,
        "measure": metric.name,
        "direction": metric.direction or None,
        "base": difference.base,
        "new": difference.new,
        "difference": _fields(difference.estimate),
        "paired": difference.is_paired,
        "pValue": difference.p_value,
        "judgement": difference.judgement,
        "detectable": difference.detectable,
    }


def snapshot_summary(snapshot: Snapshot, figures: Figures | None = None) -> Json:
    figures = figures or figures_of(snapshot.rows, stops_at_first_pass=snapshot.stops_at_first_pass)
    return {"startedAt": snapshot.started_at, "completedAt": snapshot.completed_at, **figures_summary(figures)}


def skipped_summary(skipped: Skipped) -> Json:
    return {**skipped._asdict(), "path": str(skipped.path)}


def pair_summary(pair: Pair) -> Json:
    rate, changes = pair.pass_rate, pair.comparison
    base, new = (
        side and (without_rates(experiment_summary(side)) if pair.counts else experiment_summary(side))
        for side in (pair.base, pair.new)
    )
    return {
        "base": base,
        "new": new,
        "baseDiffersIn": list(pair.base_differs_in),
        "judgement": pair.judgement or ("not judged" if pair.differences or pair.counts else "within noise"),
        "difference": rate and _fields(rate.estimate),
        "baseRate": rate and rate.base,
        "newRate": rate and rate.new,
        "pValue": rate and rate.p_value,
        "tooFew": rate is None or rate.is_too_few,
        "leftOut": changes.left_out,
        **{_camel(kind): getattr(changes, kind) for kind in CHANGES},
        "newFailures": [each.id for each in pair.breakages.new_failures],
        "flipping": [each.id for each in pair.breakages.flipping],
        "renumbered": pair.pairing.moved,
        "differences": list(map(difference_summary, pair.differences)),
        "pooled": list(map(difference_summary, pair.pooled)),
        **({"counts": sides_summary(pair.counts)} if pair.counts else {}),
        **({"commits": pair.commits._asdict()} if pair.commits else {}),
        "settings": {name: {"base": base, "new": new} for name, (base, new) in pair.settings.items()},
        "locators": {
            change.id: {"base": [row.locator for row in change.base], "new": [row.locator for row in change.new]}
            for changes in pair.changes.values()
            for change in changes
        },
    }


def sides_summary(counts: Iterable[Count]) -> Json:
    return {side: count._asdict() for side, count in zip(("base", "new"), counts, strict=True)}


def _fields(figure: Estimate | Amount | None) -> Json | None:
    return {_camel(name): value for name, value in figure._asdict().items()} if figure else None


def _camel(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)


def plot_summary(plot: Plot) -> Json:
    def point(each: Reading) -> Json:
        at = each.run.started_at if each.run else plot.words[int(each.at)] if plot.kind == "word" else each.at
        return {"at": at, "experiment": each.contender.experiment_id, **measure_summary(each.measure, each.interval)}

    panels = [
        {
            "benchmark": panel.ranking.benchmark,
            "measure": panel.ranking.metric and panel.ranking.metric.name,
            "lines": [
                {"title": line.title, "points": list(map(point, line.readings))}
                for line in panel.lines
                if line.title in plot.shown
            ],
            "baselines": [point(each) | {"at": None} for each in panel.baselines],
        }
        for panel in plot.panels
    ]
    return {"over": plot.over, "panels": panels, "leftOut": [*plot.unshown, *plot.lacking]}
