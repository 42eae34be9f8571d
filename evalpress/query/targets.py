"""What a name on the command line stands for: an experiment, `EXPERIMENT~1`, `EXPERIMENT@DATE`, labels or a path."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.files import StrPath
from evalpress.format import layout
from evalpress.format.runs.labels import parse_label
from evalpress.format.times import format_time
from evalpress.query.finding.conditions import Condition, Where
from evalpress.query.finding.vocabulary import LABEL, RUN_COLUMNS
from evalpress.query.former_names import current_filters, with_current_names
from evalpress.query.results import Results, open_results
from evalpress.query.selection import Part, Selection, every_part, matches
from evalpress.settings import Settings, with_words_of_root
from evalpress.store.reader import Experiment, nothing_readable
from evalpress.store.snapshots import Skipped, Snapshot

_DATE = r"\d{4}(?:[-T :]\d\d){0,5}(?:[.-]\d{3})?Z?"
_SNAPSHOT_NAME = re.compile(rf"(?P<id>.+)(?:~(?P<back>\d{{1,9}})|@(?P<date>{_DATE}))", re.DOTALL | re.ASCII)
_LABEL = r"[^\W\d][\w.-]*="


@dataclass(frozen=True)
class Target:
    path: Path
    """What was opened to find it."""
    results: Results
    """Only the snapshots that the name covers."""
    is_single: bool
    """It names one experiment or snapshot, and not a root or a group that happens to hold one."""
    labels: Sequence[str] = ()
    """The names of those by which it was chosen."""

    def select(self, experiments: Sequence[str], evals: Sequence[str], *, latest: bool) -> Selection:
        """Filters that match nothing are an error."""
        _check_filters(self.results, experiments)
        selection = (self.results.latest if latest else self.results.current)(experiments=experiments, evals=evals)
        for name in evals:
            known = (eval_id for each in selection.experiments.values() for eval_id in each.all_eval_ids)
            tasks = (measure.benchmark for each in selection.experiments.values() for _, measure in each.totals)
            if not any(matches(eval_id, [name]) for eval_id in (*known, *tasks)):
                raise EvalpressError(f'No eval matches "{name}". Give an id, or its first whole segments.')
        return selection

    def unreadable_newer(self, experiments: Sequence[str]) -> list[Skipped]:
        """The runs that cannot be read, and that are newer than all of their experiment's that can."""
        newest = {each.snapshots[0].path.parent: each.snapshots[0] for each in self.results.experiments.values()}
        found, experiments = [], current_filters(self.results.snapshots, experiments)
        for skipped in self.results.skipped_snapshots:
            run = next(
                (each for each in (skipped.path, *skipped.path.parents) if layout.SNAPSHOT_FOLDER.fullmatch(each.name)),
                None,
            )
            if run is None:
                continue
            readable = newest.get(run.parent)
            is_chosen = matches(readable.experiment_id, experiments) if readable else not experiments
            if is_chosen and (readable is None or run.name > readable.path.name):
                found.append(skipped)
        return found

    def parts(self, selection: Selection, evals: Sequence[str], *, everything: bool) -> list[Part]:
        """The selection's, or those of every run of its experiments."""
        if everything:
            return [
                part for name in selection.experiments for part in every_part(self.results.experiments[name], evals)
            ]
        return [part for each in selection.experiments.values() for part in each.parts]

    def load_attempts(self, experiments: Sequence[str]) -> None:
        """For a caller that needs the records and not only the rows, so that they are read once."""
        experiments = current_filters(self.results.snapshots, experiments)
        for snapshot in self.results.snapshots:
            _ = matches(snapshot.experiment_id, experiments) and snapshot.attempts

    def narrowed(self, selection: Selection) -> Results:
        """All the snapshots of a selection's experiments."""
        return Results(each for each in self.results.snapshots if each.experiment_id in selection.experiments)


@dataclass(frozen=True)
class Targets:
    """Looks names up in a root, which is opened only if one needs it."""

    root: Path
    given: Results | None = None
    """What stands for the root. Nothing is then read from disk, and no name is a path."""

    @cached_property
    def results(self) -> Results:
        return self.given or open_readable(self.root)

    @property
    def exists(self) -> bool:
        return bool(self.given) or self.root.exists()

    def is_path(self, name: str) -> bool:
        return not self.given and os.path.exists(name)

    def words_for(self, target: Target, settings: Settings) -> Settings:
        """The settings by which it is titled and ranked."""
        own = settings if self.given else with_words_of_root(settings, target.path)
        return with_current_names(own, self.runs_beside(target))

    def with_earlier_runs(self, results: Results, histories: Sequence[Path] = ()) -> Results | None:
        """All the runs of those experiments: one that was named alone has its predecessors beside it."""
        if self.given:
            return Results(each for each in self.given.snapshots if each.experiment_id in results.experiments)
        paths = [*histories, *_experiment_folders(results)]
        return open_results(*paths) if paths else None

    def find(self, name: str | None) -> Target:
        """The whole root, if there is no name."""
        if name is None:
            return Target(self.root, self.results, is_single=False)
        is_path = self.is_path(name)
        if is_path and name not in self._experiment_ids():
            results = open_readable(name)
            is_root = any(Path(name).resolve() not in (each.path.parent, each.path) for each in results.snapshots)
            return Target(Path(name), results, len(results.experiments) == 1 and (not is_root or os.path.isfile(name)))
        if not is_path and not self.exists:
            raise EvalpressError(f'"{name}" is not a path, and there is no root at {self.root}. Name one with --root.')
        experiments = self.results.experiments
        name = self._current_name(name)
        if name in experiments:
            return Target(self.root, self._part(experiments[name].snapshots), is_single=True)
        if (named := _SNAPSHOT_NAME.fullmatch(name)) and named["id"] in experiments:
            return Target(
                self.root, Results([_snapshot(experiments[named["id"]], named["back"], named["date"])]), is_single=True
            )
        current = current_filters(self.results.snapshots, name)
        if group := [each for each in self.results.snapshots if matches(each.experiment_id, current)]:
            return Target(self.root, self._part(group), is_single=False)
        if re.match(_LABEL, name):
            return self._labelled(name)
        raise _no_experiment(named["id"] if named else name, self.results)

    def runs_beside(self, target: Target) -> list[Snapshot]:
        """Those of its whole root, where that was opened."""
        return (self.results if target.path == self.root else target.results).snapshots

    def _labelled(self, name: str) -> Target:
        """`NAME=VALUE,NAME=VALUE`."""
        labels = [parse_label(each.removeprefix(LABEL)) for each in re.split(rf",\s*(?={_LABEL})", name)]
        where = Where([Condition(key if key in RUN_COLUMNS else LABEL + key, "=", value) for key, value in labels])
        if not (runs := list(filter(where.keeps_run, self.results.snapshots))):
            raise EvalpressError(where.nothing_kept((), self.results.snapshots))
        return Target(self.root, self._part(runs), is_single=False, labels=[key for key, _ in labels])

    def _part(self, snapshots: list[Snapshot]) -> Results:
        """Whole experiments, with what could not be read in their folders."""
        folders = {snapshot.path.parent for snapshot in snapshots}
        return Results(
            snapshots, (each for each in self.results.skipped_snapshots if not folders.isdisjoint(each.path.parents))
        )

    def _current_name(self, name: str) -> str:
        """A former id stands for the experiment that has its runs. If several have, it stands for them as a group."""
        named = _SNAPSHOT_NAME.fullmatch(name)
        former = named["id"] if named else name
        if any(matches(each, [name, former]) for each in self.results.experiments):
            return name
        heirs = {each.experiment_id for each in self.results.snapshots if former in each.former_ids}
        return heirs.pop() + name.removeprefix(former) if len(heirs) == 1 else name

    def _experiment_ids(self) -> Sequence[str]:
        try:
            return list(self.results.experiments)
        except EvalpressError:
            return []


def open_readable(path: StrPath) -> Results:
    results = open_results(path)
    if not results.snapshots:
        raise nothing_readable([path], results.skipped_snapshots)
    return results


def _experiment_folders(results: Results) -> set[Path]:
    """Of those snapshots that are in one: a snapshot can also lie anywhere, by itself."""
    return {
        snapshot.path.parent
        for snapshot in results.snapshots
        if snapshot.path.parent.name == layout.experiment_folder(snapshot.experiment_id)
    }


def _check_filters(results: Results, experiments: Sequence[str]) -> None:
    for name in current_filters(results.snapshots, experiments):
        if not any(matches(experiment_id, [name]) for experiment_id in results.experiments):
            raise _no_experiment(name, results)


def _snapshot(experiment: Experiment, back: str | None, date: str | None) -> Snapshot:
    snapshots = experiment.snapshots
    if back is not None:
        found = snapshots[int(back) :]
    else:
        digits = re.sub(r"\D", "", date or "")
        found = [each for each in snapshots if re.sub(r"\D", "", format_time(each.start)).startswith(digits)]
    if not found:
        runs = [f"~{index} ({wording.moment(each.start)} UTC)" for index, each in enumerate(snapshots)]
        wanted = f"~{back}" if back else f"of {date}"
        raise EvalpressError(f'"{experiment.id}" has no run {wanted}. It has {wording.some(runs)}.')
    return found[0]


def _no_experiment(name: str, results: Results) -> EvalpressError:
    from difflib import get_close_matches

    ids = list(results.experiments)
    close = [each for each in ids if name.lower() in each.lower()] or get_close_matches(name, ids)
    advice = f"Did you mean {wording.some(close)}?" if close else f"Choose from {wording.some(ids)}."
    return EvalpressError(f'No experiment or path is called "{name}". {advice}')
