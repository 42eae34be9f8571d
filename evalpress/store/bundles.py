"""All attempts of a run in one file, for a converted run that only a build will read. No user's root has one.

A line has an attempt's folder, a tab, and its record with its artifacts inline. Folders for them would cost more than
the conversion.
"""

import os
from collections.abc import Mapping

from evalpress.files import STATE_FOLDER, StrPath
from evalpress.format import layout

BUNDLE_FILE = f"{STATE_FOLDER}/attempts"
"""Within the run's folder, where nothing is ever published from."""


def line_of(folder: str, result: bytes, files: Mapping[str, bytes]) -> bytes:
    """Without `extra.json`, which no build reads."""
    inline = (
        b',"%b":%b' % (kind.encode(), files[name]) for kind, name in layout.ARTIFACT_FILES.items() if name in files
    )
    return b"%b\t%b%b}\n" % (folder.encode(), result.replace(b"\n", b"")[:-1], b"".join(inline))


class Bundle:
    def __init__(self, file: str) -> None:
        self._file, self._places, start = file, dict[str, tuple[int, int]](), 0
        with open(file, "rb") as lines:
            for line in lines:
                cut = line.find(b"\t") + 1
                self._places[line[:cut].decode(errors="replace").rstrip("\t")] = start + cut, len(line) - cut
                start += len(line)

    @property
    def folders(self) -> list[str]:
        return list(self._places)

    def record_in(self, folder: str) -> bytes:
        if folder not in self._places:
            raise ValueError("there is no such attempt")
        start, size = self._places[folder]
        with open(self._file, "rb", buffering=0) as stream:
            stream.seek(start)
            return stream.read(size)


def size_of_bundle(run: StrPath) -> int | None:
    try:
        return os.path.getsize(os.path.join(run, BUNDLE_FILE))
    except OSError:
        return None
