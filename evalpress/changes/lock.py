"""The lock that commands hold while they change a root. Readers and live writers never take it."""

import os
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from evalpress.changes.state_folder import LOCK, LOCK_HOLDER
from evalpress.files import STATE_FOLDER, StrPath, state_folder
from evalpress.format.times import format_time
from evalpress.terminal import note

_POLL_SECONDS = 0.05
_RETRIES = 20


@contextmanager
def root_lock(root: StrPath, command: str = "", notify: Callable[[str], None] = note) -> Iterator[None]:
    """Waits for the lock, saying who has it. The system frees a dead process's lock, and release leaves no trace."""
    root = Path(root)
    state = root.absolute() / STATE_FOLDER
    made = [folder for folder in (state, *state.parents) if not folder.exists()]
    lock = FileLock(root / LOCK)
    try:
        _acquire(lock, root, notify)
        state_folder(root)
        _sign(root, command)
        yield
    finally:
        if lock.is_locked:
            _release(lock, root, remove_marker=bool(made))
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def lock_holder(root: Path) -> str | None:
    """Who is changing the root at this moment, if anyone."""
    if not (root / LOCK).exists():
        return None
    try:
        with FileLock(root / LOCK, timeout=0):
            return None
    except Timeout:
        return _signature(root) or "another command"
    except OSError:  # A root that we may only read: the signature is all there is to go by.
        return _signature(root) or None


def _acquire(lock: FileLock, root: Path, notify: Callable[[str], None]) -> None:
    announced, retries = "", _RETRIES
    while True:
        try:
            (root / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
            return
        except Timeout:
            retries = _RETRIES
            if (holder := _signature(root)) and holder != announced:
                notify(f"Waiting for {holder} to finish with {root}.")
                announced = holder
        except (FileNotFoundError, FileExistsError):  # The last holder may just have removed the folders that it made.
            if not (retries := retries - 1):
                raise
        time.sleep(_POLL_SECONDS)


def _release(lock: FileLock, root: Path, *, remove_marker: bool) -> None:
    state = root / STATE_FOLDER
    with suppress(OSError):
        (root / LOCK_HOLDER).unlink(missing_ok=True)
        if remove_marker and set(os.listdir(state)) == {"summary.json", ".gitignore", Path(LOCK).name}:
            (state / ".gitignore").unlink()
            (state / "summary.json").unlink()
        # Before the release: filelock passes over a file that was unlinked while it waited.
        (root / LOCK).unlink()
    lock.release()


def _sign(root: Path, command: str) -> None:
    name = f"evalpress {command}".strip()
    signature = f"{name} (process {os.getpid()} on {platform.node()}, since {format_time(datetime.now(UTC))})"
    with suppress(OSError):  # `prune --purge` has to start on a full disk.
        (root / LOCK_HOLDER).write_text(signature, encoding="utf-8", errors="replace")


def _signature(root: Path) -> str:
    try:
        return (root / LOCK_HOLDER).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
