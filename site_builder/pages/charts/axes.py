"""A chart's axes. Across, places are in percent, so that a chart fits any width. Down, they are in pixels."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from evalpress import wording
from site_builder.pages.charts.point_labels import text_width

NARROWEST = 270
"""The pixels that a plot has on a phone."""
_DAY = 86_400
_LOG_FROM = 50
"""Values that differ by this factor would leave most of a plain axis empty."""
_MOST_WORDS = 24
_Words = Callable[[float], str]


class Tick(NamedTuple):
    position: float
    label: str
    is_minor: bool = False
    """A phone has no room for it."""


@dataclass(frozen=True)
class Axis:
    place: Callable[[float], float]
    ticks: list[Tick]
    is_log: bool = False
    is_slanted: bool = False


def measure_axis(
    values: Sequence[float], unit: str, ends: tuple[float, float], reach: Sequence[float] = (), *, is_percent: bool
) -> Axis:
    """`reach` is what must fit besides the values, such as their intervals."""
    low, high = min([*values, *reach]), max([*values, *reach])
    label = {"rate": _percent, "usd": _dollars, "ms": wording.duration}.get(unit, _short)
    if is_percent or unit in ("rate", "fraction"):
        margin = 0.005 if reach else 0.02
        label = (lambda share: _short(share * 100)) if is_percent else label
        return _linear_axis(max(0, low - margin), min(1, high + margin), *ends, label)
    if 0 < min(values) * _LOG_FROM < max(values):
        return _log_axis(low if low > 0 else min(values), high, *ends, label)
    return _linear_axis(0 if unit in ("usd", "tokens", "ms") else low, high, *ends, label)


def number_axis(numbers: Iterable[float]) -> Axis:
    """On a log scale where the first would crowd together. Zero then has a place of its own at the left."""
    found = sorted(set(numbers))
    low, high, later = found[0], found[-1], [each for each in found if each > 0]
    crowded = sum(each - low < (high - low) * 0.03 for each in found)
    if low < 0 or crowded < 2 or crowded * 8 < len(found) or high < _LOG_FROM * later[0]:
        place = _scale(low, high, 1, 99)
        marks = found if len(found) <= 6 else [each for each in _round_values(low, high) if low <= each <= high]
        return Axis(place, [Tick(place(value), _short(value)) for value in marks])
    has_zero, first, last = low == 0, math.floor(math.log10(later[0])), math.log10(high)
    scale = _scale(first, last, 1 + 8 * has_zero, 99)
    powers = range(first, math.floor(last) + 1)
    ticks = [*[Tick(1, "0")] * has_zero, *(Tick(scale(power), _short(10.0**power)) for power in powers)]
    return Axis(lambda value: scale(math.log10(value)) if value else 1, ticks, is_log=True)


def time_axis(times: Sequence[float]) -> Axis:
    """Times are seconds since the epoch. Each tick is a time at which something ran."""
    first, last = min(times), max(times)
    place = _scale(first, last, 4, 96)
    pattern = "%Y-%m-%d" if last - first > 300 * _DAY else "%b %d" if last - first > 3 * _DAY else "%b %d %H:%M"
    ticks = {datetime.fromtimestamp(time, UTC).strftime(pattern): place(time) for time in sorted(times)}
    return Axis(place, [Tick(position, label) for label, position in reversed(ticks.items())])


def word_axis(words: Sequence[str]) -> Axis:
    place = _scale(-0.5, len(words) - 0.5, 0, 100)
    ticks = [Tick(place(at), word) for at, word in enumerate(words)]
    is_slanted = max(text_width(each.label) for each in ticks) + 6 > NARROWEST / len(words)
    return Axis(place, ticks[:: math.ceil(len(words) / _MOST_WORDS)], is_slanted=is_slanted)


def with_room_for_ticks(axis: Axis, width: float) -> Axis:
    """Of those that would overlap, the earlier in the list stay."""

    def fitting(ticks: Iterable[Tick], room: float) -> list[Tick]:
        kept: list[Tick] = []
        for tick in ticks:
            needed = (text_width(tick.label) + text_width(kept[-1].label)) / 2 + 8 if kept else 0
            if not kept or abs(tick.position - kept[-1].position) * room / 100 >= needed:
                kept.append(tick)
        return kept

    if axis.is_slanted:
        return axis
    major = fitting(ticks := fitting(axis.ticks, width), NARROWEST)
    return Axis(axis.place, [each._replace(is_minor=each not in major) for each in ticks], axis.is_log)


def _round_values(low: float, high: float) -> list[float]:
    """From the last at or below `low` to the first at or above `high`."""
    high = high if high - low > 1e-9 * abs(low) + 1e-30 else low + max(abs(low) / 10, 1)
    rough = (high - low) / 6
    magnitude = 10 ** math.floor(math.log10(rough))
    step = next(size * magnitude for size in (1, 2, 5, 10) if size * magnitude >= rough * 0.999)
    return [n * step for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _linear_axis(low: float, high: float, start: float, end: float, label: _Words) -> Axis:
    values = _round_values(low, high)
    place = _scale(values[0], values[-1], start, end)
    return Axis(place, [Tick(place(value), label(value)) for value in values])


def _log_axis(low: float, high: float, start: float, end: float, label: _Words) -> Axis:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    scale = _scale(first, last, start, end)
    ticks = [Tick(scale(power), label(10.0**power)) for power in range(first, last + 1, (last - first) // 7 + 1)]
    return Axis(lambda value: scale(math.log10(max(value, 10.0**first))), ticks, is_log=True)


def _dollars(usd: float) -> str:
    return "$" + f"{usd:,.8f}".rstrip("0").rstrip(".")


def _percent(rate: float) -> str:
    return f"{rate * 100:.4g}%"


def _short(value: float) -> str:
    size, suffix = next((each for each in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= each[0]), (1, ""))
    return f"{value:.3g}" if abs(value) >= 1e12 else f"{value / size:.6g}{suffix}"


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + ((value - low) / (high - low) if high > low else 0.5) * (end - start), 1)
