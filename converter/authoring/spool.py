"""Attempts wait on disk until the whole input is read, since only then is it known where, or whether, they go."""

import os
import pickle
from typing import IO, Any, NamedTuple

from converter.authoring.scores import Score


class Pending(NamedTuple):
    """An attempt as its converter gave it."""

    record: dict[str, Any]
    scores: list[Score]
    artifacts: dict[str, Any]
    """By the writer's keyword."""
    carried_from: tuple[int, str, int] | None
    """The original's snapshot (by position in the run), eval and attempt."""
    place: tuple[str, int | None] | None
    formerly: tuple[str, int] | None = None
    """The eval and number that an earlier version of the converter gave it."""

    @property
    def key(self) -> tuple[str, int]:
        """Once it is numbered."""
        return self.record["id"], self.record["attempt"]


class Spool:
    """Holds only what this process put there, in a file without a name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._end = 0
        self._is_at_end = True
        self.has_carried = False

    def put(self, pending: Pending) -> int:
        self.has_carried |= pending.carried_from is not None
        if not self._is_at_end:
            self._file.seek(0, os.SEEK_END)
            self._is_at_end = True
        position = self._end
        self._end += self._file.write(pickle.dumps(tuple(pending), pickle.HIGHEST_PROTOCOL))
        return position

    def get(self, position: int) -> Pending:
        self._is_at_end = False
        self._file.seek(position)
        return Pending(*pickle.load(self._file))
