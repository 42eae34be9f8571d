"""Temporary folders that go even if their process is killed: the next one clears them away."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "evalpress-scratch-"


def is_scratch(path: Path) -> bool:
    return any(part.startswith(_PREFIX) for part in path.parts)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    from filelock import FileLock

    # `work` is made under the lock, so a folder that has it and is not locked was left by a dead process.
    for work in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/work"):
        with suppress(OSError):  # It is in use, or another user's.
            FileLock(work.with_name("lock"), timeout=0).acquire().lock.release()
            shutil.rmtree(work.parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as home, FileLock(Path(home, "lock")):
        (work := Path(home, "work")).mkdir()
        yield work
