"""Reading and writing single files, and the folders that evalpress keeps for itself."""

import errno
import os
from contextlib import suppress
from glob import glob
from pathlib import Path

StrPath = str | os.PathLike[str]

STATE_FOLDER = ".evalpress"
TEMPORARY_SUFFIX = ".evalpress-tmp"
_BINARY = getattr(os, "O_BINARY", 0)
_READ_SIZE = 1 << 16
NOT_UNICODE = "cp1252"
_KNOWN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", NOT_UNICODE)


def read_bytes(path: StrPath) -> bytes:
    """Several times quicker than `open` for the small files that a root is made of."""
    descriptor = os.open(path, os.O_RDONLY | _BINARY)
    try:
        chunks = [os.read(descriptor, _READ_SIZE)]
        while chunk := os.read(descriptor, _READ_SIZE if len(chunks) == 1 else _READ_SIZE << 4):
            chunks.append(chunk)
        return b"".join(chunks)
    finally:
        os.close(descriptor)


def write_new(path: StrPath, data: bytes) -> None:
    """Creates the file, with half the system calls of `open`."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o666)
    try:
        written = os.write(descriptor, data)
        while written < len(data):
            written += os.write(descriptor, memoryview(data)[written:])
    except OSError as error:
        error.filename = os.fspath(path)
        raise
    finally:
        os.close(descriptor)


def write_atomically(path: StrPath, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    temporary = f"{os.fspath(path)}.{os.urandom(4).hex()}{TEMPORARY_SUFFIX}"
    try:
        write_new(temporary, data)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, getattr(errno, "EDQUOT", errno.ENOSPC))


def matching_paths(pattern: StrPath) -> list[str]:
    """What a pattern matches, or else the pattern itself. Workflows quote patterns, and Windows' shells expand none."""
    path = os.fspath(pattern)
    return [path] if os.path.lexists(path) else sorted(glob(path, recursive=True)) or [path]


def state_folder(root: StrPath) -> Path:
    """The root's `.evalpress/`, made on first use with the marker at which other readers stop looking."""
    folder = Path(root, STATE_FOLDER)
    marker = folder / "summary.json"
    if not marker.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(marker, b"{}")
    if not (ignore := folder / ".gitignore").is_file():  # It holds removed runs and cleared notes, unmasked.
        write_atomically(ignore, b"*\n")
    return folder


def cache_folder() -> Path:
    """Where anything that can be made again is kept, outside every root and site."""
    if chosen := os.environ.get("EVALPRESS_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("evalpress")


def encoding_of(sample: bytes) -> str:
    """A form of Unicode, `NOT_UNICODE`, or `ascii` if the sample does not tell."""
    if sample.isascii() and b"\0" not in sample:  # Nearly every file, and the detector is slow to import.
        return "ascii"
    import chardet

    return chardet.detect(sample, include_encodings=_KNOWN, compat_names=False)["encoding"] or "utf-8"


def read_any_text(file: Path) -> str:
    return (data := file.read_bytes()).decode(encoding_of(data), "replace")
