"""Finds which of many patterns match, in one pass and in linear time, with Hyperscan.

It is fast only where each alternative at the top of a pattern holds some plain text.
"""

import hashlib
import re
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any

from evalpress.files import cache_folder, read_bytes, write_atomically

_LOOK_AHEAD = re.compile(r"\(\?![^()]*\)")


class Screen(threading.local):
    """Each thread needs working space of its own."""

    def __init__(self, database: Any) -> None:
        import hyperscan

        self._database, self._scratch = database, hyperscan.Scratch(database)

    def hits(self, data: bytes) -> list[int]:
        """The numbers of the patterns that match."""
        found: list[int] = []
        self._database.scan(data, _note_hit, context=found, scratch=self._scratch)
        return found


def _note_hit(number: int, _start: int, _end: int, _flags: int, found: list[int]) -> None:
    found.append(number)


@lru_cache(maxsize=8)
def screen_for(patterns: tuple[str, ...], *, first_number: int = 0, is_kept: bool = False) -> Screen:
    """Compiling takes tenths of a second, so patterns that hold no secret can be kept in the user's cache."""
    import hyperscan

    name = hashlib.sha256(ascii((patterns, first_number)).encode()).hexdigest()[:32]
    file = cache_folder() / "masking" / name
    if is_kept:
        with suppress(OSError, hyperscan.error):  # It checks its own sum, its version and the kind of processor.
            return Screen(hyperscan.loadb(read_bytes(file), hyperscan.HS_MODE_BLOCK))
    database = hyperscan.Database()
    database.compile(
        expressions=[_LOOK_AHEAD.sub("", each).encode() for each in patterns],
        ids=list(range(first_number, first_number + len(patterns))),
        flags=hyperscan.HS_FLAG_SINGLEMATCH | hyperscan.HS_FLAG_ALLOWEMPTY,
    )
    if is_kept:
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, hyperscan.dumpb(database))
    return Screen(database)
