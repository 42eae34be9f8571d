"""What the user can choose about a conversion, whatever the format."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

from converter.authoring.ids import short_hash
from converter.authoring.timestamps import parse_zone, to_utc
from evalpress.errors import EvalpressError
from evalpress.format.runs.labels import LabelError, checked_label
from evalpress.format.times import format_time
from evalpress.settings.defaults import Price

LABEL_OPTIONS = ("experiment", "agent", "model", "series", "step")
"""Each is short for `--label NAME=VALUE`."""
_PRICE_FIELDS = ("input", "output", "cache_read", "cache_write")
"""Roots hold a digest of these, so the list does not follow the class."""


class OptionError(EvalpressError):
    """An option's value that cannot be used. On the command line it is a wrong call."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `evalpress convert`, under the same names. `format` is `--from`."""

    format: str | None = None
    experiment: str | None = None
    agent: str | None = None
    model: str | None = None
    series: str | None = None
    step: int | None = None
    labels: Mapping[str, object] = field(default_factory=dict)
    patterns: Sequence[str] = ()
    """Each takes labels from the paths that it matches."""
    exclude: Sequence[str] = ()
    started_at: str | datetime | None = None
    completed_at: str | datetime | None = None
    timezone: str | None = None
    encoding: str | None = None
    known_evals: Sequence[str] = ()
    """The ids themselves, which `--known-evals` reads from a file."""
    metric: str | None = None
    pass_threshold: float | None = None
    estimate_cost: bool = False
    prices: Mapping[str, Price] = field(default_factory=dict)
    """By model, as in the settings. They win over the catalogue's."""
    bring_back: bool = False
    """Also add the runs that `remove` took out."""
    format_options: Mapping[str, Any] = field(default_factory=dict)
    """Those that a converter adds, by their names in Python."""

    def __post_init__(self) -> None:
        for name in ("experiment", "agent", "model", "series", "metric"):
            if getattr(self, name) is not None and not getattr(self, name).strip("/ "):
                raise OptionError(f"--{name} is empty. Give it a name, or leave it out.")
        if self.experiment and not all(map(str.strip, self.experiment.removesuffix("/").split("/"))):
            raise OptionError(f'--experiment: "{self.experiment}" has an empty part. Give GROUP/NAME, or GROUP/.')
        if self.step is not None and not 0 <= self.step < 10**12:
            raise OptionError("--step must be a whole number from 0, of at most 12 digits.")
        if self.pass_threshold is not None and not math.isfinite(self.pass_threshold):
            raise OptionError("--pass-threshold must be a finite number.")
        try:
            bytes(4).decode(self.encoding or "utf-8", "replace")
        except LookupError:
            raise OptionError(f'--encoding: "{self.encoding}" is not an encoding, such as cp1251 or gbk.') from None
        _, _, start, end = self.flag_labels, self.zone, self.start, self.end
        if start and end and end < start:
            raise OptionError("--completed-at is earlier than --started-at.")

    @cached_property
    def zone(self) -> tzinfo:
        try:
            return parse_zone(self.timezone) if self.timezone else UTC
        except ValueError as error:
            raise OptionError(f"--timezone: {error}") from None

    @cached_property
    def flag_labels(self) -> dict[str, str]:
        given = {name: getattr(self, name) for name in LABEL_OPTIONS} | dict(self.labels)
        try:
            return {name: checked_label(name, value) for name, value in given.items() if value is not None}
        except LabelError as error:
            raise OptionError(str(error)) from None

    @property
    def regrades(self) -> bool:
        """Whether the user decides the verdicts, and not the harness."""
        return self.metric is not None or self.pass_threshold is not None

    @property
    def start(self) -> datetime | None:
        return self._time("--started-at", self.started_at)

    @property
    def end(self) -> datetime | None:
        return self._time("--completed-at", self.completed_at)

    def _time(self, flag: str, value: str | datetime | None) -> datetime | None:
        try:
            return None if value is None else to_utc(value, self.zone)
        except ValueError as error:
            raise OptionError(f"{flag}: {error}.") from None

    def stored(self, format_options: Iterable[str]) -> dict[str, Any]:
        """What a snapshot remembers, so that a change can be noticed. It names no path of this machine."""
        own = {name: self.format_options.get(name) for name in format_options}
        prices = {model: {name: getattr(price, name) for name in _PRICE_FIELDS} for model, price in self.prices.items()}
        values = {
            "startedAt": self.start and format_time(self.start),
            "completedAt": self.end and format_time(self.end),
            "timezone": self.timezone,
            "encoding": self.encoding,
            "knownEvals": short_hash(list(self.known_evals)) if self.known_evals else None,
            "metric": self.metric,
            "passThreshold": self.pass_threshold,
            "estimateCost": short_hash(prices) if self.estimate_cost else None,
            "format": {name: _storable(value) for name, value in own.items() if is_given(value)} or None,
        }
        return {name: value for name, value in values.items() if value is not None}


def flag_of(name: str) -> str:
    """From an option's name in Python or in a snapshot."""
    return "--" + re.sub("(?=[A-Z])|_", "-", name).lower()


def flags_in(stored: Mapping[str, Any]) -> list[str]:
    """The flags behind what `Options.stored` gave."""
    return [flag_of(name) for name in (*stored, *stored.get("format", ())) if name != "format"]


def is_given(value: object) -> bool:
    return value is not None and value is not False and value not in ((), [])


def _storable(value: object) -> object:
    if isinstance(value, Path):
        return f"{value.name} {hashlib.sha256(value.read_bytes()).hexdigest()[:10]}" if value.is_file() else value.name
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    return value if isinstance(value, str | int | float) else str(value)
