"""Each benchmark's experiments, ranked."""

from collections.abc import Callable, Sequence

from evalpress import wording
from evalpress.query.figures import Figures, Reviews
from evalpress.query.measure_names import AMOUNT_UNITS
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking, StepChoice
from evalpress.query.selection import SelectedExperiment
from evalpress.reports.board_formats import legend, marks_of
from evalpress.reports.tables import MOST_LISTED, Column, short_name, table
from evalpress.reports.text import INDENT, bold, dim, line, section, width, wrapped

_ROOM_FOR_FIGURES = 55


def leaderboards_text(leaderboards: Leaderboards, step: StepChoice, *, full: bool) -> str:
    names = list(leaderboards.benchmarks)
    shown = names if full or len(names) <= MOST_LISTED else _most_telling(leaderboards)
    lines = []
    for benchmark in (name for name in names if name in shown):
        ranking = leaderboards.ranking(benchmark, step=step)
        experiments = [leaderboards.selection.experiments[each.contender.experiment_id] for each in ranking.placings]
        columns = _columns(leaderboards, ranking, experiments, step) if experiments else []
        lines += section(ranking.title, [*table(*columns, label=1), *_remarks(ranking, experiments)])
    if rest := len(names) - len(shown):
        lines += ["", dim(f"And {wording.plural(rest, 'more benchmark')}: see `evalpress board`, or add --full.")]
    return "\n".join(lines[1:])


def coverage(experiment: SelectedExperiment) -> str:
    evals = experiment.figures.evals
    return f"{evals:,}" if evals >= experiment.known_evals else f"{evals:,} of {experiment.known_evals:,}"


def pass_rate(figures: Figures) -> str:
    return wording.percent(figures.pass_rate.mean if figures.pass_rate else None)


def cost(figures: Figures) -> str:
    usd = figures.cost_usd.per_eval if figures.cost_usd else None
    return wording.money(usd, is_estimate=figures.cost_is_estimate)


def tokens(figures: Figures) -> str:
    return wording.quantity(figures.tokens.per_eval if figures.tokens else None)


def time(figures: Figures) -> str:
    return wording.duration(figures.duration_ms.per_eval if figures.duration_ms else None)


def reviewed(reviews: Reviews) -> str:
    """Empty if no reviewer gave a verdict."""
    parts = [f"{wording.plural(reviews.corrected, 'verdict')} corrected"] * any(reviews)
    if reviews.checked:
        share = wording.percent(reviews.agreed / reviews.checked)
        parts.append(f"reviewers agreed with the grader on {reviews.agreed:,} of {reviews.checked:,} ({share})")
    return "; ".join(parts)


def _most_telling(leaderboards: Leaderboards) -> list[str]:
    """Those that most experiments have."""
    return sorted(leaderboards.benchmarks, key=lambda name: -len(leaderboards.benchmarks[name]))[:MOST_LISTED]


def _columns(
    leaderboards: Leaderboards, ranking: Ranking, experiments: Sequence[SelectedExperiment], step: StepChoice
) -> list[Column]:
    benchmark, placings = ranking.benchmark, ranking.placings
    figures = [each.figures_on(benchmark) for each in experiments]

    def column(heading: str, cell: Callable[[Figures], str]) -> Column:
        return Column(heading, [cell(each) if each else "" for each in figures])

    def other(name: str) -> Column:
        found = leaderboards.ranking(benchmark, name, step, marks_ties=False)
        values = {each.contender: each.measure.value for each in found.placings if each.measure}
        return Column(_heading(found), [found.text(values.get(each.contender)) for each in placings])

    def headline(placing: Placing) -> str:
        return bold(ranking.text(placing.measure.value)) if placing.measure else wording.NOT_MEASURED

    k = min((max(each.pass_at_k) for each in figures if each and each.pass_at_k), default=0)
    others = leaderboards.other_measures(benchmark)
    shown = {*others, ranking.metric and ranking.metric.name}
    amounts = {"cost": ("Cost/eval", cost), "tokens": ("Tokens", tokens), "duration": ("Time", time)}
    return [
        Column("#", [str(each.rank or "") for each in placings]),
        Column("Experiment", _names(experiments), is_text=True),
        Column(_heading(ranking), list(map(headline, placings))),
        Column(
            "95% interval",
            [f"{ranking.interval_text(each.interval)} {marks_of(each)}".strip() for each in placings],
            True,
        ),
        Column("Evals", [_evals(*each, benchmark) for each in zip(placings, experiments, strict=True)]),
        *map(other, others),
        *(column(*amounts[name]) for name in AMOUNT_UNITS if name not in shown),
        column(f"pass@{k}", lambda each: wording.percent(each.pass_at_k.get(k))),
        Column("Last run", [wording.moment(experiment.newest.start)[:10] for experiment in experiments]),
    ]


def _heading(ranking: Ranking) -> str:
    return short_name(ranking.label) + " ↓" * bool(ranking.metric and ranking.metric.direction == "lower")


def _evals(placing: Placing, experiment: SelectedExperiment, benchmark: str) -> str:
    if experiment.benchmark_rows.keys() == {benchmark}:
        return coverage(experiment)
    return f"{placing.measure.n:,}" if placing.measure and placing.measure.n else ""


def _names(experiments: Sequence[SelectedExperiment]) -> list[str]:
    """Whole ids, to be copied into the next command, unless they would crowd out the figures."""
    names = [line(experiment.id) for experiment in experiments]
    fits = max(map(len, names)) + _ROOM_FOR_FIGURES <= width() or len({each.group for each in experiments}) > 1
    return names if fits else [name.rpartition("/")[2] or name for name in names]


def _remarks(ranking: Ranking, experiments: Sequence[SelectedExperiment]) -> list[str]:
    remarks = [legend("".join(map(marks_of, ranking.placings)))]
    if ranking.metric and not ranking.metric.direction:
        remarks.append("Not ranked: the settings do not say whether higher is better here.")
    remarks += [
        f"{each.id} stops at an eval's first pass: {wording.percent(within.mean)} of evals passed within their tries."
        for each in experiments
        if (figures := each.figures_on(ranking.benchmark)) and (within := figures.passed_within_tries)
    ]
    remarks += [
        f"{each.id}: {reviewed(figures.reviews)}."
        for each in experiments
        if (figures := each.figures_on(ranking.benchmark)) and figures.reviews.corrected
    ]
    evals = {frozenset(row.id for row in each.rows_on(ranking.benchmark)) for each in experiments}
    if len(evals - {frozenset()}) > 1:
        remarks.append("These did not all run the same evals; `evalpress compare` judges two on those they share.")
    return [dim(text) for remark in remarks if remark for text in wrapped(line(remark), INDENT)]
