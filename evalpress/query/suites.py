"""The suites of a root, from its settings and its runs, and which experiments have them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from evalpress import wording
from evalpress.query.measures.suite import Suite, declared_suites, joined, nested
from evalpress.query.measures.totals import reported_measures
from evalpress.query.pairs import Pair
from evalpress.query.ranking.contenders import contenders_of
from evalpress.query.selection import SelectedExperiment, Selection, standing
from evalpress.settings.defaults import Settings, SettingsError, SuiteSettings
from evalpress.settings.keys import spell
from evalpress.store.reader import Experiment, group_of
from evalpress.store.snapshots import Snapshot


class Suites:
    """A suite's members are settled by all of `runs`, so that it means the same for every experiment."""

    def __init__(self, settings: Settings, runs: Sequence[Snapshot]) -> None:
        self._settings, self._runs = settings, runs
        self._declared: defaultdict[str, list[Suite]] = defaultdict(list)
        for suite in dict.fromkeys(each for run in runs for each in declared_suites([run]).values()):
            self._declared[suite.name].append(suite)
        self._groups = {group_of(run.experiment_id) for run in runs}
        self._widened: dict[Suite, Suite] = {}
        self._own = {name: self._of_settings(name, each) for name, each in settings.suites.items()}
        if circular := [name for name in self._own if name not in nested(self._own)]:
            raise SettingsError(f"{spell(('suites', circular[0]))} holds itself. Take a suite out of its benchmarks.")

    @property
    def names(self) -> set[str]:
        """Of all benchmarks, suites included."""
        return {*self._plain, *self._declared, *self._own}

    @cached_property
    def _plain(self) -> set[str]:
        return _benchmarks_in(self._runs) - self._declared.keys()

    def selection(self, selection: Selection) -> Selection:
        return Selection({each.id: each for each in self.given_to(selection.experiments.values())})

    def given_to(
        self, experiments: Iterable[SelectedExperiment], spanning: Collection[str] | None = None
    ) -> list[SelectedExperiment]:
        """A suite whose members are in several experiments of one row goes to the one with its first member.

        `spanning` names the only suites that may do so.
        """
        found = [self.given_to_one(each) for each in experiments]
        if not any(self._spans(suite, spanning) for each in found for suite in each.suites.values()):
            return found
        contenders, rows = contenders_of(found, self._settings), defaultdict(list)
        for each in found:
            rows[contenders[each.id].key, contenders[each.id].step].append(each)
        hosts = {each.id: each for row in rows.values() for each in self._hosts(row, spanning)}
        return [hosts.get(each.id, each) for each in found]

    def given_to_one(self, experiment: SelectedExperiment) -> SelectedExperiment:
        if not (self._own or experiment.suites):
            return experiment
        for name in self._own.keys() & experiment.benchmark_rows.keys():
            raise SettingsError(f"{spell(('suites', name))} has the name of a benchmark. Give the suite another.")
        flat = {name: self._widest(suite) for name, suite in experiment.suites.items() if suite.is_of_harness}
        known = {name: self._widest(each[0]) for name, each in self._declared.items()} if self._own else {}
        suites = nested(known | flat | self._own)
        return replace(experiment, suites={name: suites[name] for name in (*flat, *self._own) if name in suites})

    def _of_settings(self, name: str, own: SuiteSettings) -> Suite:
        """A `*` takes plain benchmarks alone, or else it would take a suite and its members."""
        key = spell(("suites", name))
        if not own.benchmarks:
            raise SettingsError(f'{key} has no benchmarks. Name them, as in benchmarks = ["piqa", "mmlu_*"].')
        candidates = sorted(self._plain - self._settings.suites.keys())
        members = []
        for pattern in own.benchmarks:
            fits = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL).fullmatch
            members += list(filter(fits, candidates)) or [pattern]
        return Suite(name, tuple(dict.fromkeys(members)), own.weight)

    def _widest(self, suite: Suite) -> Suite:
        """A run of some members must not pass for the whole. Another harness's suite of that name is another."""
        suite = suite._replace(members=tuple(suite.member_names))
        if suite not in self._widened:
            widest, own = suite, set(suite.members)
            for other in self._declared.get(suite.name, ()):
                if own <= set(other.members) or own.union(other.members) <= self._groups:
                    widest = joined(widest, other)
            self._widened[suite] = widest
        return self._widened[suite]

    def _spans(self, suite: Suite, spanning: Collection[str] | None) -> bool:
        return len(self._groups) > 1 and (spanning is None or suite.name in spanning)

    def _hosts(self, row: list[SelectedExperiment], spanning: Collection[str] | None) -> Iterator[SelectedExperiment]:
        holders = {benchmark: each for each in row for benchmark in each.plain_measures} if len(row) > 1 else {}
        for each in row if holders else ():
            fellows = {
                suite.name: {name: holders[name] for name in names}
                for suite in each.suites.values()
                for names in [suite.benchmarks]
                if self._spans(suite, spanning)
                and all(name in holders for name in names)
                and holders[names[0]] is each
                and any(holders[name] is not each for name in names)
            }
            if fellows:
                yield replace(each, fellows=fellows)


def with_suites(pairs: Sequence[Pair], suites: Suites, named: Collection[str]) -> list[Pair]:
    """A suite that spans several pairs is judged only where it is named, since each of those has its own verdict."""
    bases = iter(suites.given_to((pair.base for pair in pairs if pair.base), named))
    news = suites.given_to((pair.new for pair in pairs), named)
    return [replace(pair, base=pair.base and next(bases), new=new) for pair, new in zip(pairs, news, strict=True)]


def with_other_members(pair: Pair, suites: Suites, named: Collection[str], evals: Sequence[str]) -> Pair:
    """A run of only some members of a named suite is judged by how it moved the whole standing."""
    new = suites.given_to_one(pair.new)
    is_part = any(name in new.suites and not new.suite(name) for name in named)
    if not (is_part and pair.base and pair.history) or pair.base_differs_in:
        return pair
    runs = [*(part.snapshot for part in new.parts), *pair.history]
    base = standing(Experiment(pair.base.id, list(pair.history)), evals)
    return replace(pair, base=base, new=standing(Experiment(new.id, runs), evals))


def missing_suites(experiments: Collection[SelectedExperiment], names: Iterable[str] | None = None) -> Iterator[str]:
    """Why none of the experiments has a figure for a suite: one of `names`, or else of the settings."""
    there = {benchmark for each in experiments for benchmark in each.measures}
    own = (name for each in experiments for name, suite in each.suites.items() if not suite.is_of_harness)
    for name in dict.fromkeys(own if names is None else names):
        suite = next((each.suites[name] for each in experiments if name in each.suites), None)
        if suite is None or any(name in each.measures for each in experiments):
            continue
        nearest = max(experiments, key=lambda each: len(each.measures.keys() & set(suite.benchmarks)))
        if lacking := [each for each in suite.benchmarks if each not in there]:
            advice = f"They have {wording.some(sorted(there), 12)}"
            if suite.is_of_harness:
                advice = "To pool the others, define a suite of your own in the settings"
            cause = f"these results lack {wording.some(lacking)}. {advice}"
        elif lacking := [each for each in suite.benchmarks if each not in nearest.measures]:
            cause = f"no model has all of its benchmarks. {nearest.id} lacks {wording.some(lacking)}"
        elif suite.weight == "evals":
            cause = 'its benchmarks share no measure with a known number of evals. Try weight = "equal"'
        else:
            cause = "its benchmarks share no measure"
        yield f'The suite "{name}" has no figure: {cause}.'


def _benchmarks_in(runs: Iterable[Snapshot]) -> set[str]:
    """From their headers: a harness's tasks, or else the group."""
    return {
        name
        for run in runs
        for name in {each.benchmark for each in reported_measures(run)} or [group_of(run.experiment_id)]
    }
