"""Pools of worker processes, which end with the command that started them."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeVar

from evalpress.errors import EvalpressError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_RARE_COLLECTIONS = 50_000, 1000, 1000
_MOST_FORKS = 16
_BATCHES_OF_A_FORK = 16
_inherited: list[Callable[[int], Any]] = []
"""Where a forked worker finds its work."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    """Forking is quickest and does not import the user's script again, but is safe only on Linux without threads."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


@contextmanager
def process_pool(workers: int, when_broken: str) -> Iterator[ProcessPoolExecutor]:
    """`when_broken` is the error's message if the system ends a worker."""
    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker)
    try:
        yield pool
    except BrokenProcessPool as error:
        raise EvalpressError(when_broken) from error
    finally:
        pool.shutdown(cancel_futures=True)


def forks_for(count: int) -> int:
    """How many processes would share that many items in `forked_map`. With 1, none is started."""
    return min(usable_cores(), count, _MOST_FORKS) if count and can_fork() else 1


def forked_map(job: Callable[[_Item], _Result], items: Sequence[_Item], when_broken: str) -> Iterator[_Result]:
    """As `map`, on every core where processes can be forked. Only the results are pickled, and all else is lost."""
    if (workers := forks_for(len(items))) == 1:
        yield from map(job, items)
        return
    _inherited.append(lambda place: job(items[place]))
    try:
        with process_pool(workers, when_broken) as pool:
            size = 1 + len(items) // (workers * _BATCHES_OF_A_FORK)
            yield from pool.map(_do_inherited, range(len(items)), chunksize=size)
    finally:
        _inherited.pop()


def _do_inherited(place: int) -> Any:
    return _inherited[-1](place)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Rows hold no cycles, and looking through a million of them again and again would double a build's time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(*_RARE_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _start_worker() -> None:
    gc.set_threshold(*_RARE_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
