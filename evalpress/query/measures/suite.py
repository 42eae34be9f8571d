"""A suite is a benchmark made of others. Its measures are weighted means of theirs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from evalpress.fields import mappings, text
from evalpress.query.clusters import cluster_of, in_cluster
from evalpress.query.measure_names import is_pooled
from evalpress.query.measures.measure import Measure, Measures
from evalpress.query.stats import Sample
from evalpress.store.reader import group_of
from evalpress.store.snapshot_header import SnapshotHeader

Weight = Literal["evals", "equal"] | tuple[float, ...]
Values = Mapping[str, Sequence[float]]
_DEEPEST = 20


class Suite(NamedTuple):
    name: str
    members: tuple["str | Suite", ...]
    weight: Weight = "evals"
    """Each member counts by its number of evals, or equally, or by a number of its own."""
    is_of_harness: bool = False

    @property
    def member_names(self) -> list[str]:
        return [each if isinstance(each, str) else each.name for each in self.members]

    @property
    def inner_suites(self) -> list["Suite"]:
        """At any depth."""
        return [it for each in self.members if isinstance(each, Suite) for it in (each, *each.inner_suites)]

    @property
    def benchmarks(self) -> list[str]:
        """The plain ones in it, at any depth."""
        found = ([each] if isinstance(each, str) else each.benchmarks for each in self.members)
        return list(dict.fromkeys(name for names in found for name in names))

    @property
    def is_pooled(self) -> bool:
        """Whether all of its evals count the same."""
        return all(each.weight == "evals" for each in (self, *self.inner_suites))

    def shares(self, sizes: Mapping[str, int | None]) -> dict[str, float]:
        """Of the benchmarks in `sizes`, which add up to 1. Empty if a size is needed and not known."""
        parts = []
        for place, member in enumerate(self.members):
            names = [name for name in ([member] if isinstance(member, str) else member.benchmarks) if name in sizes]
            if not names:
                continue
            inner = {member: 1.0} if isinstance(member, str) else member.shares(sizes)
            if not inner or (self.weight == "evals" and not all(sizes[name] for name in names)):
                return {}
            size = sum(sizes[name] or 0 for name in names)
            parts.append(
                (inner, size if self.weight == "evals" else 1 if self.weight == "equal" else self.weight[place])
            )
        whole, shares = math.fsum(weight for _, weight in parts), dict[str, float]()
        for inner, weight in parts:
            for name, share in inner.items():
                shares[name] = shares.get(name, 0) + share * weight / whole
        return shares


def nested(flat: Mapping[str, Suite]) -> dict[str, Suite]:
    """With the suites that they name in place of those names. One that would hold itself is left out."""
    found: dict[str, Suite | None] = {}

    def whole(name: str, depth: int) -> Suite | None:
        if name not in found:
            found[name] = None
            if depth < _DEEPEST:
                members = [whole(each, depth + 1) if each in flat else each for each in flat[name].member_names]
                found[name] = flat[name]._replace(members=tuple(filter(None, members))) if all(members) else None
        return found[name]

    return {name: suite for name in flat if (suite := whole(name, 0))}


def declared_suites(newest_first: Iterable[SnapshotHeader]) -> dict[str, Suite]:
    """The harness's own, not yet nested. A run of some of a suite's members adds to what the others declare."""
    found: dict[str, Suite] = {}
    for run, stored in ((it, each) for it in newest_first for each in mappings(it.extras.get("suites"))):
        name, weight = text(stored.get("name")), stored.get("weight", "evals")
        members = stored.get("benchmarks", [group_of(run.experiment_id)])
        if not (name and isinstance(members, list) and members and all(map(text, members))):
            continue
        if isinstance(weight, list) and all(type(each) in (int, float) and 0 < each < 1e100 for each in weight):
            weight = tuple(weight) if len(weight) == len(members) else None
        if isinstance(weight, tuple) or weight in ("evals", "equal"):
            suite = Suite(name, tuple(members), weight, is_of_harness=True)
            found[name] = joined(found[name], suite) if name in found else suite
    return found


def joined(one: Suite, other: Suite) -> Suite:
    """Two declarations of one suite. The first stands where their weights differ."""
    if one.weight != other.weight or isinstance(one.weight, tuple) or one.members == other.members:
        return one
    return one._replace(members=tuple(sorted({*one.member_names, *other.member_names})))


def suite_measures(suite: Suite, members: Mapping[str, Measures]) -> Iterator[Measure]:
    """Those that all of its benchmarks have. `members` says where each benchmark's are."""
    for name in dict.fromkeys(name for benchmark, own in members.items() for name in own[benchmark]):
        standing = [found for benchmark, own in members.items() if (found := own.find(benchmark, name))]
        if len(standing) < len(members) or is_pooled(name):
            continue
        totals = [found for benchmark, own in members.items() if (found := own.total(benchmark, name))]
        has_both = len(totals) == len(members) and all(each.sample for each in standing)
        yield from filter(None, (weighted_mean(suite, each) for each in (standing, totals)[: 1 + has_both]))


def weighted_values(suite: Suite, paired: Mapping[str, tuple[Values, Values]]) -> tuple[Values, Values]:
    """Both sides' values on the evals that they share, scaled so that their plain mean is the suite's."""
    shared = {name: [each for each in new if each in base] for name, (base, new) in paired.items()}
    sizes = {name: len(evals) for name, evals in shared.items() if evals}
    scales = {name: round(share * sum(sizes.values()) / sizes[name], 12) for name, share in suite.shares(sizes).items()}

    def scaled(values: Sequence[float], scale: float) -> list[float]:
        return in_cluster([value * scale for value in values], cluster_of(values))

    def side(place: int) -> Values:
        return {
            f"{name}\0{each}": scaled(paired[name][place][each], scale)
            for name, scale in scales.items()
            for each in shared[name]
        }

    return side(0), side(1)


def outermost(names: Iterable[str], suite_of: Callable[[str], Suite | None]) -> list[str]:
    """Without those that a suite among them holds, so that nothing counts twice."""
    names = list(names)
    suites = {name: set(suite.benchmarks) for name in names if (suite := suite_of(name))}
    held = {each.name for suite in filter(None, map(suite_of, suites)) for each in suite.inner_suites}
    held.update(*suites.values(), (name for name in suites if any(suites[name] < each for each in suites.values())))
    return [name for name in names if name not in held]


def weighted_mean(suite: Suite, members: Sequence[Measure]) -> Measure | None:
    """None if they cannot be weighed, or are on different scales."""
    shares = suite.shares({each.benchmark: each.n for each in members})
    units, directions = {each.unit for each in members}, {each.direction for each in members} - {""}
    if not shares or len(directions) > 1 or (len(units) > 1 and units != {"rate", "fraction"}):
        return None
    value = math.fsum(shares[each.benchmark] * each.value for each in members)
    n = sum(each.n or 0 for each in members) if all(each.n for each in members) else None
    meaning = max(each.direction for each in members), min(units)
    if len(samples := [(shares[each.benchmark], each.sample) for each in members if each.sample]) == len(members):
        sample = _pooled(samples, value)
        return Measure(suite.name, members[0].name, sample.mean, sample.stderr, n, *meaning, "attempts", sample)
    errors = [shares[each.benchmark] * error for each in members if (error := each.widened_stderr) is not None]
    stderr = math.hypot(*errors) if len(errors) == len(members) else None
    return Measure(suite.name, members[0].name, value, stderr, n, *meaning, "reported")


def _pooled(samples: Sequence[tuple[float, Sample]], mean: float) -> Sample:
    """Evals of unequal weight count as fewer (Kish's effective size). With equal weights, it is the plain sample."""
    n = sum(each.n for _, each in samples)
    effective = max(round(1 / math.fsum(share**2 / each.n for share, each in samples)), min(n, 2))
    units = sum(each.clusters or each.n for _, each in samples)
    if all(each.deviation == 0 and math.isclose(each.mean, mean) for _, each in samples):
        mean, variance, inflation = samples[0][1].mean, 0.0, n / units
    else:
        plain, clustered = (
            math.fsum((share / each.n) ** 2 * _squares(each, mean, by_cluster) for share, each in samples)
            for by_cluster in (False, True)
        )
        variance, inflation = plain * (effective / (effective - 1)), clustered / plain if units < n else 1
    is_binary = all(each.is_binary and math.isclose(share, each.n / n) for share, each in samples)
    mean, is_signed = round(mean, 14) if is_binary else mean, any(each.is_signed for _, each in samples)
    clusters = min(units, effective) if units < n else 0
    return Sample(mean, math.sqrt(variance * effective), effective, is_binary, is_signed, clusters, inflation)


def _squares(sample: Sample, centre: float, by_cluster: bool) -> float:
    """Of the distances from `centre`, of its evals or of its clusters."""
    within, between = (sample.n - 1) * sample.deviation**2, sample.n * (sample.mean - centre) ** 2
    if by_cluster and sample.clusters:
        return within * sample.inflation + between * sample.n / sample.clusters
    return within + between
