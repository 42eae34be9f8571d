"""What a comparison found, in the words that the terminal and Markdown share."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from evalpress import wording
from evalpress.format.rows import Row
from evalpress.query.comparison import VerdictChanges
from evalpress.query.figures import tally
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.difference import Difference
from evalpress.query.pairs import EvalChange, Pair, evidence
from evalpress.query.selection import SelectedExperiment
from evalpress.reports import leaderboard_table
from evalpress.reports.tables import short_name

_HEADINGS = {
    "worsened": "Passed less often",
    "now_errored": "Failed before, errored now",
    "now_failed": "Errored before, failed now",
    "fixed": "Fixed",
    "improved": "Passed more often",
    "added": "New",
    "missing": "Missing",
}
_MOST_SCORES = 8
_JUDGEMENTS = ("worse", "better", "not judged", "within noise")
DIFFERENCE_HEADINGS = ("Benchmark", "Measure", "Base", "New", "Change", "95% interval", "Test", "Judgement")


class ChangedEval(NamedTuple):
    """One eval that changed."""

    row: Row
    """The attempt that shows the change."""
    before: Row | None
    shares: str
    """As in `3/3 → 1/3`, where it had several tries; or its scores."""


def headline(pair: Pair) -> str:
    if pair.base is None:
        return "First run"
    if pair.counts:
        return "Counted"
    return (pair.judgement or "not judged").capitalize() if pair.differences else "Not comparable"


def explanation(pair: Pair, quoted: Callable[[str], str] = short_name) -> list[str]:
    """Sentences, in which `quoted` spells the users' text."""
    labels = ", ".join(map(quoted, pair.base_differs_in))
    stand_in = f"It has no earlier run of its own, so its base is the newest run that differs only in {labels}."
    pooled = [f"Pooled slice, {pooled_sentence(each, quoted)}" for each in pair.pooled]
    return [stand_in] * bool(labels) + _outcome(pair, quoted) + pooled + ([] if pair.counts else _pairing(pair, quoted))


def pooled_sentence(difference: Difference, quoted: Callable[[str], str] = short_name) -> str:
    figures = _figures(difference, f"on {wording.plural(difference.estimate.n, 'shared eval')}", quoted)
    return " ".join([f"{difference.judgement or 'not judged'}: {figures}", *_reach([difference])])


def _pairing(pair: Pair, quoted: Callable[[str], str]) -> list[str]:
    moved, unpaired = pair.pairing.moved, pair.unpaired_benchmarks
    where = f" of {wording.some(list(map(quoted, unpaired)))}" if len(pair.benchmarks) > 1 else ""
    remarks = {
        f"The runs have other questions under the same ids{where}, so the test is unpaired.": unpaired,
        f"Paired by the question's text, under another id: {wording.plural(moved, 'eval')}.": moved,
    }
    return [remark for remark, holds in remarks.items() if holds]


def _reach(differences: Sequence[Difference]) -> list[str]:
    """How large a change would have shown, if none did."""
    if any(each.judgement not in ("within noise", None) for each in differences):
        return []
    seen = [(each.metric.unit, size) for each in differences if each.judgement and (size := each.detectable)]
    if not seen:
        return []
    unit = Counter(unit for unit, _ in seen).most_common(1)[0][0]
    sizes = [size for each, size in seen if each == unit]
    ends = dict.fromkeys(wording.change(size, unit).lstrip("+") for size in (min(sizes), max(sizes)))
    amount = " to ".join(ends) + " points" * (unit == "rate")
    return [f"It could have seen a change of about {amount}{', depending on the benchmark' * (len(ends) > 1)}."]


def _figures(difference: Difference, basis: str, quoted: Callable[[str], str]) -> str:
    metric, (base, new, change, interval, p_value) = difference.metric, difference_cells(difference)
    name = "" if metric.name == PASS_RATE else f"{quoted(metric.name)} "
    test = "; ".join(filter(None, (interval and f"95% interval {interval}", p_value)))
    return f"{name}{base} → {new} {basis}: {change}{' points' * (metric.unit == 'rate')}{test and f' ({test})'}."


def _outcome(pair: Pair, quoted: Callable[[str], str]) -> list[str]:
    if pair.base is None:
        return ["There is no earlier run to compare it with."]
    if pair.counts:
        (base, base_failures), (new, new_failures) = pair.counts
        sizes = f"{base:,} → {wording.plural(new, 'attempt')}, of which {base_failures:,} → {new_failures:,} failed."
        return [sizes, "They are chosen by how they went, so they have no rate or test."]
    if pair.are_different_benchmarks:
        return ["They are runs of different benchmarks. If their evals are the same, add --same-benchmark."]
    differences, left_out = pair.differences, _left_out(pair.comparison) if pair.comparison.graded else []
    if not differences:
        has_verdicts = pair.base.figures.pass_rate or pair.new.figures.pass_rate
        cause = (
            "No eval was graded in both."
            if has_verdicts and not pair.focus.measure
            else "They have no measure in common."
        )
        return [cause, *_left_out(pair.comparison)]
    if len(differences) > 1:
        counts = Counter[str](each.judgement or "not judged" for each in differences)
        listed = ", ".join(f"{counts[word]:,} {word}" for word in _JUDGEMENTS if counts[word])
        return [
            f"{len(differences):,} benchmarks: {listed}. The p-values have Holm's correction.",
            *_reach(differences),
            *left_out,
        ]
    (difference,) = differences
    metric, unpaired = difference.metric, "unpaired" if pair.unpaired_benchmarks else "from totals, unpaired"
    basis = f"on {wording.plural(difference.estimate.n, 'shared eval')}" if difference.is_paired else unpaired
    remarks = {
        "That is too few evals to tell a change from noise.": difference.is_too_few,
        "Without standard errors, it cannot be told from noise.": difference.p_value is None,
        "It is not known whether higher is better.": not metric.direction,
        "Lower is better.": metric.direction == "lower",
    }
    holding = [remark for remark, holds in remarks.items() if holds]
    return [_figures(difference, basis, quoted), *holding, *_reach(differences), *left_out]


def difference_rows(pair: Pair) -> list[list[str]]:
    """Under DIFFERENCE_HEADINGS, the most pressing first. The first two cells are the users' text."""
    if len(pair.differences) < 2:
        return []
    pressing = sorted(
        pair.differences, key=lambda each: (_JUDGEMENTS.index(each.judgement or "not judged"), each.p_value or 0)
    )
    return [
        [
            *each.metric[:2],
            *difference_cells(each),
            (each.judgement or "not judged") + " (unpaired)" * (not each.is_paired),
        ]
        for each in pressing
    ]


def difference_cells(difference: Difference) -> list[str]:
    unit, (change, low, high, _) = difference.metric.unit, difference.estimate
    reach = None if low is None or high is None else (high - low) / 2
    places = wording.places_for(reach, unit) if unit != "rate" else None
    ends = [wording.change(end, unit, places) for end in (low, high) if end is not None]
    values = (wording.figure(value, unit, places) for value in (difference.base, difference.new))
    p_value = "" if difference.p_value is None else _p_value(difference.p_value)
    return [*values, wording.change(change, unit, places), " to ".join(ends), p_value]


def figure_rows(sides: Sequence[SelectedExperiment]) -> dict[str, list[str]]:
    """Each side's own figures, on all of its evals."""
    figures = [side.figures for side in sides]
    rows = {
        "Pass rate": [leaderboard_table.pass_rate(each) for each in figures],
        "95% interval": [wording.percent_interval(each.pass_rate) for each in figures],
        "Within tries": [
            wording.percent(each.passed_within_tries and each.passed_within_tries.mean) for each in figures
        ],
        "Evals": [
            leaderboard_table.coverage(side) if side.rows or not side.totals else wording.NOT_MEASURED for side in sides
        ],
        "Cost/eval": [leaderboard_table.cost(each) for each in figures],
        "Tokens": [leaderboard_table.tokens(each) for each in figures],
        "Time": [leaderboard_table.time(each) for each in figures],
    }
    return {name: cells for name, cells in rows.items() if set(cells) != {wording.NOT_MEASURED}}


def score_rows(sides: Sequence[SelectedExperiment]) -> dict[str, list[str]]:
    """Each side's scores, and its totals if they are of one benchmark."""
    values = [
        {name: each.value for name, each in side.measures.get(side.group, {}).items() if not each.sample}
        | {name: score.estimate.mean for name, score in side.figures.scores.items()}
        for side in sides
    ]
    names = list(dict.fromkeys(name for each in values for name in each))[:_MOST_SCORES]
    return {name: [wording.number(each.get(name)) for each in values] for name in names}


def sides_of(pair: Pair) -> dict[str, SelectedExperiment]:
    return {"Base": pair.base, "New": pair.new} if pair.base else {"New": pair.new}


def findings(pair: Pair) -> Iterator[tuple[str, list[ChangedEval]]]:
    """Under their headings."""
    moved: dict[str, list[ChangedEval]] = {"Got worse": [], "Got better": [], "Changed": []}
    for change, metric, was, now in pair.score_changes:
        heading = "Changed" if not metric.sign else "Got better" if (now - was) * metric.sign > 0 else "Got worse"
        values = " → ".join(wording.figure(value, metric.unit) for value in (was, now))
        moved[heading].append(ChangedEval(change.new[0], change.base[0], values))
    yield from ((f"{heading} ({len(found):,})", found) for heading, found in moved.items() if found)
    headings = ("Always passed before, always fail now", "Broke", "Broke, but flip anyway")
    for heading, broke in zip(headings, pair.breakages, strict=True):
        if broke:
            yield f"{heading} ({len(broke):,})", [_finding(change, "broke") for change in broke]
    for kind, heading in _HEADINGS.items() if pair.base and not pair.are_different_benchmarks else ():
        if changes := pair.changes[kind]:
            yield f"{heading} ({len(changes):,})", [_finding(change, kind) for change in changes]


def _finding(change: EvalChange, kind: str) -> ChangedEval:
    is_gain = kind in ("fixed", "improved")
    row = evidence(change.new or change.base, passed=is_gain)
    if not (change.base and change.new):
        return ChangedEval(row, None, "")
    tallies = tally(change.base), tally(change.new)
    shares = " → ".join(f"{each.passed}/{each.graded}" for each in tallies)
    return ChangedEval(
        row, evidence(change.base, passed=not is_gain), shares if any(t.graded > 1 for t in tallies) else ""
    )


def _left_out(comparison: VerdictChanges) -> list[str]:
    counts = {"new": comparison.added, "missing": comparison.missing, "not graded in both": comparison.not_graded}
    listed = ", ".join(f"{len(evals):,} {name}" for name, evals in counts.items() if evals)
    return [f"{wording.plural(comparison.left_out, 'eval')} left out: {listed}."] if listed else []


def _p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {wording.fixed(p, 3)}"
