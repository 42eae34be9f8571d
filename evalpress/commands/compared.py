"""What the names and options of `compare` stand for: its pairs, their slices and its gates."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from evalpress import wording
from evalpress.commands.selection_options import skipped_in, warn_skipped
from evalpress.errors import EvalpressError
from evalpress.query.baselines import Baselines, counterparts
from evalpress.query.finding.breakdowns import PairedBreakdown, paired_breakdown
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.outcomes import attempts_of
from evalpress.query.finding.vocabulary import Vocabulary
from evalpress.query.former_names import full_benchmark_name
from evalpress.query.gates import Gates, Limit
from evalpress.query.measures.difference import Difference
from evalpress.query.pairs import Focus, Pair, newest_pairs, pair_of_one_experiment, pooled_differences
from evalpress.query.results import Results
from evalpress.query.selection import Selection
from evalpress.query.suites import Suites, missing_suites, with_other_members, with_suites
from evalpress.query.targets import Target, Targets
from evalpress.reports.comparisons.masked_history import with_names_of
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings
from evalpress.store.snapshots import Snapshot
from evalpress.terminal import note, warn

_MOST_UNREADABLE = 5


class Compared(NamedTuple):
    pairs: list[Pair]
    slices: list[PairedBreakdown]
    """One for each pair."""
    field: str
    wanted: Where
    effects: Sequence[Difference]
    """Of a factor, pooled over its pairs."""
    gates: Gates
    pooled_title: str
    unjudged: list[str]
    runs: list[Snapshot]
    is_single: bool
    is_factor: bool

    @property
    def failures(self) -> list[str]:
        return [*self.unjudged, *(each for pair in self.pairs for each in self.gates.failures(pair))]


def compared_asked(
    targets: Targets,
    settings: Settings,
    *,
    names: Sequence[str],
    experiments: Sequence[str],
    evals: Sequence[str],
    latest: bool,
    where: Sequence[str],
    by: str | None,
    history: Path | None = None,
    history_branch: str | None = None,
    metric: str | None,
    benchmarks: tuple[str, ...],
    same_benchmark: bool,
    fail_on_regression: bool,
    max_broken: int | None,
    min_pass_rate: float | None,
    min_score: tuple[Limit, ...],
    max_score: tuple[Limit, ...],
    max_drop: tuple[Limit, ...],
) -> Compared:
    if len(names) > 2 or ((history or history_branch) and len(names) == 2):
        raise click.UsageError("Give BASE and NEW, or one name with or without --history.")
    sides = [targets.find(name) for name in names] or [targets.find(None)]
    if sides[0].path != sides[-1].path:
        sides[0] = replace(sides[0], results=with_names_of(sides[1].results, sides[0].results))
    selections = [side.select(experiments, evals, latest=latest) for side in sides]
    for side, selection in zip(sides, selections, strict=True):
        warn_skipped(skipped_in(side.results, selection))
    beside, words = targets.runs_beside(sides[-1]), targets.words_for(sides[-1], settings)
    suites = Suites(words, beside)
    benchmarks = tuple(full_benchmark_name(name, suites.names) for name in benchmarks)
    focus = Focus(metric, benchmarks, words.groups, same_benchmark)
    gates = Gates(fail_on_regression, max_broken, min_pass_rate, min_score, max_score, max_drop)
    limited = (
        name for each in (*min_score, *max_score, *max_drop) for name in (each.name, each.name.rpartition(":")[0])
    )
    named = {*benchmarks, *limited}
    is_factor = len(sides) == 2 and all(side.labels for side in sides)
    if is_factor:
        pairs = _paired_by_labels(selections[0], selections[1], {*sides[0].labels, *sides[1].labels}, focus)
        pairs = [pair for pair in pairs if pair.base or gates]  # A limit holds without a base too.
    elif len(sides) == 2:
        pairs = _paired(selections[0], selections[1], focus)
    else:
        chosen = sides[0].narrowed(selections[0])
        histories = [history, _checked_out(history_branch, settings) if history_branch else None]
        earlier = _earlier_runs(targets, chosen, list(filter(None, histories)))
        pairs = newest_pairs(chosen, earlier, neighbours=beside, evals=evals, focus=focus)
        pairs = [with_other_members(pair, suites, named, evals) for pair in pairs]
    if len(sides) == 2:
        is_in_root, own = sides[0].path == targets.root, sides[0].results
        pairs = _with_history(pairs, targets.results if is_in_root else _earlier_runs(targets, own) or own)
    runs = [part.snapshot for pair in pairs for side in (pair.base, pair.new) if side for part in side.parts]
    wanted, field = Where.of(where, runs), Vocabulary(runs).full_name(by) if by else ""
    pairs = _in_focus(with_suites(_sliced(pairs, wanted), suites, named), focus)
    pooled = [pair for pair in pairs if any(each.is_paired for each in pair.differences)] if is_factor else []
    return Compared(
        pairs,
        [paired_breakdown(pair, field, wanted) if field else PairedBreakdown() for pair in pairs],
        field,
        wanted,
        pooled_differences(pooled) if len(pooled) > 1 else [],
        gates,
        f"Pooled over {len(pooled):,} pairs",
        [*gates.unused_limits(pairs), *_unreadable(sides[-1], pairs, experiments)] if gates else [],
        runs,
        all(side.is_single for side in sides),
        is_factor,
    )


def _sliced(pairs: list[Pair], where: Where) -> list[Pair]:
    kept = list(filter(None, map(where.pair, pairs)))
    if pairs and not kept:
        attempts = (attempt for pair in pairs for side in attempts_of(pair) for attempt in side)
        raise EvalpressError(where.nothing_kept(attempts, (pair.new.newest for pair in pairs)))
    return kept


def _with_history(pairs: list[Pair], results: Results) -> list[Pair]:
    found = (results.experiments.get(pair.base.id) if pair.base else None for pair in pairs)
    return [replace(pair, history=each.snapshots if each else ()) for pair, each in zip(pairs, found, strict=True)]


def _in_focus(pairs: list[Pair], focus: Focus) -> list[Pair]:
    """The pairs that have a chosen benchmark. A name that no run has is an error."""
    sides = [side.measures for pair in pairs for side in (pair.base, pair.new) if side]
    there = {benchmark for measures in sides for benchmark in measures}
    for fault in missing_suites([pair.new for pair in pairs], set(focus.benchmarks) - there):
        raise EvalpressError(f"--benchmark: {fault}")
    for name in set(focus.benchmarks) - there:
        raise EvalpressError(f'--benchmark: no run has "{name}". They have {wording.some(sorted(there), 12)}.')
    chosen = focus.benchmarks or there
    if focus.measure and not any(each.find(name, focus.measure) for each in sides for name in chosen):
        names = sorted({name for each in sides for benchmark in chosen for name in each.get(benchmark, ())})
        raise EvalpressError(f'--metric: no run has "{focus.measure}". They have {wording.some(names, 12) or "none"}.')
    if not focus.benchmarks:
        return pairs
    return [
        pair
        for pair in pairs
        if any(name in side.measures for name in chosen for side in (pair.base, pair.new) if side)
    ]


def _unreadable(target: Target, pairs: Sequence[Pair], experiments: Sequence[str]) -> Iterator[str]:
    """A gate must not pass on the runs before the one that it was meant to judge, or on a part of that one."""
    skipped = [*target.unreadable_newer(experiments), *(each for pair in pairs for each in pair.new.newest.skipped)]
    for each in skipped[:_MOST_UNREADABLE]:
        yield f"the newest run cannot be judged, since {each.path} cannot be read: {each.detail}."


def _paired(base: Selection, new: Selection, focus: Focus) -> list[Pair]:
    """Two experiments, or else each of `new` with its namesake."""
    if len(base.experiments) == len(new.experiments) == 1:
        return [Pair(next(iter(base.experiments.values())), next(iter(new.experiments.values())), focus)]
    baselines, pairs = Baselines(each.newest for each in base.experiments.values()), []
    for experiment in new.experiments.values():
        runs, differs_in = baselines.of(experiment.newest, only_earlier=False)
        name = (
            experiment.id if experiment.id in {run.experiment_id for run in runs} or not runs else runs[0].experiment_id
        )
        pairs.append(pair_of_one_experiment(base.experiments.get(name), experiment, focus, differs_in))
    return _with_something_paired(base, new, pairs, "have no experiment in common")


def _paired_by_labels(base: Selection, new: Selection, labels: Collection[str], focus: Focus) -> list[Pair]:
    was, now = ([each.newest for each in side.experiments.values()] for side in (base, new))
    found = {name: base.experiments[other] for name, other in counterparts(was, now, labels).items()}
    pairs = [Pair(found.get(name), experiment, focus) for name, experiment in new.experiments.items()]
    if found and (alone := [name for name in new.experiments if name not in found]):
        warn(f"Only in NEW: {wording.some(alone)}.")
    return _with_something_paired(base, new, pairs, "have no two experiments that alone agree on every other label")


def _with_something_paired(base: Selection, new: Selection, pairs: list[Pair], fault: str) -> list[Pair]:
    if not (paired := {pair.base.id for pair in pairs if pair.base}):
        listed = " and ".join(f"({wording.some(list(side.experiments))})" for side in (base, new))
        raise EvalpressError(f"BASE and NEW {fault}: {listed}. Name one experiment on each side.")
    if missing := [name for name in base.experiments if name not in paired]:
        warn(f"Only in BASE: {wording.some(missing)}.")
    return pairs


def _checked_out(branch: str, settings: Settings) -> Path | None:
    from evalpress.git.branch_files import read_branch

    folder = read_branch(branch, settings.publish, click.get_current_context().with_resource(scratch_folder()))
    if folder is None:
        note(f'There is no branch "{branch}" yet, so it holds no earlier run.')
    return folder


def _earlier_runs(targets: Targets, results: Results, histories: Sequence[Path] = ()) -> Results | None:
    paths = [each for each in histories if each.exists()]
    for absent in set(histories).difference(paths):
        note(f"{absent} does not exist yet, so it holds no earlier run.")
    earlier = targets.with_earlier_runs(results, paths)
    return with_names_of(results, earlier) if earlier and not targets.given else earlier
