"""What one site's last build made of each snapshot. It lies outside the site and can always be deleted."""

import os
import pickle
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from evalpress.cache_folders import own_folder
from evalpress.errors import EvalpressError
from evalpress.files import TEMPORARY_SUFFIX, read_bytes, write_atomically
from site_builder.interfaces import WHOLE_SITE

_CHECKSUM_SIZE = 4
_LOCK = f"{WHOLE_SITE}.lock"


@dataclass(frozen=True)
class BuildCache:
    folder: Path
    is_kept: bool = False
    """In the user's cache."""

    def load(self, key: str, part: str) -> Any:
        """None if it is absent or damaged."""
        payload = self._checked(key, part)
        return None if payload is None else pickle.loads(payload)

    def require(self, key: str, part: str) -> Any:
        """For what this build has just written or found whole."""
        if (value := self.load(key, part)) is None:
            raise EvalpressError(f"The cache in {self.folder} was changed during the build. Build again.")
        return value

    def has(self, key: str, part: str) -> bool:
        return self._checked(key, part) is not None

    def save(self, key: str, part: str, value: object) -> None:
        payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        write_atomically(self.folder / f"{key}.{part}", _checksum(payload) + payload)

    def _checked(self, key: str, part: str) -> memoryview | None:
        """Damaged bytes can unpickle to wrong values, or raise anything at all."""
        try:
            data = memoryview(read_bytes(f"{self.folder}/{key}.{part}"))
        except OSError:
            return None
        payload = data[_CHECKSUM_SIZE:]
        return payload if payload and data[:_CHECKSUM_SIZE] == _checksum(payload) else None

    def keep_only(self, keys: Iterable[str]) -> None:
        kept = {*keys, WHOLE_SITE}
        for name in os.listdir(self.folder):
            if name.partition(".")[0] not in kept or name.endswith(TEMPORARY_SUFFIX):
                (self.folder / name).unlink()

    def empty(self) -> None:
        for name in set(os.listdir(self.folder)) - {_LOCK}:
            (self.folder / name).unlink()


@contextmanager
def locked_cache(site: Path, *, is_kept: bool, workshop: Path | None = None) -> Iterator[BuildCache]:
    """In `workshop`, or else in the user's cache. Also keeps a second build of the same site waiting."""
    if workshop:
        (workshop := workshop / "cache").mkdir(exist_ok=True)
    home = nullcontext(workshop) if workshop else own_folder("builds", str(site), is_kept=is_kept)
    with home as folder, FileLock(folder / _LOCK):
        yield BuildCache(folder, is_kept and not workshop)


def _checksum(payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_SIZE)
