"""Evals that a harness names as related, such as the questions on one passage, are not independent evidence."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from evalpress.query.permutation import Tries
from evalpress.query.stats import Sample, mean, sample_of


class _Clustered(list[float]):
    cluster: int


def in_cluster(values: list[float], cluster: int) -> list[float]:
    """One eval's values, which know its cluster. 0 is none."""
    if not cluster:
        return values
    marked = _Clustered(values)
    marked.cluster = cluster
    return marked


def cluster_of(*sides: Sequence[float]) -> int:
    """Of one eval, in whatever order its sides come. One side is enough to name it."""
    return max(getattr(values, "cluster", 0) for values in sides)


def has_clusters(evals: Iterable[Sequence[float]]) -> bool:
    return _Clustered in map(type, evals)


def sample_of_evals(evals: Sequence[Sequence[float]]) -> Sample:
    """Of each eval's mean."""
    means = [values[0] if len(values) == 1 else mean(values) for values in evals]
    return clustered_sample(means, list(map(cluster_of, evals)) if has_clusters(evals) else ())


def clustered_sample(means: Sequence[float], clusters: Sequence[int]) -> Sample:
    """Clusters never narrow an interval. Where all evals agree, each cluster counts as one."""
    sample, groups = sample_of(means), _groups(clusters)
    if not groups:
        return sample
    count = len(groups)
    squares = math.fsum(math.fsum(means[at] - sample.mean for at in group) ** 2 for group in groups)
    inflation = squares * count / (count - 1) / sample.n / sample.deviation**2 if sample.deviation else sample.n / count
    return sample._replace(clusters=count, inflation=max(1, inflation))


def as_dealt(evals: Sequence[Tries], clusters: Sequence[int]) -> Sequence[Tries]:
    """For the permutation test, in which a cluster's evals change sides together."""

    def whole(group: list[int]) -> Tries:
        base, new = (math.fsum(mean(evals[at][side]) for at in group) for side in (0, 1))
        return [base], [new]

    return [evals[group[0]] if len(group) == 1 else whole(group) for group in _groups(clusters)] or evals


def _groups(clusters: Sequence[int]) -> list[list[int]]:
    """The evals' places. Empty if each stands alone, or if all are in one, which is then all that a figure is about."""
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for at, cluster in enumerate(clusters):
        groups[cluster or -1 - at].append(at)
    return list(groups.values()) if 1 < len(groups) < len(clusters) else []
