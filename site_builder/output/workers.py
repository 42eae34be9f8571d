"""Runs the snapshots' jobs: on every core, unless there is too little to be worth starting processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

from evalpress.processes import process_pool, usable_cores
from evalpress.store.bundles import size_of_bundle
from site_builder.interfaces import WORKER_ENDED, Mapper

_FOLDERS_WORTH_A_POOL = 400
_BUNDLED_BYTES_WORTH_A_POOL = 1_000_000
_MAX_WORKERS = 16
_BATCHES_OF_A_WORKER = 16


@contextmanager
def worker_map(folders: list[Path]) -> Iterator[Mapper]:
    """Yields a function like `map`."""
    workers = min(usable_cores(), len(folders), _MAX_WORKERS)
    if workers < 2 or not _is_large(folders):
        yield map
        return
    with process_pool(workers, WORKER_ENDED) as pool:
        # Small runs travel in batches, each of which unpickles the masker once.
        yield partial(pool.map, chunksize=len(folders) // (workers * _BATCHES_OF_A_WORKER) or 1)


def _is_large(folders: list[Path]) -> bool:
    walked = (step for folder in folders for step in os.walk(folder))
    has_many = next(islice(walked, _FOLDERS_WORTH_A_POOL, None), None) is not None
    return has_many or sum(size_of_bundle(each) or 0 for each in folders) > _BUNDLED_BYTES_WORTH_A_POOL
