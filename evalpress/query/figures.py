"""The figures of a set of attempts. An eval's attempts are averaged first, so that retries add no weight."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from evalpress.format.rows import CONTEST_SHARES, OUTCOMES, Row
from evalpress.query import stats
from evalpress.query.clusters import clustered_sample, in_cluster, sample_of_evals
from evalpress.query.measure_names import FIRST_TRY, PASS_RATE, WITHIN_TRIES, score_measure
from evalpress.query.stats import Estimate, Sample

_GRADED = ("passed", "failed", "errored")
_PASSES = {outcome: (float(outcome == "passed"),) for outcome in _GRADED}
_AMOUNTS = {"cost": "cost_usd", "tokens": "tokens", "duration": "duration_ms"}
_USUAL_KS = (2, 3, 5, 10, 20, 50, 100)


class Tally(NamedTuple):
    """How one eval's attempts went."""

    outcome: str
    """The eval's one verdict."""
    passed: int
    graded: int
    is_flaky: bool

    @property
    def rate(self) -> float | None:
        return self.passed / self.graded if self.graded else None


class Amount(NamedTuple):
    per_eval: float
    """The mean for one attempt at one eval."""
    total: float
    evals: int
    """How many evals measured it."""


class ScoreFigure(NamedTuple):
    estimate: Estimate
    scale: str


class Reviews(NamedTuple):
    """Counts of attempts to which a reviewer gave a verdict."""

    corrected: int = 0
    """The verdict is not the harness's."""
    checked: int = 0
    """The grader had passed or failed them."""
    agreed: int = 0
    """Of those checked."""


@dataclass(frozen=True)
class Figures:
    """None means that nothing measured it."""

    evals: int
    attempts: int
    eval_counts: dict[str, int]
    """Evals by their one verdict."""
    attempt_counts: dict[str, int]
    flaky: int
    pass_rate: Estimate | None
    passed_within_tries: Estimate | None
    """Only where evals were retried until their first pass, which biases `pass_rate`."""
    pass_at_k: dict[int, float]
    pass_all_k: dict[int, float]
    exam_score: float | None
    scores: dict[str, ScoreFigure]
    cost_usd: Amount | None
    cost_is_estimate: bool
    tokens: Amount | None
    duration_ms: Amount | None
    samples: dict[str, Sample] = field(default_factory=dict)
    """By measure. All the means and intervals above come from these."""
    reviews: Reviews = field(default_factory=Reviews)
    contests: dict[str, int] = field(default_factory=dict)
    """Attempts by `win`, `tie` and `loss`. Empty if none was judged against an opponent."""


def by_eval(rows: Iterable[Row]) -> dict[str, list[Row]]:
    evals: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        evals[row.id].append(row)
    return evals


def tally(tries: Sequence[Row]) -> Tally:
    if len(tries) == 1:
        return _SINGLE_TALLIES[tries[0].outcome]
    return _tally([row.outcome for row in tries])


def values_by_eval(evals: Mapping[str, Sequence[Row]], measure: str) -> dict[str, list[float]]:
    """The attempts' values of a measure, for each eval that has any."""
    values = _values_of(measure)
    return {name: in_cluster(found, tries[0].cluster) for name, tries in evals.items() if (found := values(tries))}


def figures_of(rows: Sequence[Row], *, stops_at_first_pass: bool = False) -> Figures:
    evals = list(by_eval(rows).values())
    results = [tally(tries) for tries in evals]
    counts = _counts(row.outcome for row in rows)
    # Among attempts that have nothing to pass, a few errors are no pass rate of 0.
    only_scored = counts["ungraded"] and not (counts["passed"] or counts["failed"])
    graded = [] if only_scored else [each for each in results if each.graded]
    ks = [] if stops_at_first_pass else _ks(min((each.graded for each in graded), default=0))
    means: dict[str, list[float]] = {PASS_RATE: [each.passed / each.graded for each in graded]}
    if has_repeats := any(each.graded > 1 for each in graded):
        means |= {name: _means(evals, _values_of(name))[0] for name in (FIRST_TRY, WITHIN_TRIES)}
    score_means, scales = _score_means(evals)
    means |= {score_measure(name): each for name, each in score_means.items()}
    amounts = {}
    for name, column in _AMOUNTS.items():
        means[name], total = _measured_means(rows, evals, column)
        amounts[name] = Amount(stats.mean(means[name]), total, len(means[name])) if means[name] else None
    clusters = _clusters_by_measure(evals) if any(map(attrgetter("cluster"), rows)) else {}
    samples = {name: clustered_sample(each, clusters.get(name, ())) for name, each in means.items() if each}
    exam, _ = _measured_means(rows, evals, "exam_score")
    contests = Counter(map(attrgetter("contest"), rows))
    return Figures(
        evals=len(evals),
        attempts=len(rows),
        eval_counts=_counts(each.outcome for each in results),
        attempt_counts=counts,
        flaky=sum(each.is_flaky for each in results),
        pass_rate=samples[PASS_RATE].estimate((0, 1)) if graded else None,
        passed_within_tries=samples[WITHIN_TRIES].estimate((0, 1)) if stops_at_first_pass and has_repeats else None,
        pass_at_k={k: stats.mean([stats.pass_at_k(each.passed, each.graded, k) for each in graded]) for k in ks},
        pass_all_k={k: stats.mean([stats.pass_all_k(each.passed, each.graded, k) for each in graded]) for k in ks},
        exam_score=stats.mean(exam) if exam and graded else None,
        scores={
            name: ScoreFigure(samples[score_measure(name)].estimate((0, 1) if scale == "unit" else None), scale)
            for name, scale in scales.items()
        },
        cost_usd=amounts["cost"],
        cost_is_estimate=any(row.cost_is_estimate for row in rows),
        tokens=amounts["tokens"],
        duration_ms=amounts["duration"],
        samples=samples,
        reviews=reviews_of(rows),
        contests={name: contests[name] for name in CONTEST_SHARES} if any(contests) else {},
    )


def reviews_of(rows: Iterable[Row]) -> Reviews:
    reviewed = [(row.grader_outcome, row.outcome) for row in rows if row.grader_outcome]
    checked = [was == now for was, now in reviewed if was in ("passed", "failed")]
    return Reviews(sum(was != now for was, now in reviewed), len(checked), sum(checked))


def folder_of(eval_id: str) -> str:
    """The task or subject that an eval belongs to: its id up to the last `/`."""
    return eval_id.rpartition("/")[0]


def pass_rates_by_folder(rows: Iterable[Row], *, with_subfolders: bool = False) -> dict[str, Estimate | None]:
    """Of the folders that hold an eval. The top level never counts its subfolders."""
    folders: defaultdict[str, list[list[float]]] = defaultdict(list)
    evals = by_eval(rows)
    passes = values_by_eval(evals, PASS_RATE)
    for eval_id in evals:
        folders[folder_of(eval_id)] += [passes[eval_id]] if eval_id in passes else []
    for folder in sorted(folders, reverse=True) if with_subfolders else ():  # Each before the one that holds it.
        parent = folder_of(folder)
        while parent and parent not in folders:
            parent = folder_of(parent)
        if parent:
            folders[parent] += folders[folder]
    return {folder: sample_of_evals(own).estimate((0, 1)) if own else None for folder, own in sorted(folders.items())}


def attempt_scores(row: Row) -> dict[str, float]:
    """An attempt's scores by name; assertions of one name are averaged."""
    if len(distinct := {name: value for name, value, _ in row.scores}) == len(row.scores):
        return distinct
    values: defaultdict[str, list[float]] = defaultdict(list)
    for score in row.scores:
        values[score.name].append(score.value)
    return {name: each[0] if len(each) == 1 else stats.mean(each) for name, each in values.items()}


def _tally(outcomes: list[str]) -> Tally:
    passed = outcomes.count("passed")
    graded = sum(outcome in _GRADED for outcome in outcomes)
    return Tally(min(outcomes, key=OUTCOMES.index), passed, graded, passed > 0 and "failed" in outcomes)


_SINGLE_TALLIES = {outcome: _tally([outcome]) for outcome in OUTCOMES}


def _ks(fewest_attempts: int) -> list[int]:
    return [k for k in _USUAL_KS if k < fewest_attempts] + [fewest_attempts] if fewest_attempts > 1 else []


def _counts(outcomes: Iterable[str]) -> dict[str, int]:
    counted = Counter(outcomes)
    return {outcome: counted[outcome] for outcome in OUTCOMES}


_Values = Callable[[Sequence[Row]], list[float]]


def _values_of(measure: str) -> _Values:
    def passes(tries: Sequence[Row]) -> list[float]:
        if len(tries) == 1:
            return [*_PASSES.get(tries[0].outcome, ())]
        return [value for row in tries for value in _PASSES.get(row.outcome, ())]

    if measure == PASS_RATE:
        return passes
    if measure == FIRST_TRY:
        return lambda tries: passes(tries)[:1]
    if measure == WITHIN_TRIES:
        return lambda tries: sorted(passes(tries))[-1:]
    if measure in _AMOUNTS:
        return _measured(_AMOUNTS[measure])
    name = measure.removeprefix("score:") if score_measure(measure.removeprefix("score:")) == measure else measure
    return lambda tries: [scores[name] for scores in map(attempt_scores, tries) if name in scores]


def _measured(column: str) -> _Values:
    """A skipped attempt did not run, and its zeros would pull the mean down."""
    read = attrgetter(column)
    return lambda tries: [
        value for row in tries if (value := read(row)) is not None and (value or row.outcome != "skipped")
    ]


def _measured_means(rows: Sequence[Row], evals: list[list[Row]], column: str) -> tuple[list[float], float]:
    if len(evals) < len(rows):
        return _means(evals, _measured(column))
    values = _measured(column)(rows)  # With one try each, every value is its eval's mean.
    return values, math.fsum(values)


def _means(evals: list[list[Row]], values: _Values) -> tuple[list[float], float]:
    """Each eval's mean, and the sum over all attempts."""
    found = list(filter(None, map(values, evals)))
    return [each[0] if len(each) == 1 else stats.mean(each) for each in found], math.fsum(chain.from_iterable(found))


def _clusters_by_measure(evals: list[list[Row]]) -> dict[str, list[int]]:
    """Of the evals that have each measure, in their order. The scores take one pass, as in `_score_means`."""
    readers = {name: _values_of(name) for name in (PASS_RATE, FIRST_TRY, WITHIN_TRIES, *_AMOUNTS)}
    clusters: defaultdict[str, list[int]] = defaultdict(list)
    for tries in evals:
        names = {name for name, values in readers.items() if values(tries)}
        for name in names | {score_measure(score.name) for row in tries for score in row.scores}:
            clusters[name].append(tries[0].cluster)
    return clusters


def _score_means(evals: list[list[Row]]) -> tuple[dict[str, list[float]], dict[str, str]]:
    """All scores in one pass, since a run can have thousands of names. Also gives each one's scale."""
    means: defaultdict[str, list[float]] = defaultdict(list)
    scales: dict[str, str] = {}
    for tries in evals:
        for row in tries:
            for name, _, scale in row.scores:
                if scales.get(name, "unit") == "unit":
                    scales[name] = scale
        if len(tries) == 1 and len(tries[0].scores) == 1:
            means[tries[0].scores[0].name].append(tries[0].scores[0].value)
            continue
        values: defaultdict[str, list[float]] = defaultdict(list)
        for row in tries:
            for name, value in attempt_scores(row).items():
                values[name].append(value)
        for name, each in values.items():
            means[name].append(stats.mean(each))
    return means, scales
