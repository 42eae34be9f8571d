"""One experiment, or one snapshot of it."""

from collections.abc import Mapping, Sequence

from evalpress import wording
from evalpress.format.rows import Row
from evalpress.query.comparison import settings_of
from evalpress.query.figures import by_eval, pass_rates_by_folder, tally
from evalpress.query.measure_names import AMOUNT_UNITS, RATES, label_of
from evalpress.query.pairs import evidence
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.ranking.trends import history
from evalpress.query.selection import SelectedExperiment, select_snapshot
from evalpress.query.stats import Estimate
from evalpress.reports import leaderboard_table
from evalpress.reports.board_formats import row_title
from evalpress.reports.tables import MOST_LISTED, Column, attempt_list, more, short_name, table
from evalpress.reports.text import INDENT, bold, facts, line, section, wrapped
from evalpress.store.snapshots import Snapshot

_MOST_HISTORIES = 3
_DIRECTIONS = {"higher": "higher is better", "lower": "lower is better"}


def experiment_report(
    leaderboards: Leaderboards,
    runs: Sequence[Snapshot],
    evals: Sequence[str],
    *,
    locale: str,
    base_url: str | None,
    full: bool,
) -> str:
    """Of the one experiment in `leaderboards`. `runs` are its snapshots, the newest first."""
    (experiment,) = leaderboards.selection.experiments.values()
    newest, most = experiment.newest, None if full else MOST_LISTED
    checkpoint = newest.checkpoint and row_title(*newest.checkpoint)
    reported = _measures(experiment, "reported", most) or facts(
        {name: line(value) for name, value in experiment.reported.items()}
    )
    note = (
        wrapped(line(newest.extras.get("reportedNote")), INDENT) if reported and "reportedNote" in newest.extras else []
    )
    has_history = len(runs) > 1 and not experiment.is_slice
    lines = [
        bold(experiment.id),
        *facts(
            {
                "Name": newest.name(locale),
                "Series": checkpoint,
                "Ran": ran(experiment),
                "From": newest.source_path and line(newest.source_path),
                **_figures(experiment),
            }
        ),
        *section("Labels", facts(_labels(newest))),
        *section("Settings", facts({name: line(value) for name, value in settings_of(newest).items()})),
        *section("Reported by the harness", reported + note),
        *section("Scores", _measures(experiment, "attempts", most)),
        *section("By folder", _folders(experiment.rows, most)),
        *section("History", _history(leaderboards, runs, evals, locale, most) if has_history else []),
        *section("Failures", attempt_list(_failures(experiment.rows), base_url, full=full)),
    ]
    return "\n".join(lines)


def ran(experiment: SelectedExperiment) -> str:
    earlier = len(experiment.parts) - 1
    unfinished = ", unfinished" if experiment.newest.completed_at is None else ""
    others = f", with {'evals' if experiment.rows else 'totals'} from {wording.plural(earlier, 'earlier run')}" * bool(
        earlier
    )
    if experiment.repeats > 1:
        others = f", {experiment.repeats:,} repeats pooled"
    return f"{wording.moment(experiment.newest.start)} UTC{unfinished}{others}"


def _labels(run: Snapshot) -> dict[str, str]:
    """Those that the report does not show elsewhere."""
    shown = {"benchmark", "model", "agent", "series", "step"}
    return {name: line(value) for name, value in run.labels.items() if name not in shown}


def _figures(experiment: SelectedExperiment) -> dict[str, str | None]:
    if not experiment.rows and experiment.totals:
        return {}
    figures = experiment.figures
    cost, tokens, time = figures.cost_usd, figures.tokens, figures.duration_ms
    flaky = f"; {figures.flaky:,} flaky" if figures.flaky else ""
    has_retries = figures.attempts > figures.evals
    total_cost = wording.money(cost and cost.total, is_estimate=figures.cost_is_estimate)
    return {
        "Pass rate": _rate(figures.pass_rate) or "nothing was graded",
        "Within tries": _rate(figures.passed_within_tries),
        "pass@k": _by_k(figures.pass_at_k, "@"),
        "pass^k": _by_k(figures.pass_all_k, "^"),
        "Exam score": None if figures.exam_score is None else wording.number(figures.exam_score),
        "Evals": leaderboard_table.coverage(experiment) + _counts(figures.eval_counts) + flaky,
        "Won, tied, lost": ", ".join(map(str, figures.contests.values())) or None,
        "Attempts": f"{figures.attempts:,}{_counts(figures.attempt_counts)}" if has_retries else None,
        "Reviewed": leaderboard_table.reviewed(figures.reviews),
        "Cost": cost and f"{leaderboard_table.cost(figures)} an eval, {total_cost} in all",
        "Tokens": tokens and f"{leaderboard_table.tokens(figures)} an eval, {wording.quantity(tokens.total)} in all",
        "Time": time and f"{leaderboard_table.time(figures)} an eval, {wording.duration(time.total)} in all",
    }


def _rate(rate: Estimate | None) -> str | None:
    return rate and f"{wording.percent(rate.mean)} (95% interval {wording.percent_interval(rate)})"


def _by_k(rates: Mapping[int, float], sign: str) -> str:
    return ", ".join(f"{sign}{k} {wording.percent(rate)}" for k, rate in rates.items())


def _counts(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)
    return listed and f": {listed}"


def _measures(experiment: SelectedExperiment, source: str, most: int | None) -> list[str]:
    found = [each for each in experiment.measures.all if each.source == source]
    found = sorted(
        (each for each in found if not each.sample or each.name not in (*RATES, *AMOUNT_UNITS)),
        key=lambda each: each.benchmark,
    )
    shown, has_tasks = found[:most], any(each.benchmark != experiment.group for each in found)
    intervals = [each.interval() for each in shown]
    places = [
        wording.places_for(interval and (interval[1] - interval[0]) / 2, each.unit)
        for each, interval in zip(shown, intervals, strict=True)
    ]
    return table(
        Column(
            "Measure",
            [short_name(f"{each.benchmark}:{each.name}" if has_tasks else each.name) for each in shown],
            is_text=True,
        ),
        Column(
            "Value", list(map(wording.figure, (each.value for each in shown), (each.unit for each in shown), places))
        ),
        Column("95% interval", list(map(wording.figure_range, intervals, (each.unit for each in shown), places))),
        Column("Evals", [f"{each.n:,}" if each.n else "" for each in shown]),
        Column("", [_DIRECTIONS.get(each.direction, "") if each.unit == "" else "" for each in shown], is_text=True),
    ) + more(len(found) - len(shown))


def _history(
    leaderboards: Leaderboards, snapshots: Sequence[Snapshot], evals: Sequence[str], locale: str, most: int | None
) -> list[str]:
    """A run's own figure says little if it was a rerun of a few evals, so the standing after it is given too."""
    (experiment,) = leaderboards.selection.experiments.values()
    metrics = list(filter(None, map(leaderboards.metric, leaderboards.benchmarks)))[:_MOST_HISTORIES]
    runs = [select_snapshot(each, evals) for each in snapshots[:most]]
    columns = []
    for metric in metrics:
        heading = short_name(label_of(metric.name) if len(leaderboards.benchmarks) == 1 else ":".join(metric[:2]))
        measures = (run.measures.find(metric.benchmark, metric.name) for run in runs)
        own = [wording.figure(each.value if each else None, metric.unit) for each in measures]
        points = (
            {} if evals else {point.snapshot: point.measure.value for point in history(experiment, snapshots, metric)}
        )
        standing = [wording.figure(points.get(run.newest), metric.unit) for run in runs]
        columns += [Column(heading, own), *[Column("Standing", standing)] * (standing != own)]
    return table(
        Column("Run", [f"~{back}" for back in range(len(runs))], is_text=True),
        Column("Started (UTC)", [wording.moment(run.newest.start) for run in runs], is_text=True),
        *columns,
        Column("Evals", [leaderboard_table.coverage(run) if run.rows else "" for run in runs]),
        Column("Cost/eval", [leaderboard_table.cost(run.figures) for run in runs]),
        Column("Name", [line(run.newest.name(locale)) for run in runs], is_text=True),
    ) + more(len(snapshots) - len(runs))


def _folders(rows: Sequence[Row], most: int | None) -> list[str]:
    folders = pass_rates_by_folder(rows)
    if len(folders) < 2 or not any(folders.values()):
        return []
    rates = list(folders.values())[:most]
    return table(
        Column("Folder", [line(folder) or "(none)" for folder in list(folders)[:most]], is_text=True),
        Column("Pass rate", [wording.percent(rate and rate.mean) for rate in rates]),
        Column("95% interval", [wording.percent_interval(rate) for rate in rates]),
        Column("Graded", [f"{rate.n if rate else 0:,}" for rate in rates]),
    ) + more(len(folders) - len(rates))


def _failures(rows: Sequence[Row]) -> list[tuple[Row, str]]:
    """One attempt of each eval that ever failed, those that never passed first."""
    evals = [(tally(tries), tries) for tries in by_eval(rows).values()]
    failures = []
    for result, tries in sorted(evals, key=lambda each: each[0].passed > 0):
        if result.passed < result.graded:
            row = evidence(tries, passed=False)
            share = f"({result.passed} of {result.graded} passed) " if result.graded > 1 else ""
            failures.append((row, share + row.reason))
    return failures
