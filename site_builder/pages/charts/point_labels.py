"""Names beside points and at the ends of lines, which keep clear of each other."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_CHARACTER_WIDTH, _LINE_HEIGHT = 6.6, 13

Spot = tuple[float, float]
Box = tuple[float, float, float, float]


class Label(NamedTuple):
    """Its place is in pixels from its point."""

    text: str
    x: float
    y: float
    anchor: str
    """The end that faces its point, since its width is only an estimate."""
    leader: Spot | None
    """Where a line from its point ends, if it had to move away."""


def short_label(name: str, longest: int) -> str:
    """Names tend to differ at their ends."""
    start = longest * 2 // 5
    return name if len(name) <= longest else f"{name[:start]}…{name[start + 1 - longest :]}"


def text_width(text: str) -> float:
    return sum(map(_letter_width, text))


def spread(heights: Sequence[float], bottom: float) -> list[float]:
    """The nearest heights at which lines of text do not overlap. `rankings/chart_series.js` does the same."""
    order, found = sorted(range(len(heights)), key=heights.__getitem__), list(heights)
    for above, below in pairwise(order):
        found[below] = max(found[below], found[above] + _LINE_HEIGHT)
    for rank, place in enumerate(reversed(order)):
        found[place] = round(min(found[place], bottom - rank * _LINE_HEIGHT), 1)
    return found


def place_labels(points: Sequence[tuple[str, float, float]], line: Sequence[Spot], size: Spot) -> list[Label | None]:
    """Each takes the nearest free spot, in the order given. One that finds none is left to its point's tooltip."""
    dots: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for _, x, y in points]
    lines = [box for start, end in pairwise(line) for box in _along(start, end)]
    texts: list[Box] = []
    labels: list[Label | None] = [None] * len(points)
    for place, (text, x, y) in enumerate(points):
        for reach, box in _spots(x, y, text_width(text)):
            left, top, right, bottom = box
            is_inside = left > 0 and right < size[0] + 10 and top > -_LINE_HEIGHT / 2 and bottom < size[1]
            if not is_inside or _touches(box, texts) or _touches(box, dots) or _touches(box, lines):
                continue
            nearest = min(max(x, left), right), min(max(y, top), bottom)
            leader = _along((x, y), nearest) if reach > 10 else []
            if any(_touches(step, texts) for step in leader) or any(_touches(step, dots) for step in leader[2:]):
                continue
            texts.append(box)
            lines += leader
            at, anchor = (left, "start") if left > x else (right, "end") if right < x else (x, "middle")
            end = (round(nearest[0] - x, 1), round(nearest[1] - y, 1)) if leader else None
            labels[place] = Label(text, round(at - x, 1), round(bottom - 2.5 - y, 1), anchor, end)
            break
    return labels


def _letter_width(letter: str) -> float:
    """No less than in the usual sans-serif faces, as the reader's own is not known."""
    return _CHARACTER_WIDTH * (1.8 if letter >= "\u2e80" or letter in "mwMW@%…" else 1.3 if letter.isupper() else 1)


def _along(start: Spot, end: Spot) -> list[Box]:
    """A line, as dots too close for a label to fit between."""
    steps = math.ceil(math.dist(start, end) / 8)
    (x, y), (end_x, end_y) = start, end
    dots = [(x + (end_x - x) * step / steps, y + (end_y - y) * step / steps) for step in range(steps)]
    return [(*dot, *dot) for dot in dots]


def _spots(x: float, y: float, width: float) -> list[tuple[int, Box]]:
    spots = []
    for reach in (8, 18, 30, 44, 60, 80):
        for across, down in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)):
            left = x + across * (reach + width / 2) - width / 2
            top = y + down * (reach + _LINE_HEIGHT / 2) - _LINE_HEIGHT / 2
            spots.append((reach, (left, top, left + width, top + _LINE_HEIGHT)))
    return spots


def _touches(box: Box, others: list[Box]) -> bool:
    return any(
        box[0] < right and left < box[2] and box[1] < bottom and top < box[3] for left, top, right, bottom in others
    )
