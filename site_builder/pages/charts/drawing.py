"""What a chart is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from site_builder.pages.charts.axes import Axis
from site_builder.pages.charts.point_labels import Label, Spot
from site_builder.pages.pens import Pen


class Point(NamedTuple):
    x: float
    y: float
    tooltip: str
    file: str
    is_hollow: bool = False
    whisker: tuple[float, float] | None = None
    shift: float = 0
    """In pixels across, which keeps whiskers apart."""
    labels: tuple[Label | None, Label | None] | None = None
    """In a wide plot, and in a narrow one."""


class Series(NamedTuple):
    name: str
    short_name: str
    pen: Pen
    points: Sequence[Point]
    line: Sequence[Spot] = ()
    band: Sequence[Spot] = ()
    end: float | None = None
    """The height of its name at the right."""


class Level(NamedTuple):
    """A baseline."""

    y: float
    label: str
    tooltip: str
    file: str


class Panel(NamedTuple):
    title: str
    x_title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[Level] = ()
    frontier: Sequence[Spot] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    left_out: str
    """What it says of the series that it does not show."""
    panels: Sequence[Panel]
    size: tuple[int, int]
    """Of each plot in a file. A page keeps only the height."""
    legend: Sequence[Series] = ()
    right: int = 20
    """The room for the names at the lines' ends."""
    others: Sequence[Sequence[Series]] = ()
    """For each panel, the series that a reader may add."""

    @property
    def bottom(self) -> int:
        return 100 if any(each.x.is_slanted for each in self.panels) else 44
