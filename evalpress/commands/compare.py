import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from evalpress import wording
from evalpress.commands.output_file import opened_output
from evalpress.commands.redact_option import masker_for, redact_option
from evalpress.commands.selection_options import (
    Command,
    base_url_option,
    by_option,
    selection_options,
    skipped_in,
    warn_skipped,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.query.baselines import Baselines, counterparts
from evalpress.query.finding.breakdowns import PairedBreakdown, paired_breakdown
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.outcomes import attempts_of
from evalpress.query.finding.vocabulary import Vocabulary
from evalpress.query.former_names import with_current_names
from evalpress.query.gates import Gates, Limit
from evalpress.query.pairs import Focus, Pair, newest_pairs, pair_of_one_experiment, pooled_differences
from evalpress.query.results import Results, open_results
from evalpress.query.selection import Selection
from evalpress.query.suites import Suites, missing_suites, with_other_members, with_suites
from evalpress.query.targets import Target, Targets, experiment_folders
from evalpress.reports.breakdown_report import (
    paired_breakdown_markdown,
    paired_breakdown_summary,
    paired_breakdown_text,
)
from evalpress.reports.comparisons.comparison_markdown import COMMENT_BYTES, SUMMARY_BYTES, comparisons_markdown, fitted
from evalpress.reports.comparisons.comparison_report import comparison_report
from evalpress.reports.comparisons.comparison_words import pooled_sentence
from evalpress.reports.comparisons.masked_history import with_names_of
from evalpress.reports.json_summaries import difference_summary, pair_summary
from evalpress.reports.markdown_text import code_span
from evalpress.reports.report_masking import ReportMasking
from evalpress.reports.text import INDENT, dim, section, wrapped
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings, find_root, load_settings, with_words_of_root
from evalpress.terminal import note, print_json, warn

_MOST_UNREADABLE = 5


def _rate(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise click.BadParameter(f'"{text}" is not a rate. Give it as in 0.8 or 80%.')
    return rate


def _limits(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> tuple[Limit, ...]:
    limits = []
    for text in texts:
        name, _, amount = text.rpartition("=")
        try:
            value = float(amount[:-1]) / 100 if amount.endswith("%") else float(amount)
        except ValueError:
            value = math.nan
        if not (name and math.isfinite(value)):
            raise click.BadParameter(f'"{text}" is not NAME=NUMBER, as in f1=0.8, piqa:acc=60% or cost=0.05.')
        limits.append(Limit(name, value, amount.endswith("%"), text))
    return tuple(limits)


def _limit_option(flag: str, help: str) -> Callable[[Command], Command]:
    return click.option(flag, multiple=True, callback=_limits, metavar="NAME=VALUE", help=f"{help} Repeatable.")


@click.command("compare")
@click.argument("names", metavar="[BASE] [NEW]", nargs=-1)
@selection_options
@where_option
@by_option
@click.option(
    "--history",
    type=click.Path(path_type=Path),
    metavar="ROOT",
    help="Look for the previous run in this root too. It need not exist yet.",
)
@click.option("--history-branch", metavar="NAME", help="The same, in a results branch that is read from git.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "markdown", "json"]),
    default="table",
    show_default=True,
    help="Markdown suits a pull request or a job's summary.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--full", is_flag=True, help="Do not shorten long lists.")
@base_url_option
@redact_option
@click.option("--metric", metavar="NAME", help="Judge this measure, and not each benchmark's headline.")
@click.option("--benchmark", "benchmarks", multiple=True, metavar="NAME", help="Judge only this one. Repeatable.")
@click.option("--same-benchmark", is_flag=True, help="Pair the evals of two groups by their ids.")
@click.option("--fail-on-regression", is_flag=True, help="Exit with 1 if the test says worse.")
@click.option("--max-broken", type=click.IntRange(min=0), metavar="N", help="Exit with 1 if more than N evals broke.")
@click.option("--min-pass-rate", callback=_rate, metavar="RATE", help="Exit with 1 if NEW passes less: 0.8 or 80%.")
@_limit_option("--min-score", "Exit with 1 if NEW's measure is below this.")
@_limit_option("--max-score", "Exit with 1 if NEW's measure is above this.")
@_limit_option("--max-drop", "Exit with 1 if the measure got worse by more than this.")
def command(
    names: tuple[str, ...],
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    where: tuple[str, ...],
    by: str | None,
    history: Path | None,
    history_branch: str | None,
    style: str,
    as_json: bool,
    full: bool,
    base_url: str | None,
    redact: bool | None,
    metric: str | None,
    benchmarks: tuple[str, ...],
    same_benchmark: bool,
    fail_on_regression: bool,
    max_broken: int | None,
    min_pass_rate: float | None,
    min_score: tuple[Limit, ...],
    max_score: tuple[Limit, ...],
    max_drop: tuple[Limit, ...],
) -> None:
    """Compare two experiments or runs on the evals that both have, and gate CI on the result.

    \b
    evalpress compare quiz/small quiz/large              two experiments
    evalpress compare quiz/small@2026-03-02 quiz/small~0 two runs; paths work too
    evalpress compare main-results pr-results            two roots, experiment by experiment
    evalpress compare engine=main engine=fixes           the experiments that agree on every other label
    evalpress compare quiz/small                         its newest run, against the standing before it
    evalpress compare                                    the same for each experiment
    """
    if len(names) > 2 or ((history or history_branch) and len(names) == 2):
        raise click.UsageError("Give BASE and NEW, or one name with or without --history.")
    settings, style = load_settings(), "json" if as_json else style
    masker = masker_for(style, redact, settings)
    targets = Targets(find_root(root, settings))
    sides = [targets.find(name) for name in names or [None]]
    if len(sides) == 2:
        sides[0] = replace(sides[0], results=with_names_of(sides[1].results, sides[0].results))
    selections = [side.select(experiments, evals, latest=latest) for side in sides]
    for side, selection in zip(sides, selections, strict=True):
        warn_skipped(skipped_in(side.results, selection))
    beside = targets.runs_beside(sides[-1])
    words = with_current_names(with_words_of_root(settings, sides[-1].path), beside)
    focus = Focus(metric, benchmarks, words.groups, same_benchmark)
    gates = Gates(fail_on_regression, max_broken, min_pass_rate, min_score, max_score, max_drop)
    limited = (
        name for each in (*min_score, *max_score, *max_drop) for name in (each.name, each.name.rpartition(":")[0])
    )
    suites, named = Suites(words, beside), {*benchmarks, *limited}
    is_factor = len(sides) == 2 and all(side.labels for side in sides)
    if is_factor:
        pairs = _paired_by_labels(selections[0], selections[1], {*sides[0].labels, *sides[1].labels}, focus)
        pairs = [pair for pair in pairs if pair.base or gates]  # A limit holds without a base too.
    elif len(sides) == 2:
        pairs = _paired(selections[0], selections[1], focus)
    else:
        chosen = sides[0].narrowed(selections[0])
        histories = [history, _checked_out(history_branch, settings) if history_branch else None]
        earlier = _earlier_runs(chosen, list(filter(None, histories)))
        pairs = newest_pairs(chosen, earlier, neighbours=beside, evals=evals, focus=focus)
        pairs = [with_other_members(pair, suites, named, evals) for pair in pairs]
    if len(sides) == 2:
        is_in_root, own = sides[0].path == targets.root, sides[0].results
        pairs = _with_history(pairs, targets.results if is_in_root else _earlier_runs(own, []) or own)
    runs = [part.snapshot for pair in pairs for side in (pair.base, pair.new) if side for part in side.parts]
    wanted, field = Where.of(where, runs), Vocabulary(runs).full_name(by) if by else ""
    pairs = _in_focus(with_suites(_sliced(pairs, wanted), suites, named), focus)
    slices = [paired_breakdown(pair, field, wanted) if field else PairedBreakdown() for pair in pairs]
    pooled_pairs = [pair for pair in pairs if any(each.is_paired for each in pair.differences)] if is_factor else []
    effects = pooled_differences(pooled_pairs) if len(pooled_pairs) > 1 else []
    pooled_title = f"Pooled over {len(pooled_pairs):,} pairs"

    unjudged = [*gates.unused_limits(pairs), *_unreadable(sides[-1], pairs, experiments)] if gates else []
    masking = ReportMasking(masker, runs)
    failures = list(map(masking.sentence, [*unjudged, *(each for pair in pairs for each in gates.failures(pair))]))
    base_url = settings.base_url if base_url is None else base_url  # An empty one asks for no links.
    if style == "json":
        summaries = [{**pair_summary(pair), "failedGates": unjudged + gates.failures(pair)} for pair in pairs]
        for summary, found in zip(summaries, slices, strict=True):
            summary |= {"by": paired_breakdown_summary(field, found)} if field else {}
            summary |= {"pooledEffect": list(map(difference_summary, effects))} if is_factor else {}
        print_json(summaries[0] if all(side.is_single for side in sides) else summaries)
    elif style == "markdown":
        parts = [
            f"Only the evals with {code_span(masking.value(str(wanted)))}.\n\n" * bool(wanted),
            *(
                f"**{pooled_title}**, {pooled_sentence(each, lambda name: code_span(masking.name(name)))}\n\n"
                for each in effects
            ),
            comparisons_markdown(pairs, base_url, masking, full=full, failed_gates=failures),
            *(
                paired_breakdown_markdown(pair, field, found, masking, full=full)
                for pair, found in zip(pairs, slices, strict=True)
            ),
        ]
        with opened_output(None) as file:
            file.write(fitted("".join(parts), SUMMARY_BYTES if full else COMMENT_BYTES))
    else:
        reports = [dim(f"Only the evals with {wanted}.")] * bool(wanted)
        for pair, found in zip(pairs, slices, strict=True):
            breakdown = paired_breakdown_text(field, found, full=full)
            reports.append("\n".join(filter(None, (comparison_report(pair, base_url, full=full), breakdown))))
        pooled = [line for each in effects for line in wrapped(_capitalized(pooled_sentence(each)), INDENT)]
        click.echo("\n\n".join(filter(None, [*reports, "\n".join(section(pooled_title, pooled)[1:])])))
    for doubt in (doubt for pair in pairs for doubt in gates.doubts(pair)):
        warn(masking.sentence(doubt))
    if failures:
        raise EvalpressError("\n       ".join(failures))


def _sliced(pairs: list[Pair], where: Where) -> list[Pair]:
    kept = list(filter(None, map(where.pair, pairs)))
    if pairs and not kept:
        attempts = (attempt for pair in pairs for side in attempts_of(pair) for attempt in side)
        raise EvalpressError(where.nothing_kept(attempts, (pair.new.newest for pair in pairs)))
    return kept


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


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


def _earlier_runs(results: Results, histories: list[Path]) -> Results | None:
    paths = [each for each in histories if each.exists()]
    for absent in set(histories).difference(paths):
        note(f"{absent} does not exist yet, so it holds no earlier run.")
    paths += experiment_folders(results)  # A run that was named alone has its predecessors beside it.
    return with_names_of(results, open_results(*paths)) if paths else None
