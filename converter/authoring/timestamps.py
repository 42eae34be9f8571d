"""Times as harnesses write them, and a start for the runs that give none."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from pathlib import Path

_STAMP_AND_SEPARATOR = re.compile(
    r"[-_. ]*(?<![0-9a-f])20\d\d([-_.]?)[01]\d\1[0-3]\d(?:[T_ -]?\d\d(?:[-_:.]?\d\d){1,2}Z?)?(?!\d)"
)

Time = datetime | date | str | float
"""A moment, ISO 8601 text, or seconds since 1970."""

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)
_UTC_SUFFIX = re.compile(r"(?<=:\d\d) ?(?:UTC|GMT)$", re.IGNORECASE)
_STAMP = re.compile(
    r"(?<![0-9])(?P<year>20\d\d)(?P<dash>[-_.]?)(?P<month>0[1-9]|1[0-2])(?P=dash)(?P<day>0[1-9]|[12]\d|3[01])"
    r"(?:(?:T|__?|[- ])?(?P<hour>[01]\d|2[0-3])(?P<colon>[-_:.]?)(?P<minute>[0-5]\d)"
    r"(?:(?P=colon)(?P<second>[0-5]\d)(?:\.(?P<fraction>\d{1,6})|-(?P<milliseconds>\d{3})(?=Z))?)?"
    r"(?P<zone>Z|\+\d\d[-:]?\d\d|-\d\d[-:]\d\d)?)?(?![0-9])"
)
_YEAR_LAST = re.compile(
    r"(?<![0-9])(?<!20\d\d[-_.])(?P<one>[0-3]\d)(?P<dash>[-_.])(?P<other>[0-3]\d)(?P=dash)(?P<year>20\d\d)"
    r"(?:[-_T ](?P<hour>[01]\d|2[0-3])[-_:.](?P<minute>[0-5]\d)(?:[-_:.](?P<second>[0-5]\d))?)?(?![0-9])"
)
_MODEL_VERSION = re.compile(
    r"(?<![a-z])(?:(?:gpt-[345][.o]?\d?|o[134])(?:-(?:mini|nano|pro|turbo|preview|audio|realtime))*-202\d-\d\d-\d\d"
    r"|qwen\d?-(?:max|plus|turbo|flash)-202\d-\d\d-\d\d"
    r"|(?:sonnet|opus|haiku)(?:-\d){0,2}[-@]202\d{5})(?![T\d])",
    re.IGNORECASE,
)
_HASH = re.compile(r"(?=[0-9a-f]*[a-f])[0-9a-f]{9,}")


def parse_zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    with suppress(LookupError, OSError, ValueError):
        if offset := _OFFSET.fullmatch(name):
            span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(span if offset[1] == "+" else -span)
        return ZoneInfo(name)
    for known in available_timezones():
        if known.lower() == name.lower().replace(" ", "_"):
            return ZoneInfo(known)
    raise ValueError(f'"{name}" is not a time zone. Give a name such as Europe/Paris, or an offset such as +02:00.')


def to_utc(value: Time, zone: tzinfo) -> datetime:
    """`zone` is that of a time which names none. Raises `ValueError`."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
        moment = value if isinstance(value, datetime) else _from_text(str(value))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
    except (OverflowError, OSError, ValueError) as error:
        raise ValueError(f'"{value}" is not a time such as 2026-03-01T08:00:00Z') from error


def _from_text(text: str) -> datetime:
    return datetime.fromisoformat(_UTC_SUFFIX.sub("Z", text.strip()))


def time_in_name(name: str) -> datetime | None:
    """The date or time stamp in a file's or folder's name. It has a zone only if the name gives one.

    The date that ends a model's name, as in `gpt-4o-2024-08-06`, is its version and says nothing of the run.
    With the year last, a date counts only if it shows which is the month, as `11-25-2022` does.
    """
    year_last = _YEAR_LAST.search(name)
    # In `node-20-11-2026-03-01` the year belongs to the date after it.
    if not year_last or (year_last["hour"] and not year_last["second"] and _STAMP.match(name, year_last.start("year"))):
        return year_first_time(name)
    month, day = sorted((int(year_last["one"]), int(year_last["other"])))
    with suppress(ValueError):
        if day > 12 or day == month:
            clock = [int(year_last[part] or 0) for part in ("hour", "minute", "second")]
            return datetime(int(year_last["year"]), month, day, clock[0], clock[1], clock[2])
    return year_first_time(_YEAR_LAST.sub("", name))


def year_first_time(name: str) -> datetime | None:
    for stamp in _STAMP.finditer(_HASH.sub("", _MODEL_VERSION.sub("", name))):
        with suppress(ValueError):
            parts = [int(stamp[part] or 0) for part in ("year", "month", "day", "hour", "minute", "second")]
            year, month, day, hour, minute, second = parts
            microseconds = int((stamp["fraction"] or stamp["milliseconds"] or "").ljust(6, "0"))
            zone = stamp["zone"] and parse_zone(stamp["zone"][:3] + stamp["zone"][3:].lstrip("-"))
            return datetime(year, month, day, hour, minute, second, microseconds, zone or None)
    return None


def time_in_path(path: Path, read: Callable[[str], datetime | None] = time_in_name) -> datetime | None:
    """The stamp nearest to the end of the path."""
    return next(filter(None, map(read, reversed(joined_dates(path.as_posix()).split("/")))), None)


def joined_dates(path: str) -> str:
    """With a date that is spread over folders, as in `2026/03/01`, as one name."""
    return re.sub(r"(?<![^/])(20\d\d)/(\d\d)/(\d\d)(?![^/])", r"\1-\2-\3", path)


def without_times(name: str) -> str:
    """Without any stamp, to its fraction and zone. The date that is a model's version stays."""
    parts = re.split(f"({_MODEL_VERSION.pattern})", name, flags=re.IGNORECASE)
    parts[::2] = [_STAMP.sub("", _YEAR_LAST.sub("", part)) for part in parts[::2]]
    return "".join(parts)


def undated(name: str) -> str:
    """Without its time stamp, so that the nightly files of one benchmark make one experiment.

    The date that is a model's version stays.
    """
    parts = re.split(f"({_MODEL_VERSION.pattern})", name, flags=re.IGNORECASE)
    parts[::2] = [_STAMP_AND_SEPARATOR.sub("", part) for part in parts[::2]]
    return "".join(parts).strip("-_. ")
