"""Notes what a converter looks at beside its input, so that a change there is noticed too."""

import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from converter.inputs.source import ReadState, Source

Look = tuple[Path, str | None]
"""A path, and the pattern by which it was listed, if it was."""


class NotingSource(Source):
    def __init__(self, source: Source, looks: set[Look]) -> None:
        super().__init__(source.path, label=source.label, named=source.named, reading=source._reading)
        self._looks = looks

    def children(self, pattern: str = "*", *, everything: bool = False) -> list[Source]:
        self._looks.add((self.path, pattern))
        return super().children(pattern, everything=everything)

    def uncached(self) -> Source:
        return NotingSource(self, self._looks)

    def _relative(self, path: Path, label: str) -> Source:
        self._looks.update([(path, None), (Path(f"{path}.gz"), None)])
        return NotingSource(super()._relative(path, label), self._looks)


def outside(looks: Iterable[Look], own: Iterable[Source], reading: ReadState) -> set[Look]:
    """Those that the digest of the `own` sources does not cover. An archive stands for its members."""
    covered, found = {source.path for source in own}, set()
    for path, pattern in looks:
        if covered.isdisjoint((path, *path.parents)):
            true = reading.true_path(path)
            found.add((path, pattern) if true == path else (next(filter(Path.exists, (true, *true.parents))), None))
    return found


def seen_at(look: Look) -> object:
    path, pattern = look
    with suppress(OSError):
        if pattern is not None:
            return sorted(name for name in os.listdir(path) if fnmatchcase(name.removesuffix(".gz"), pattern))
        status = path.stat()
        return path.is_dir() or (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return None
