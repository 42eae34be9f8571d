"""A folder that keeps converted runs from one command to the next. Whoever uses it holds a lock on it."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from converter.inputs.input_error import InputError
from converter.pipeline.conversion_report import ConvertedInput
from converter.pipeline.root_update import Placed
from converter.pipeline.stored_runs import Mark
from converter.search.arrivals import Arrival
from converter.search.detections import Detections
from evalpress import Snapshot, jsonio
from evalpress.changes.curation.relabelling import whole_header
from evalpress.files import read_bytes, write_atomically
from evalpress.format.attempt_encoding import encode
from evalpress.store.bundles import size_of_bundle

Question = tuple[Any, ...]
"""What a conversion asks of the world besides its inputs' bytes. The first item says which kind it is."""


@dataclass
class ConvertedBatch:
    """What some inputs gave in an empty root, before their runs were labelled."""

    converted: list[tuple[ConvertedInput, list[Placed]]]
    headers: dict[str, bytes]
    """By their paths in that root."""
    bundle_sizes: dict[str, int | None]
    """By the same paths. A machine that stops may leave a file cut short."""
    sought: set[Mark]
    marks: set[Mark]
    answers: list[tuple[int, Question, object]]
    """Each with the position of the input that asked."""
    warnings: list[str]


class KeptRuns:
    """A run comes and goes by one rename, and counts only once it is listed. So a killed command spoils nothing.

    Runs never move and are seldom written to, which lets a build know them again.
    """

    def __init__(self, folder: Path, version: str, *, may_bundle: bool = False) -> None:
        """What another `version` of the code kept is not used. `may_bundle` is for runs that only a build reads."""
        self.may_bundle = may_bundle
        self.root, self.workspace = folder.resolve() / "root", folder.resolve() / "workspace"
        self._list, self._version = folder / "batches", version.encode()
        self._pickled: dict[str, bytes] = {}
        self._wanted: dict[str, bytes] = {}
        shutil.rmtree(self.workspace, ignore_errors=True)
        for each in (self.root, self.workspace):
            each.mkdir(exist_ok=True)
        self._digests: dict[object, str] = {}
        detected, self._last_digests = {}, dict[object, str]()
        with suppress(OSError):
            check, _, content = read_bytes(self._list).partition(b"\n")
            if check == self._check(content):
                self._pickled, detected, self._last_digests = pickle.loads(content)
        self.detections = Detections(detected)

    def spare_reading(self, arrival: Arrival) -> None:
        """Gives an input whose files are unchanged the digest that it had."""
        with suppress(InputError, OSError):  # Converting it gives the error.
            if stamp := arrival.stamp():
                arrival.digest = self._digests[stamp] = self._last_digests.get(stamp) or arrival.digest

    def get(self, key: str) -> ConvertedBatch | None:
        if key not in self._pickled:
            return None
        self._wanted[key] = self._pickled[key]
        batch: ConvertedBatch = pickle.loads(self._pickled[key])
        return batch

    def has_runs_of(self, batch: ConvertedBatch) -> bool:
        sizes = ((f"{self.root}/{path}", size) for path, size in batch.bundle_sizes.items())
        return all(os.path.isfile(file) and size_of_bundle(os.path.dirname(file)) == size for file, size in sizes)

    def put(self, key: str, batch: ConvertedBatch, root: Path) -> None:
        """Takes its runs from `root`. What failed is tried again next time."""
        for folder in (Path(path).parent for path in batch.headers):
            (self.root / folder).parent.mkdir(exist_ok=True)
            os.rename(root / folder, self.root / folder)
        if not any(result.error for result, _ in batch.converted):
            self._wanted[key] = self._pickled[key] = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)

    def keep_only(self, batches: Iterable[ConvertedBatch]) -> None:
        listed = dict(sorted(self._wanted.items())), self.detections.now, self._digests
        content = pickle.dumps(listed, pickle.HIGHEST_PROTOCOL)
        _write_if_other(self._list, b"%b\n%b" % (self._check(content), content))
        folders = {(self.root / path).parent for batch in batches for path in batch.headers}
        for folder in set(self.root.glob("*/*")) - folders:
            os.rename(folder, gone := self.workspace / "gone")
            shutil.rmtree(gone) if gone.is_dir() else gone.unlink()
            with suppress(OSError):
                folder.parent.rmdir()

    def label(self, batches: Iterable[ConvertedBatch], relabelled: Mapping[Path, Snapshot]) -> None:
        """Each header is made from the first one, so that it owes nothing to neighbours that have gone."""
        for path, first in (each for batch in batches for each in batch.headers.items()):
            new = relabelled.get((file := self.root / path).parent)
            _write_if_other(file, encode(whole_header(jsonio.loads(first), new), path, indent=True) if new else first)

    def _check(self, content: bytes) -> bytes:
        return hashlib.sha256(self._version + content).hexdigest().encode()


def _write_if_other(file: Path, content: bytes) -> None:
    if not file.is_file() or read_bytes(file) != content:
        write_atomically(file, content)
