"""How a table spells its figures: as the site does, or as a paper asks."""

from dataclasses import dataclass
from typing import Literal

from evalpress import wording
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.leaderboards import Placing, Ranking

ErrorKind = Literal["ci", "se", "none"]


@dataclass(frozen=True)
class FigureStyle:
    percent: bool = False
    """Figures from 0 to 1 are shown out of 100, without a sign."""
    decimals: int | None = None
    error: ErrorKind | None = None
    """By default a table has intervals, and a lone value has nothing."""

    def is_percent(self, ranking: Ranking) -> bool:
        """A loss or a cost that happens to be under 1 is no share."""
        if not (self.percent and (metric := ranking.metric)):
            return False
        low, high = ranking.extent
        return metric.unit in ("rate", "fraction") or (metric[2:] == ("higher", "") and low >= 0 and high <= 1)

    def value(self, value: float | None, metric: Metric, places: int | None, *, is_percent: bool) -> str:
        if value is not None and is_percent:
            return wording.fixed(value * 100, 1 if self.decimals is None else self.decimals)
        if value is None or self.decimals is None or metric.unit in ("tokens", "ms"):
            return wording.figure(value, metric.unit, places)
        if metric.unit == "rate":
            return wording.figure(value, "rate", self.decimals)
        return "$" * (metric.unit == "usd") + wording.fixed(value, self.decimals)

    def figure(self, ranking: Ranking, placing: Placing) -> tuple[str, str]:
        """A cell's value, and its error or empty text."""
        metric, measure = ranking.metric, placing.measure
        assert metric and measure

        def text(value: float) -> str:
            return self.value(value, metric, ranking.places, is_percent=self.is_percent(ranking))

        error = ""
        if self.error == "se" and measure.stderr is not None:
            error = f"± {text(measure.stderr).removesuffix('%')}"
        elif self.error in ("ci", None) and placing.interval:
            error = f"({wording.text_range(placing.interval, text, metric.unit)})"
        return text(measure.value), error
