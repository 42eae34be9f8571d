"""Which columns a board has, and which of them can be averaged."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.query.former_names import full_benchmark_name
from evalpress.query.measure_names import is_usually_rate
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.suite import outermost
from evalpress.query.ranking.leaderboards import Leaderboards, Ranking

MEAN = "mean"
OPENED = "/*"
"""After a suite's name, for its members."""
_LARGEST_FAMILY = 3
_USUAL_TOPS = (1, 10, 100)


class BoardColumn(NamedTuple):
    ranking: Ranking
    metric: Metric
    across: str | None = None
    """In a pivot, its value of the label that runs across."""

    @property
    def title(self) -> str:
        return self.ranking.title if self.across is None else f"{self.ranking.title} · {self.across}"


def in_reading_order(benchmarks: Iterable[str]) -> list[str]:
    """A large family, such as one suite's subjects, comes last: it would crowd out the rest."""
    families = {name: re.split(r"[-_/:]", name)[0] for name in benchmarks}
    sizes = Counter(families.values())
    return sorted(families, key=lambda name: (sizes[families[name]] > _LARGEST_FAMILY, name))


def in_board_order(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> list[str]:
    """Those that have a headline. Those that most models ran come first."""

    def models(name: str) -> int:
        return len({leaderboards.contenders[each.id].key for each in leaderboards.benchmarks[name]})

    return sorted(in_reading_order(filter(leaderboards.metric, benchmarks)), key=models, reverse=True)


def usual_columns(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> list[str]:
    """A suite stands for its members."""
    return in_board_order(leaderboards, outermost(filter(leaderboards.metric, benchmarks), leaderboards.suite_of))


def separate_columns(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> list[list[str]]:
    """The usual columns, in groups that have no row in common. The group with most figures comes first."""
    columns = usual_columns(leaderboards, benchmarks)
    rows = {name: {leaderboards.contenders[each.id].key for each in leaderboards.benchmarks[name]} for name in columns}
    groups: list[tuple[set[tuple[str, str]], set[str]]] = []
    for name in columns:
        joined = [each for each in groups if not each[0].isdisjoint(rows[name])] or [(set(), set())]
        groups = [each for each in groups if each[0].isdisjoint(rows[name])]
        keys, names = joined[0]
        keys.update(rows[name], *(each[0] for each in joined[1:]))
        names.update([name], *(each[1] for each in joined[1:]))
        groups.append((keys, names))
    ordered = [[name for name in columns if name in names] for _, names in groups]
    return sorted(ordered, key=lambda names: (-sum(len(rows[name]) for name in names), columns.index(names[0])))


def members_of(leaderboards: Leaderboards, benchmark: str) -> list[str]:
    """The columns that a suite opens into. None for a plain benchmark."""
    suite = leaderboards.suite_of(benchmark)
    names = [*(each.name for each in suite.inner_suites), *suite.benchmarks] if suite else []
    return usual_columns(leaderboards, {name for name in names if name in leaderboards.benchmarks})


def column_key(leaderboards: Leaderboards, metric: Metric) -> str:
    """As in `--column` and the URL."""
    return metric.benchmark if metric == leaderboards.metric(metric.benchmark) else ":".join(metric[:2])


def find_metrics(leaderboards: Leaderboards, column: str) -> list[Metric]:
    """Several for `SUITE/*`."""
    if not column.endswith(OPENED) or column in leaderboards.benchmarks:
        return [find_metric(leaderboards, column)]
    suite = find_metric(leaderboards, column.removesuffix(OPENED)).benchmark
    if not (members := members_of(leaderboards, suite)):
        raise EvalpressError(f'"{suite}" is no suite with figures for its members. Leave out the "{OPENED}".')
    return [find_metric(leaderboards, name) for name in members]


def find_metric(leaderboards: Leaderboards, column: str) -> Metric:
    """Either name may hold a colon of its own."""
    known = leaderboards.benchmarks
    splits = [(column, None), *((column[:at], column[at + 1 :]) for at, sign in enumerate(column) if sign == ":")]
    by_title = {leaderboards.title_of(each): each for each in known}
    splits += [(by_title.get(title) or full_benchmark_name(title, known), name) for title, name in splits]
    for benchmark, name in splits:
        if benchmark in known and (metric := leaderboards.metric(benchmark, name)):
            return metric
    if benchmark := next((each for each, _ in splits if each in known), ""):
        there = wording.some(leaderboards.measure_names(benchmark), 12) or "none"
        raise EvalpressError(f'"{column}" is not a measure of {benchmark}. It has {there}.')
    near = get_close_matches(column.partition(":")[0], {each.rpartition("|")[2] for each in known}, cutoff=0.5)
    advice = f"Did you mean {wording.some(near)}?" if near else f"Choose from {wording.some(list(known))}."
    raise EvalpressError(f'No benchmark is called "{column}". {advice}')


def scale_of(ranking: Ranking) -> tuple[str, str]:
    """Equal for the columns that can be averaged. A `score` can be out of 10 in one column and of 100 in the next."""
    assert ranking.metric
    _, name, direction, unit = ranking.metric
    low, high = ranking.extent
    if unit in ("rate", "fraction"):
        return "0 to 1", direction
    if is_usually_rate(name) and low >= 0 and high <= 100:
        return "0 to 100", direction
    return f"{name} {bisect_left(_USUAL_TOPS, high)}" if direction == "higher" else name, direction


def mean_metric_of(columns: Sequence[BoardColumn]) -> Metric | None:
    if len(columns) < 2 or len({scale_of(each.ranking) for each in columns}) > 1 or not columns[0].metric.direction:
        return None
    units = {each.metric.unit for each in columns}
    return Metric("", MEAN, columns[0].metric.direction, units.pop() if len(units) == 1 else "fraction")
