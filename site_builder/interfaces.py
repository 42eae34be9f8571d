"""What packs and pages need of the build that drives them. `output/` provides each."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

Mapper = Callable[..., Iterator[Any]]
"""Like `map`, perhaps in other processes."""
WORKER_ENDED = "A build process was ended, perhaps for lack of memory. Build again."
WHOLE_SITE = "build"
"""The cache's key for what belongs to no snapshot."""


class SiteFiles(Protocol):
    """The files of the site that is being built, by their relative paths."""

    def add(self, name: str, data: bytes) -> str: ...

    def has(self, name: str) -> bool: ...

    def read(self, name: str) -> bytes: ...


class Cache(Protocol):
    def load(self, key: str, part: str) -> Any: ...

    def save(self, key: str, part: str, value: object) -> None: ...
