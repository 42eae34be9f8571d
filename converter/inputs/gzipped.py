"""Reading a gzipped file."""

import gzip
import io
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from converter.inputs import limits

GZIP_MAGIC = b"\x1f\x8b\x08"


class Unzipped(io.RawIOBase):
    """A gzip file's content. One that ends early gives what it holds, as a cut-off plain file would."""

    def __init__(self, path: Path, fail: Callable[[str], Exception], on_cut_off: Callable[[], None]) -> None:
        self._packed = path.open("rb")
        self._file = gzip.GzipFile(fileobj=self._packed)
        self._size = 0
        self._fail = fail
        self._on_cut_off = on_cut_off

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._file.read1(len(buffer))
        except EOFError:
            self._on_cut_off()
            return 0
        except (gzip.BadGzipFile, zlib.error) as error:
            raise self._fail(f"the gzip data is damaged ({error}). Get the file again.") from error
        self._size += len(data)
        if self._size > limits.unpacked_allowance(self._packed.tell()):
            raise self._fail(limits.BOMB)
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        self._packed.close()
        super().close()
