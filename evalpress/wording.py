"""Figures as people read them, the same in the terminal and on the site."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Protocol

from evalpress.format.times import parse_time

NOT_MEASURED = "–"
_HALF = 0.5 + 1e-9  # In binary, 0.575 is a little less than that.


class Interval(Protocol):
    @property
    def low(self) -> float | None: ...

    @property
    def high(self) -> float | None: ...


def fixed(value: float, places: int) -> str:
    """Rounds halves away from zero, as the site's scripts do."""
    return f"{math.copysign(math.floor(abs(value) * 10**places + _HALF), value) / 10**places + 0.0:,.{places}f}"


def percent(rate: float | None) -> str:
    return NOT_MEASURED if rate is None else f"{fixed(rate * 100, 1)}%"


def percent_interval(estimate: Interval | None) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return NOT_MEASURED
    return f"{fixed(estimate.low * 100, 1)}–{fixed(estimate.high * 100, 1)}"


def points(difference: float) -> str:
    """A difference of rates in percentage points, with its sign."""
    return f"{'−' if difference < 0 else '+'}{fixed(abs(difference) * 100, 1)}"


def money(usd: float | None, *, is_estimate: bool = False) -> str:
    if usd is None:
        return NOT_MEASURED
    places = 2 if abs(usd) >= 0.1 or usd == 0 else min(8, 1 - math.floor(math.log10(abs(usd))))
    return f"{'~' if is_estimate else ''}${fixed(usd, places)}"


def quantity(count: float | None) -> str:
    if count is None:
        return NOT_MEASURED
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(count) >= max(size * 0.99995, 1e4):
            return fixed(count / size, 1) + suffix
    return fixed(count, 0)


def duration(ms: float | None) -> str:
    if ms is None:
        return NOT_MEASURED
    if ms < 999.5:
        return f"{fixed(ms, 0)} ms"
    if ms < 59_950:
        return f"{fixed(ms / 1000, 1)} s"
    seconds = math.floor(ms / 1000 + 0.5)
    return f"{seconds // 60}m {seconds % 60:02}s" if seconds < 3600 else f"{seconds // 3600}h {seconds // 60 % 60:02}m"


def number(value: float | None) -> str:
    """A score of unknown scale, to about three significant digits."""
    if value is None:
        return NOT_MEASURED
    if 0 < abs(value) < 0.001 or abs(value) >= 1e15:
        return f"{value:.2e}"
    text = fixed(value, 0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 3)
    return text.rstrip("0").rstrip(".") if "." in text else text


def places_for(reach: float | None, unit: str) -> int | None:
    """The decimal places that an interval of ± `reach` supports: those of its first two digits."""
    if not reach:
        return None
    places = 1 - math.floor(math.log10(reach * 100 if unit == "rate" else reach) + 1e-9)
    return max(0, min(places, 2 if unit == "rate" else 8))


def figure(value: float | None, unit: str, places: int | None = None) -> str:
    """A measure's value in its unit. Without `places`, to about three digits."""
    if value is None:
        return NOT_MEASURED
    if unit == "rate":
        return f"{fixed(value * 100, 1 if places is None else places)}%"
    if unit in ("usd", "tokens", "ms"):
        return money(value) if unit == "usd" else quantity(value) if unit == "tokens" else duration(value)
    return number(value) if places is None or abs(value) >= max(1000, 10.0 ** (6 - places)) else fixed(value, places)


def figure_range(interval: tuple[float, float] | None, unit: str, places: int | None = None) -> str:
    return NOT_MEASURED if interval is None else text_range(interval, lambda end: figure(end, unit, places), unit)


def text_range(interval: tuple[float, float], text: Callable[[float], str], unit: str) -> str:
    low, high = text(interval[0]).removesuffix("%"), text(interval[1]).removesuffix("%")
    return f"{low} to {high}" if interval[0] < 0 or unit == "ms" else f"{low}–{high}"


def change(difference: float, unit: str, places: int | None = None) -> str:
    """With its sign. That of two rates is in percentage points."""
    return ("−" if difference < 0 else "+") + figure(abs(difference), unit, places).removesuffix("%")


def moment(time: str | datetime) -> str:
    """To the minute, in UTC."""
    try:
        return parse_time(time).strftime("%Y-%m-%d %H:%M")
    except ValueError:
        return str(time)


def size(count: float) -> str:
    for unit, suffix in ((1e9, "GB"), (1e6, "MB"), (1e3, "KB")):
        if count >= unit:
            return f"{fixed(count / unit, 1)} {suffix}"
    return f"{fixed(count, 0)} B"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few, and how many more."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
