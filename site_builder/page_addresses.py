"""Where the pages of a site are. Each address depends on nothing else in the root."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from urllib import parse

from evalpress.jsonio import quote
from evalpress.store.snapshots import Snapshot

_PLAIN_ID = re.compile(r"[a-z0-9]+(?:[-_./][a-z0-9]+)*")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")
_MAX_LENGTH = 80
OVERVIEW_FILE = "overview.html"
"""Where the overview is if a report is the front page."""


@lru_cache(maxsize=1 << 14)
def experiment_key(experiment_id: str) -> str:
    """`gsm8k/gpt-4o` is `gsm8k--gpt-4o`. An id that cannot be told from its key also gets a hash."""
    is_plain = _PLAIN_ID.fullmatch(experiment_id) and not _WINDOWS_DEVICE.fullmatch(experiment_id)
    if is_plain and len(experiment_id) <= _MAX_LENGTH:
        return experiment_id.replace("/", "--")
    words = "-".join(re.findall(r"[a-z0-9]+", experiment_id.lower()))[:_MAX_LENGTH]
    return f"{words or 'experiment'}---{hashlib.sha256(quote(experiment_id).encode()).hexdigest()[:8]}"


def experiment_file(experiment_id: str, name: str = "index.html") -> str:
    return f"experiments/{experiment_key(experiment_id)}/{name}"


def benchmark_file(name: str) -> str:
    """A group has the same."""
    return f"benchmarks/{experiment_key(name)}/index.html"


def report_name(file: Path) -> str:
    """The file's own name, or its folder's for an `index.md`."""
    return file.resolve().parent.name if file.stem.lower() == "index" else file.stem


def report_file(name: str) -> str:
    return f"reports/{experiment_key('-'.join(name.lower().split()))}/index.html"


def query(**values: str) -> str:
    return parse.urlencode(values, quote_via=parse.quote, safe="/", errors="replace")


def start_key(start: datetime) -> str:
    return re.sub(r"[:.]", "-", start.isoformat(timespec="milliseconds")[:23]).removesuffix("-000")


def run_key(experiment_id: str, start: datetime) -> str:
    return f"{experiment_key(experiment_id)}/{start_key(start)}"


def snapshot_keys(snapshots: Iterable[Snapshot]) -> dict[Path, str]:
    """By the snapshots' folders."""
    keys, seen = {}, Counter[str]()
    for snapshot in sorted(snapshots, key=lambda each: each.recency):
        key = run_key(snapshot.experiment_id, snapshot.start)
        seen[key] += 1
        keys[snapshot.path] = key if seen[key] == 1 else f"{key}_{seen[key]}"
    return keys


def snapshot_file(key: str) -> str:
    return f"experiments/{key}.html"
