"""Whether two runs asked the same questions, told from a small sample that does not depend on their order."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalpress.fields import as_text

_SIZE = 32
_SAYS_LITTLE = re.compile(r"\D{0,9}\d*")
"""An id such as `q17`, which any benchmark may have."""


class Questions:
    """The smallest hashes of the questions."""

    def __init__(self, stored: str = "") -> None:
        self._hashes: set[int] = set()
        with suppress(ValueError):
            self._hashes = {int(each, 16) for each in stored.split()}
        self._limit = max(self._hashes) if len(self._hashes) >= _SIZE else 1 << 32

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def __str__(self) -> str:
        return " ".join(f"{each:x}" for each in sorted(self._hashes))

    def observe(self, record: Mapping[str, Any], events: list[Any] | None) -> None:
        question = record["evalpress"].get("input") or _first_message(events) or record.get("description")
        if not question and not _SAYS_LITTLE.fullmatch(str(record["id"])):
            question = record["id"]
        number = zlib.crc32(as_text(question).strip().encode(errors="replace")) if question else self._limit
        if number < self._limit:
            self._hashes.add(number)
            if len(self._hashes) > _SIZE:
                self._hashes.remove(max(self._hashes))
            if len(self._hashes) == _SIZE:
                self._limit = max(self._hashes)

    def are_those_of(self, other: "Questions") -> bool | None:
        """Whether most of the smaller set is in the larger. None if there is too little to tell."""
        limit = min(self._limit, other._limit)
        ours, theirs = ({each for each in side._hashes if each <= limit} for side in (self, other))
        return 2 * len(ours & theirs) > min(len(ours), len(theirs)) if ours and theirs else None


def _first_message(events: list[Any] | None) -> object:
    for event in (events or ())[:3]:
        fields = event if isinstance(event, Mapping) else vars(event)
        if fields.get("role") == "user" and not dict(fields.get("evalpress") or {}).get("role"):
            return fields.get("text")
    return None
