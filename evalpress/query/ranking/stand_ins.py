"""The totals that stand in a column for experiments which have no attempts to give its measure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from evalpress.query.measure_names import PASS_RATE, UNNAMED, is_share_correct, is_usually_rate, preference
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.selection import SelectedExperiment


def with_one_unit(metric: Metric, experiments: Sequence[SelectedExperiment]) -> Metric:
    """A rate that one source gives from 0 to 1 is a rate, though a table gives it from 0 to 100."""
    if metric.unit or not is_usually_rate(metric.name):
        return metric
    found = _named(metric.benchmark, metric.name, experiments)
    groups = [[found[name] for name in names] for names in _by_group(found, experiments)]
    is_rate = any(all(each.unit == "rate" for each in group) for group in groups)
    return (
        metric._replace(unit="rate") if is_rate and all(0 <= each.value <= 100 for each in found.values()) else metric
    )


def column_of(metric: Metric, experiments: Sequence[SelectedExperiment], *, is_headline: bool) -> dict[str, Measure]:
    """By experiment id. One that stands in keeps its own name."""
    found = _named(metric.benchmark, metric.name, experiments)
    if metric.unit not in ("rate", "fraction"):
        return found
    having = [each for each in experiments if each.id in found]
    lacking = [each for each in experiments if each.id not in found and not each.rows_on(metric.benchmark)]
    names = {name for each in lacking for name in each.measures.get(metric.benchmark, ())}
    for name in sorted(names, key=preference) if is_headline and metric.direction == "higher" else ():
        if _is_the_same(name, metric, having):
            totals = _named(metric.benchmark, name, lacking)
            found = {owner: each for owner, each in totals.items() if 0 <= each.value <= 100} | found
    for owners in _by_group(found, experiments):
        totals = {owner: found[owner] for owner in owners if found[owner].source == "reported"}
        scale = 100 if any(each.value > 1 for each in totals.values()) else 1
        for owner, each in totals.items():
            found[owner] = each._replace(
                value=each.value / scale, stderr=each.stderr and each.stderr / scale, unit=metric.unit
            )
    return found


def _is_the_same(name: str, metric: Metric, having: Sequence[SelectedExperiment]) -> bool:
    """The experiments that have both say so. Where none has, only the name can."""
    both = [each for each in having if each.measures.find(metric.benchmark, name)]
    if not both:
        return name == UNNAMED or (is_share_correct(name) and is_share_correct(metric.name))
    return metric.name == PASS_RATE and sum(_decides(name, metric, each) for each in both) * 2 > len(both)


def _decides(name: str, metric: Metric, experiment: SelectedExperiment) -> bool:
    """Whether it is the score that gave the verdicts, apart from those that a reviewer corrected."""
    score, rate = (experiment.measures[metric.benchmark][each] for each in (name, PASS_RATE))
    if not score.source == rate.source == "attempts":
        return 0 < rate.value < 1 and abs(score.value - rate.value) < 1e-6
    scores, verdicts = experiment.values(metric._replace(name=name)), experiment.values(metric)
    differing = sum(verdicts.get(eval_id) != values for eval_id, values in scores.items())
    corrected = figures.reviews.corrected if (figures := experiment.figures_on(metric.benchmark)) else 0
    return score.direction == "higher" and differing <= corrected and len(scores) * 2 > len(verdicts)


def _named(benchmark: str, name: str, experiments: Sequence[SelectedExperiment]) -> dict[str, Measure]:
    return {each.id: found for each in experiments if (found := each.measures.find(benchmark, name))}


def _by_group(found: Mapping[str, Measure], experiments: Sequence[SelectedExperiment]) -> list[list[str]]:
    """A group's totals come from one harness or table, and so are on one scale."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for each in experiments:
        if each.id in found:
            groups[each.group].append(each.id)
    return list(groups.values())
