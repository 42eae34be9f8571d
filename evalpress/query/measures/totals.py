"""The harness's own totals, as measures."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from evalpress.fields import Fields, mapping, mappings, text
from evalpress.query.measure_names import usual_direction, usual_unit
from evalpress.query.measures.measure import Measure
from evalpress.query.measures.reported_totals import totals_in_reported
from evalpress.store.reader import group_of
from evalpress.store.snapshot_header import SnapshotHeader

_READ = WeakKeyDictionary[SnapshotHeader, list[Measure]]()


def reported_measures(snapshot: SnapshotHeader) -> list[Measure]:
    if snapshot not in _READ:
        _READ[snapshot] = _read(snapshot)
    return list(_READ[snapshot])


def _read(snapshot: SnapshotHeader) -> list[Measure]:
    stored = snapshot.extras.get("totals")
    format = text(mapping(snapshot.extras.get("source")).get("format"))
    totals = totals_in_reported(snapshot.reported, format) if stored is None else mappings(stored)
    group = group_of(snapshot.experiment_id)
    return [measure for total in totals for measure in _measure(total, group)]


def _measure(total: Fields, group: str) -> Iterator[Measure]:
    name, value, stderr = text(total.get("measure")), _number(total.get("value")), _number(total.get("stderr"))
    if not name or value is None or "evalpress" in total:  # That key marks a value that was not measured.
        return
    n, direction = total.get("n"), total.get("direction")
    yield Measure(
        benchmark=text(total.get("benchmark")) or group,
        name=name,
        value=value,
        stderr=stderr if stderr is not None and stderr >= 0 else None,
        n=n if type(n) is int and n > 0 else None,
        direction=direction if direction in ("higher", "lower") else usual_direction(name),
        unit=usual_unit(name) if 0 <= value <= 1 else "",
        source="reported",
        is_main=total.get("main") is True,
    )


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100 else None
