"""A benchmark's headline measure against cost."""

from typing import NamedTuple

from evalpress import wording
from evalpress.query.ranking.leaderboards import Leaderboards, Ranking
from site_builder.page_addresses import experiment_file
from site_builder.pages.charts.axes import (
    SMALL,
    TALL,
    WIDE,
    Frame,
    dollars,
    linear_axis,
    log_axis,
    measure_axis,
    place_labels,
)
from site_builder.pages.charts.drawing import Chart, Point, Series
from site_builder.pages.shown_figures import names_of

_MAX_POINTS_IN_SMALL_FRAME = 8


class _Priced(NamedTuple):
    cost: float
    value: float
    title: str
    experiment_id: str
    is_thin: bool
    """It has less than half of the evals, so it cannot hold the frontier."""


def cost_charts(leaderboards: Leaderboards, ranking: Ranking) -> list[Chart]:
    """Many names need room, so a crowd is drawn twice: wide for a desk, and tall for a phone."""
    experiments = leaderboards.selection.experiments
    priced = [
        _Priced(
            cost.value,
            each.measure.value,
            each.contender.title,
            each.contender.experiment_id,
            each.is_partial and (each.measure.n or 0) * 2 < ranking.most_evals,
        )
        for each in ranking.placings
        if each.measure and each.rank and each.measure.name != "cost"
        if (cost := experiments[each.contender.experiment_id].measures.find(ranking.benchmark, "cost"))
    ]
    if len(priced) < 2 or max(each.cost for each in priced) <= 0:
        return []
    frames = [SMALL] if len(priced) <= _MAX_POINTS_IN_SMALL_FRAME else [WIDE, TALL]
    return [_cost_chart(ranking, priced, frame) for frame in frames]


def _cost_chart(ranking: Ranking, priced: list[_Priced], frame: Frame) -> Chart:
    """The frontier is the experiments that no other beats on both cost and the measure."""
    assert ranking.metric
    sign = ranking.metric.sign
    least, most = min(each.cost for each in priced), max(each.cost for each in priced)
    is_log = least > 0 and most / least > 20
    ends = frame.left, frame.right - 10
    x = log_axis(least, most, *ends, dollars) if is_log else linear_axis(0, most, *ends, dollars)
    y = measure_axis([each.value for each in priced], ranking.metric.unit, frame)

    def point(own: _Priced) -> Point:
        is_beaten = own.is_thin or any(
            other.cost <= own.cost and sign * other.value >= sign * own.value and other[:2] != own[:2]
            for other in priced
            if not other.is_thin
        )
        tooltip = f"{own.title}: {ranking.text(own.value)} at {wording.money(own.cost)} an eval"
        return Point(x.place(own.cost), y.place(own.value), tooltip, experiment_file(own.experiment_id), is_beaten)

    points = list(map(point, priced))
    frontier = sorted((each.x, each.y) for each in points if not each.is_hollow)
    names = (name.brief for name in names_of([each.title for each in priced]))
    frontier_first = sorted(zip(names, points, strict=True), key=lambda pair: pair[1].is_hollow)
    labels = place_labels([(name, at.x, at.y) for name, at in frontier_first], frontier, frame)
    scale = ", on a log scale" if is_log else ""
    caption = f"Cost of one eval{scale}. Filled points are the frontier: nothing cheaper does as well."
    if any(each.is_thin for each in priced):
        caption += " Those with less than half of the evals are left out of it."
    if len(labels) < len(points):
        caption += " A point with no room for its name has it as a tooltip."
    title = f"{ranking.label} against cost"
    return Chart(title, caption, x, y, [Series("", points, frontier)], labels, frame)
