"""Parquet files, as rows of plain values."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from converter.inputs.source import Source
from evalpress.fields import Json

_MAGIC = b"PAR1"
_BATCH_ROWS = 256
_STDERR = 2


def is_parquet(source: Source) -> bool:
    return source.suffix == ".parquet" or (source.magic.startswith(_MAGIC) and b"\0" in source.magic)


def parquet_rows(source: Source) -> Iterator[tuple[int, Json]]:
    """Streams (row number, row). Times become ISO 8601 text, and bytes that are not text only their size."""
    from arro3.io import read_parquet

    path = source.seekable_path()
    source.at(None)
    number = 0
    with _guarded(source):
        batches = iter(read_parquet(path))
    while True:
        with _guarded(source):
            batch = next(batches, None)
        if batch is None:
            return
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            with _guarded(source):
                part = batch.slice(start, min(_BATCH_ROWS, batch.num_rows - start))
                columns = [column.to_pylist() for column in part.columns]
            for values in zip(*columns, strict=True):
                number += 1
                yield number, dict(zip(part.column_names, map(_plain, values), strict=True))


@contextmanager
def _guarded(source: Source) -> Iterator[None]:
    """On damage the library raises a bare Exception, or panics: Rust then prints a trace, past `sys.stderr`."""
    stderr = os.dup(_STDERR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), _STDERR)
        yield
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = re.sub(r'^called `.*?"(.*)".*', r"\1", str(error))
        raise source.error(f"the Parquet file is damaged or cut off ({cause}). Copy or write it again.") from error
    finally:
        os.dup2(stderr, _STDERR)
        os.close(stderr)


def _plain(value: Any) -> Any:
    match value:
        case str() | int() | float() | None:
            return value
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case [tuple(), *_]:  # A map's entries.
            return {str(_plain(name)): _plain(item) for name, item in value}
        case list():
            return list(map(_plain, value))
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                return f"({len(value)} bytes)"
        case date() | time():
            return value.isoformat()
        case timedelta():
            return f"{value.total_seconds()}s"
        case Decimal():
            return int(value) if value == int(value) else float(value)
    return str(value)
