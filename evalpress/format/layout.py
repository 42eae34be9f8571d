"""The names of a root's files and folders."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from datetime import timedelta
from itertools import count
from pathlib import Path

from evalpress.errors import WriterError
from evalpress.format.times import format_time, parse_time
from evalpress.jsonio import quote, well_formed

FORMAT = "niceeval.results"
SCHEMA_VERSION = 5
SNAPSHOT_FILE = "snapshot.json"
RESULT_FILE = "result.json"
EXTRA_FILE = "extra.json"
REVIEW_FILE = "review.json"
SOURCES_FOLDER = "sources"
REMOVED_FOLDER = ".removed"
"""In the root. No experiment's folder starts with a dot."""
ARTIFACT_FILES = {
    "events": "events.json",
    "trace": "trace.json",
    "o11y": "o11y.json",
    "agentSetup": "agent-setup.json",
    "diff": "diff.json",
    "sources": "sources.json",
}
"""By the key under which a record would hold the artifact inline."""
ARTIFACT_FLAGS = {"events": "hasEvents", "trace": "hasTrace", "sources": "hasSources"}
ATTEMPT_FOLDER = re.compile(r"a(\d+)")
SNAPSHOT_FOLDER = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z(-[a-z0-9]{4})?")

_MAX_PART = 100
_MAX_EVAL_FOLDER = 140
_SUFFIX_TRIES = 5
_OWN_NAMES = {
    *ARTIFACT_FILES.values(), SNAPSHOT_FILE, RESULT_FILE, EXTRA_FILE, "summary.json", "run.json", "node_modules"
}  # fmt: skip
# The usual ids, which need no closer look: with a digit and no dot, only a device's name could be unsafe.
_PLAIN_ID = re.compile(rf"(?!(?i:com|lpt)\d$)(?=.*\d)[\w@-]{{1,{_MAX_PART}}}", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def clean_name(text: str, *, keep_slashes: bool = False) -> str:
    """Each UTF-16 code unit outside the safe set becomes `_`, so a character beyond the BMP becomes two."""
    unsafe = r"[^A-Za-z0-9_.@/-]" if keep_slashes else r"[^A-Za-z0-9_.@-]"
    return re.sub(unsafe, lambda match: "__" if match[0] > "\uffff" else "_", text)


def experiment_folder(experiment_id: str) -> str:
    name = clean_name(experiment_id)
    return f"{_defused(name)}-{_short_hash(experiment_id)}" if _is_unsafe(name) else name


def run_of(artifact_base: str) -> str:
    """The folder of the run that holds a carried attempt's original."""
    return "/".join(artifact_base.split("/")[:2])


def make_snapshot_folder(root: Path, experiment_id: str, started_at: str) -> Path:
    parent = root / experiment_folder(experiment_id)
    parent.mkdir(parents=True, exist_ok=True)
    moment = parse_time(started_at)
    # Of two snapshots with one start, the later name is the newer, which a random suffix would leave to chance.
    while any(parent.glob(f"{(stamp := re.sub('[:.]', '-', format_time(moment)))}-*")):
        moment += timedelta(milliseconds=1)
    for _ in range(_SUFFIX_TRIES):
        folder = parent / f"{stamp}-{''.join(secrets.choice('abcdefghijklmnopqrstuvwxyz0123456789') for _ in range(4))}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise WriterError(f"{parent}: {_SUFFIX_TRIES} names for a new run were all taken. Try again.")


class EvalFolders:
    """Gives each eval of one snapshot a folder of its own, also on a disk that ignores letter case."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}

    def reserve(self, eval_id: str, folder: str) -> None:
        self._owners.setdefault(folder.lower(), eval_id)

    def folder_of(self, eval_id: str) -> str:
        return next(name for name in _candidates(eval_id) if self._claim(name, eval_id))

    def _claim(self, folder: str, eval_id: str) -> bool:
        key = folder if folder.islower() else folder.lower()
        return self._owners.setdefault(key, eval_id) == eval_id


def source_hash(content: str) -> str:
    text = content.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return hashlib.sha256(well_formed(text).encode()).hexdigest()


def _candidates(eval_id: str) -> Iterator[str]:
    if _PLAIN_ID.fullmatch(eval_id):
        yield eval_id
    cleaned = clean_name(eval_id, keep_slashes=True)
    parts = _safe_parts(cleaned)
    if "/".join(parts) == eval_id and len(eval_id) <= _MAX_EVAL_FOLDER:
        yield eval_id
    # Cutting can leave a last part that is unsafe again.
    stem = "/".join(_safe_parts("/".join(parts)[: _MAX_EVAL_FOLDER - 10]))
    yield f"{stem}-{_short_hash(eval_id)}"
    for attempt in count():
        yield f"{stem}-{_short_hash(f'{attempt}:{eval_id}')}"


def _safe_parts(cleaned: str) -> list[str]:
    parts = []
    for depth, part in enumerate(cleaned.split("/")):
        clashes = ATTEMPT_FOLDER.fullmatch(part.lower()) if depth else part.lower() == SOURCES_FOLDER
        parts.append(_defused(part) if clashes or _is_unsafe(part) else part)
    return parts


def _is_unsafe(part: str) -> bool:
    return (
        not 0 < len(part) <= _MAX_PART
        or part.startswith(".")
        or part.endswith(".")
        or part.lower() in _OWN_NAMES
        or _WINDOWS_DEVICE.fullmatch(part) is not None
    )


def _defused(part: str) -> str:
    return part[: _MAX_PART - 10].replace(".", "_") + "_"


def _short_hash(text: str) -> str:
    return hashlib.sha256(quote(text).encode()).hexdigest()[:8]
