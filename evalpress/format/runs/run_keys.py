"""A run's key, which says whether it has been seen before. It holds only digests and times, so masking leaves it be."""

import re
from dataclasses import dataclass, fields
from typing import Any

from evalpress.fields import Fields, Json, mapping
from evalpress.format.runs.labels import mark

_OF_FIXED_FORM = re.compile(r"[0-9a-f]{8,32}|\d{4}-[\dT:.Z-]+")


@dataclass(frozen=True, kw_only=True)
class RunKey:
    id: str = ""
    """Made when the run is first stored. Its copies keep it, however the run is moved or edited."""
    harness: tuple[str, ...] = ()
    """Of the harness's ids for it."""
    content: str | None = None
    earlier: tuple[str, ...] = ()
    """The contents that it had before, and those of the other files that gave it attempts."""
    file: str | None = None
    """Of its input's bytes."""
    path: str | None = None
    name: str | None = None
    """Of the path's last part."""
    part: str | None = None
    """Of what tells it from the other runs in its input."""
    settings: str | None = None
    start: str | None = None
    """Its own start, if that has a time of day."""
    date: str | None = None
    """Its own start, or else the date in its path."""
    markers: tuple[str, ...] = ()
    """Further names under which its removal may be on record."""
    twin: bool = False
    """Another run had the same content when it came, so its content does not tell which it is."""
    finished: bool = False
    """It came in the results format, and is known by its experiment and its start."""

    def has_path_of(self, other: "RunKey") -> bool:
        return self.path == other.path if self.path and other.path else bool(self.name) and self.name == other.name

    def as_stored(self) -> Json:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items() if value}

    @classmethod
    def from_stored(cls, stored: Fields) -> "RunKey":
        """What is not a digest, a time or a switch counts as absent."""
        values: dict[str, Any] = {}
        for each in fields(cls):
            value = mapping(stored).get(each.name)
            if isinstance(each.default, tuple):
                values[each.name] = tuple(filter(_is_of_fixed_form, value)) if isinstance(value, list) else ()
            elif isinstance(each.default, bool):
                values[each.name] = value is True
            elif _is_of_fixed_form(value):
                values[each.name] = value
        return cls(**values)


def _is_of_fixed_form(value: object) -> bool:
    return isinstance(value, str) and _OF_FIXED_FORM.fullmatch(value) is not None


def key_from(
    *,
    format: str,
    declared_id: str,
    run_id: str | None,
    work_id: str | None,
    position: int,
    shots: object,
    step: float | None,
    settings: Fields | None,
    content: tuple[str, str],
    file: str,
    name: str,
    path: str | None,
    own_start: str | None,
    path_time: str | None,
) -> RunKey:
    """Roots hold these digests, so what goes into each is part of the stored format.

    `position` counts the input's earlier runs with the same ids. `content` has the header's and the attempts' digests.
    """
    of_settings = None if settings is None else mark(sorted(settings.items()))
    ids = (
        work_id and mark(format, "work", work_id, declared_id, of_settings),
        run_id and mark(format, run_id, declared_id, position),
    )
    marks: dict[str, Any] = {
        "harness": tuple(filter(None, ids)),
        "content": mark(*content),
        "path": path and mark(path),
        "part": mark(declared_id.rpartition("/")[2], str(shots or 0), None if step is None else float(step)),
        "settings": of_settings,
        "date": own_start or path_time,
    }
    start = own_start if own_start and not own_start.endswith("T00:00:00.000Z") else None
    return RunKey(id=mark(marks, name, position), file=file, name=mark(name), start=start, **marks)
