"""What a former id stands for in a filter or a setting. A name that is in use today means only that."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.format.runs.names import shared_length
from evalpress.query.measures.totals import reported_measures
from evalpress.query.selection import matches
from evalpress.settings.defaults import ExperimentSettings, GroupSettings, Settings
from evalpress.store.reader import group_of
from evalpress.store.snapshots import Snapshot

_Words = TypeVar("_Words", ExperimentSettings, GroupSettings)


def heirs_in(runs: Iterable[Snapshot]) -> dict[str, set[str]]:
    """By former id, the experiments that have its runs."""
    heirs: dict[str, set[str]] = {}
    for run in runs:
        for former in run.former_ids:
            heirs.setdefault(former, set()).add(run.experiment_id)
    return heirs


def current_filters(runs: Sequence[Snapshot], filters: str | Sequence[str]) -> list[str]:
    """With the experiments that have its runs in place of each former id or group."""
    current = []
    for name in [filters] if isinstance(filters, str) else filters:
        current += sorted({heir for _, heirs in _inherited(runs, name) for heir in heirs}) or [name]
    return current


def published_runs(runs: Sequence[Snapshot], filters: Sequence[str]) -> list[Snapshot]:
    """A limit must not widen: a former id lets through only the runs that had it, and only of one experiment."""
    formers = set()
    for former, heirs in (each for name in filters for each in _inherited(runs, name)):
        if len(heirs) > 1 and not all(matches(heir, filters) for heir in heirs):
            raise EvalpressError(
                f'"{former}" is now several experiments: {wording.some(sorted(heirs), 10)}. '
                "In site.experiments or --experiment, name those that the site should show in its place."
            )
        formers.add(former)
    return [run for run in runs if matches(run.experiment_id, filters) or not formers.isdisjoint(run.former_ids)]


def full_benchmark_name(name: str, known: Collection[str]) -> str:
    """Pages leave out a harness's prefix, as in custom|aime24, and so may the user."""
    found = [name] if name in known else [each for each in known if each.endswith(f"|{name}")]
    return found[0] if len(found) == 1 else name


def with_current_names(settings: Settings, runs: Sequence[Snapshot]) -> Settings:
    """What they say of a former id or group, said of those that have its runs."""
    if not (settings.experiments or settings.groups):
        return settings
    heirs, ids = heirs_in(runs), {run.experiment_id for run in runs}
    group_heirs: dict[str, set[str]] = {}
    for former, own in heirs.items():
        group_heirs.setdefault(group_of(former), set()).update(map(group_of, own))
    benchmarks = set(map(group_of, ids))
    if not benchmarks.issuperset(settings.groups):
        benchmarks.update(total.benchmark for run in runs for total in reported_measures(run))
    groups = {full_benchmark_name(name, benchmarks): each for name, each in settings.groups.items()}
    groups |= {name: each for name, each in settings.groups.items() if name in benchmarks}
    return replace(
        settings,
        experiments=_handed_on(settings.experiments, heirs, ids),
        groups=_handed_on(groups, group_heirs, benchmarks),
    )


def _inherited(runs: Sequence[Snapshot], name: str) -> Iterator[tuple[str, set[str]]]:
    if not any(matches(run.experiment_id, [name]) for run in runs):
        yield from (each for each in heirs_in(runs).items() if matches(each[0], [name]))


def _handed_on(words: Mapping[str, _Words], heirs: Mapping[str, set[str]], current: set[str]) -> dict[str, _Words]:
    """Where several take one title, each adds what its name does not share with theirs."""
    found = {name: each for name, each in words.items() if name in current or name not in heirs}
    for former, each in ((name, each) for name, each in words.items() if name in heirs and name not in current):
        parts = {heir: heir.split("-") for heir in heirs[former]}
        shared = shared_length([own[:-1] for own in parts.values()])
        for heir, own in sorted(parts.items()):
            title = each.title and len(parts) > 1 and f"{each.title} · {'-'.join(own[shared:])}"
            found.setdefault(heir, replace(each, title=title or each.title))
    return found
