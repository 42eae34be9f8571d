"""A reward as a verdict, and a run's rewards as the totals that the benchmark publishes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb, sqrt
from statistics import fmean, stdev

from converter.authoring import DeclaredSnapshot, Json, Run, Score, is_number, present, some
from converter.formats.tau_bench.actions import difference

_TOLERANCE = 1e-6
_LARGEST_K = 16


def is_success(reward: float) -> bool:
    return abs(reward - 1) <= _TOLERANCE


def reward_score(reward: float, reason: str, calls: tuple[list[Json], list[Json]] | None) -> Score:
    """`calls` are the changes that were expected, and those that were made."""
    if not is_number(reward):
        raise ValueError("a reward is not a number")
    passed = is_success(reward)
    if passed:
        return Score("reward", reward, passed=True, higher_is_better=True)
    unlike = difference(*calls) if calls else ""
    detail = " ".join(filter(None, (reason or "The file does not say which check failed.", unlike)))
    return Score(
        "reward", reward, passed=False, detail=detail, compared=calls if unlike else None, higher_is_better=True
    )


class Rewards:
    def __init__(self) -> None:
        self._by_task: dict[str, list[float]] = defaultdict(list)

    def add(self, task: str, reward: float) -> None:
        self._by_task[task].append(reward)

    def report(self, snapshot: DeclaredSnapshot, note: str) -> None:
        """pass^k is the chance that k trials of a task all pass, for each k that every task has."""
        tasks = list(self._by_task.values())
        if not tasks:
            return
        counts = [(sum(map(is_success, rewards)), len(rewards)) for rewards in tasks]
        totals = [
            _total(f"pass^{k}", [comb(passed, k) / comb(trials, k) for passed, trials in counts])
            for k in range(1, min(_LARGEST_K, *map(len, tasks)) + 1)
        ]
        rewards = [reward for each in tasks for reward in each]
        totals.append({"measure": "avg_reward", "value": fmean(rewards), "n": len(rewards), "direction": "higher"})
        snapshot.totals, snapshot.reported = totals, {total["measure"]: total["value"] for total in totals}
        snapshot.reported_note = f"The file holds no totals, so these are worked out by the harness's rules. {note}"


def _total(measure: str, by_task: list[float]) -> Json:
    stderr = stdev(by_task) / sqrt(len(by_task)) if len(by_task) > 1 else None
    return present(measure=measure, value=fmean(by_task), stderr=stderr, n=len(by_task), direction="higher")


def warn_of_doubles(trials: Iterable[tuple[object, object]], run: Run) -> None:
    """Of tasks with their trials' numbers. A run that was resumed can hold one twice."""
    doubles = [
        f"trial {trial} of task {task}" for (task, trial), n in Counter(trials).items() if n > 1 and trial is not None
    ]
    if doubles:
        run.warn(f"it holds {some(doubles)} more than once. Each counts, as in the harness. Remove any that is a copy.")
