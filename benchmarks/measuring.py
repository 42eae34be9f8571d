"""A command's time and memory, and a folder's size."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from evalpress.files import cache_folder

MB = 1_000_000
EVALPRESS = [sys.executable, "-m", "evalpress"]
_SECONDS_BETWEEN_SAMPLES = 0.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of all its processes' resident memory together. Pages that they share count for each."""


def cost_of(*command: object) -> Cost:
    with tempfile.TemporaryFile() as errors:
        began, samples, has_ended = time.perf_counter(), [0], threading.Event()
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)

        def sample() -> None:
            while not has_ended.wait(_SECONDS_BETWEEN_SAMPLES):
                with suppress(psutil.Error):
                    samples.append(sum(each.memory_info().rss for each in [process, *process.children(True)]))

        threading.Thread(target=sample, daemon=True).start()
        status = process.wait()
        has_ended.set()
        if status:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()}")
    return Cost(time.perf_counter() - began, max(samples) / MB)


def start_cold(*outputs: Path) -> None:
    """Deletes these and all of evalpress's cache. The inputs stay in the system's."""
    for folder in (*outputs, cache_folder()):
        shutil.rmtree(folder, ignore_errors=True)
    os.sync()  # Or the disk would still be busy with the step before.


def cpu_seconds(*command: object, folder: Path | None = None) -> float:
    """Of the command and all that it starts, in user and system code. Other work on the machine changes it little."""
    before = os.times()
    subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def typical(costs: Iterable[Cost]) -> Cost:
    """The median time, and the most memory."""
    seconds, megabytes = zip(*costs, strict=True)
    return Cost(statistics.median(seconds), max(megabytes))


def file_sizes(folder: Path) -> list[int]:
    return [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
