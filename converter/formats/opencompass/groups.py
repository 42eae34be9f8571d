"""The summary's groups, as suites. Only `configs/` lists their members, and that can hold API keys."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from converter.authoring import Json, fitting_weight

_AVERAGES = ("naive_average", "weighted_average")
_ROUNDING = 0.0101
"""The summary has two decimals, for the group and perhaps for its members."""


def suites_of(groups: Collection[str], totals: list[Json]) -> Iterator[Json]:
    """A group's members are the data sets that bear its name, if their mean is its total."""
    datasets = sorted({total["benchmark"] for total in totals}.difference(groups))
    for group in groups:
        is_weighted = group.endswith("-weighted")
        stem = re.compile(rf"(?:^|.*?[-_]){re.escape(group.removesuffix('-weighted'))}[-_]", re.IGNORECASE)
        by_prefix = defaultdict(list)
        for dataset in datasets:
            if named := stem.match(dataset):
                by_prefix[named[0]].append(dataset)
        for members in (each for each in by_prefix.values() if len(each) > 1):
            own = [total for total in totals if total["benchmark"] in (group, *members)]
            measures = {total["measure"] for total in own}
            averages = [total for total in own if total["benchmark"] == group and total["measure"] in _AVERAGES]
            own += [total | {"measure": measure} for total in averages for measure in measures]
            weights = ("evals",) if is_weighted else ("equal", "evals")
            if weight := fitting_weight(group, members, own, weights=weights, tolerance=_ROUNDING):
                yield {"name": group, "benchmarks": members, "weight": weight}
                break
