import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from evalpress.commands.selection_options import (
    base_url_option,
    by_option,
    selection_options,
    skipped_in,
    sliced,
    step_option,
    warn_about,
    warn_of_settings,
    warn_skipped,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.format.links import attempt_url, share_url
from evalpress.format.locators import is_locator, parse_locator
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.outcomes import is_of_outcome
from evalpress.query.finding.vocabulary import Vocabulary
from evalpress.query.former_names import current_filters, full_benchmark_name
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.selection import Selection, matches, select_snapshot
from evalpress.query.suites import Suites, missing_suites
from evalpress.query.targets import Target, Targets
from evalpress.reports.artifact_report import artifact_report
from evalpress.reports.attempt_report import ARTIFACT_FLAGS, attempt_report
from evalpress.reports.text import dim, section
from evalpress.settings import Settings, find_root, load_settings
from evalpress.store.reader import only_attempt
from evalpress.store.snapshots import Attempt
from evalpress.terminal import print_json, warn

_ATTEMPT_NAME = re.compile(r"'?@[^/]*\Z|.*(#/attempt/|(^|/)a/(@|%40))", re.DOTALL)


class Shown(NamedTuple):
    target: Target
    whole: Selection
    """Before `--where`."""
    leaderboards: Leaderboards
    wanted: Where
    field: str | None
    by_outcome: bool
    is_counted: bool
    """Its attempts are told apart by how they went, so they have counts and no rate."""


@click.command("show")
@click.argument("name", metavar="[WHAT]", required=False)
@selection_options
@where_option
@by_option
@click.option("--events", is_flag=True, help="With an attempt: its transcript.")
@click.option("--source", "sources", is_flag=True, help="With an attempt: its source, with the assertions.")
@click.option("--trace", is_flag=True, help="With an attempt: its trace.")
@click.option("--diff", is_flag=True, help="With an attempt: the files that it changed.")
@click.option("--full", is_flag=True, help="Do not shorten long lists and texts.")
@step_option
@base_url_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    name: str | None,
    root: Path | None,
    experiments: tuple[str, ...],
    evals: tuple[str, ...],
    latest: bool,
    where: tuple[str, ...],
    by: str | None,
    full: bool,
    step: StepChoice,
    base_url: str | None,
    as_json: bool,
    **artifacts: bool,
) -> None:
    """Show the leaderboard, an experiment, one of its runs, or an attempt.

    \b
    evalpress show                          the leaderboard; also of a PATH, a group, a task or a suite
    evalpress show quiz/small               an experiment
    evalpress show quiz/small~1             the run before its newest
    evalpress show quiz/small@2026-03-02    its run of that day
    evalpress show engine=main              the runs with this label
    evalpress show --by difficulty          the figures for each value of a field
    evalpress show @1x7f3q9k --events       an attempt; a pasted link works too
    """
    settings = load_settings()
    targets, base_url = Targets(find_root(root, settings)), base_url or settings.base_url
    kinds = [kind for kind in ARTIFACT_FLAGS if artifacts[kind]]
    if name and names_an_attempt(name, targets):
        locator, found = parse_locator(name), attempts_asked(targets, name, experiments, evals)
        _show_attempts(locator, found, kinds, _links(base_url, locator, settings), full=full, as_json=as_json)
        return
    if kinds:
        raise click.UsageError(f"{ARTIFACT_FLAGS[kinds[0]]} needs an attempt, as in: evalpress show @1x7f3q9k")
    shown = shown_asked(targets, settings, name, experiments, evals, latest, where, by)
    target, selection, leaderboards, wanted, field, by_outcome, is_counted = shown
    if as_json:
        summary = _as_json(target, leaderboards, evals, step, wanted, by_outcome)
        print_json(summary | ({"by": _breakdown_as_json(leaderboards, step, field, is_counted)} if field else {}))
        return
    if wanted:
        click.echo(dim(f"Only the attempts with {wanted}.") + "\n")
    if is_counted:
        click.echo(_counts(leaderboards.selection, field, base_url, full))
    else:
        click.echo(_report(target, leaderboards, evals, step, field, settings.locale or "en", base_url, full))
    warn_of_settings(leaderboards, step, is_whole_root=not (name or experiments or evals or where))
    warn_about(selection)
    warn_skipped(skipped_in(target.results, selection))


def attempts_asked(targets: Targets, name: str, experiments: Sequence[str], evals: Sequence[str]) -> list[Attempt]:
    current = current_filters(targets.results.snapshots, experiments)
    found = targets.results.find(name)
    return [each for each in found if matches(each.experiment_id, current) and matches(each.id, evals)]


def shown_asked(
    targets: Targets,
    settings: Settings,
    name: str | None,
    experiments: Sequence[str],
    evals: Sequence[str],
    latest: bool,
    where: Sequence[str],
    by: str | None,
) -> Shown:
    target, benchmark = target_or_benchmark(name, targets, settings)
    selection = target.select(experiments, evals, latest=latest)
    wanted, field = Where.of(where, selection.snapshots), by and Vocabulary(selection.snapshots).full_name(by)
    words = targets.words_for(target, settings)
    leaderboards = Leaderboards(Suites(words, targets.runs_beside(target)).selection(sliced(selection, wanted)), words)
    if benchmark in leaderboards.benchmarks:
        leaderboards = leaderboards.only(benchmark)
    elif benchmark:
        faults = missing_suites(leaderboards.selection.experiments.values(), [benchmark])
        raise EvalpressError(next(faults, f'No run that was chosen has "{benchmark}".'))
    by_outcome = bool(wanted.of_outcome(selection))
    experiments_attempts = (each.attempts() for each in selection.experiments.values())
    is_counted = by_outcome or bool(field and is_of_outcome(field, experiments_attempts))
    return Shown(target, selection, leaderboards, wanted, field, by_outcome, is_counted)


def target_or_benchmark(name: str | None, targets: Targets, settings: Settings) -> tuple[Target, str | None]:
    """A harness's task or a suite, where nothing else has that name."""
    try:
        return targets.find(name), None
    except EvalpressError:
        whole = targets.find(None) if targets.exists else None
        known = Suites(targets.words_for(whole, settings), whole.results.snapshots).names if whole else ()
        if whole and (benchmark := full_benchmark_name(name or "", known)) in known:
            return whole, benchmark
        raise


def names_an_attempt(name: str, targets: Targets) -> bool:
    """Without its @, a locator gives way to a path or an experiment of that name."""
    if is_locator(f"@{name}") and not targets.is_path(name):
        return not any(matches(each, [name]) for each in targets.results.experiments)
    return _ATTEMPT_NAME.match(name) is not None


def _show_attempts(
    locator: str, found: list[Attempt], kinds: Sequence[str], links: dict[str, str], *, full: bool, as_json: bool
) -> None:
    if as_json or not found:
        print_json(_attempt_as_json(only_attempt(locator, found), kinds, links))
        return
    if len(found) > 1:
        warn(f"{len(found)} attempts share {locator}. Choose one with --experiment or --eval.")
    for number, attempt in enumerate(found):
        click.echo("\n" * bool(number) + attempt_report(attempt, links, full=full))
        for kind in kinds:
            click.echo(artifact_report(attempt, kind, full=full))


def _links(base_url: str | None, locator: str, settings: Settings) -> dict[str, str]:
    if not base_url:
        return {}
    share = {"Share": share_url(base_url, locator)} if settings.site.share_pages else {}
    return {"Link": attempt_url(base_url, locator), **share}


def _attempt_as_json(attempt: Attempt, kinds: Sequence[str], links: dict[str, str]) -> dict[str, object]:
    artifacts = {kind: attempt.artifact(kind) for kind in kinds}
    if artifacts.get("sources"):
        artifacts["sources"] = [source._asdict() for source in attempt.sources() or ()]
    return {
        "locator": attempt.locator,
        "link": links.get("Link"),
        "experiment": attempt.experiment_id,
        "agent": attempt.agent,
        "model": attempt.model,
        "snapshot": attempt.snapshot.started_at,
        "path": str(attempt.path),
        "result": attempt.record,
        **artifacts,
    }


def _report(
    target: Target,
    leaderboards: Leaderboards,
    evals: Sequence[str],
    step: StepChoice,
    field: str | None,
    locale: str,
    base_url: str | None,
    full: bool,
) -> str:
    from evalpress.query.finding.breakdowns import slices_of
    from evalpress.reports.breakdown_report import slices_text
    from evalpress.reports.experiment_report import experiment_report
    from evalpress.reports.leaderboard_table import leaderboards_text

    if field:
        return slices_text(field, slices_of(leaderboards, field, step), full=full)
    if not target.is_single:
        return leaderboards_text(leaderboards, step, full=full)
    return experiment_report(leaderboards, target.results.snapshots, evals, locale=locale, base_url=base_url, full=full)


def _counts(selection: Selection, field: str | None, base_url: str | None, full: bool) -> str:
    """Without a field to count by, it counts verdicts and lists the attempts."""
    from evalpress.query.finding.breakdowns import value_counts
    from evalpress.reports.breakdown_report import counts_text
    from evalpress.reports.tables import attempt_list

    experiments = selection.experiments
    counts = value_counts([list(each.attempts()) for each in experiments.values()], field or "verdict")
    lines = [
        dim("These attempts are told apart by how they went, so they have counts, and no rate.") + "\n",
        counts_text(field or "verdict", list(experiments), counts, full=full),
    ]
    for name, each in experiments.items() if not field else ():
        lines += section(name, attempt_list([(row, row.reason) for row in each.rows], base_url, full=full))
    return "\n".join(lines)


def _breakdown_as_json(leaderboards: Leaderboards, step: StepChoice, field: str, is_counted: bool) -> object:
    from evalpress.query.finding.breakdowns import slices_of, value_counts
    from evalpress.reports.breakdown_report import counts_summary, slices_summary

    if not is_counted:
        return slices_summary(field, slices_of(leaderboards, field, step))
    experiments = leaderboards.selection.experiments
    counts = value_counts([list(each.attempts()) for each in experiments.values()], field)
    return counts_summary(field, list(experiments), counts)


def _as_json(
    target: Target, leaderboards: Leaderboards, evals: Sequence[str], step: StepChoice, where: Where, by_outcome: bool
) -> dict[str, object]:
    from evalpress.reports import json_summaries as summaries

    selection, shown = leaderboards.selection, summaries.without_rates if by_outcome else dict[str, object]
    experiments = (each for group in selection.groups.values() for each in group)
    ranked = [shown(summaries.experiment_summary(each, selection.warnings)) for each in experiments]
    skipped = [summaries.skipped_summary(each) for each in skipped_in(target.results, selection)]
    if not target.is_single:
        benchmarks = [] if by_outcome else leaderboards.benchmarks
        rankings = [summaries.ranking_summary(leaderboards.ranking(name, step=step)) for name in benchmarks]
        return {"experiments": ranked, "benchmarks": rankings, "skipped": skipped}
    runs = filter(None, (where.experiment(select_snapshot(each, evals)) for each in target.results.snapshots))
    history = [shown(summaries.snapshot_summary(run.newest, run.figures)) for run in runs]
    return {**ranked[0], "history": history, "skipped": skipped}
