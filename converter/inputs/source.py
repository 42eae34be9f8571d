"""A file or folder of input, and the ways to read it."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any, TypeVar

from converter.inputs import gzipped, limits, parsers
from converter.inputs.faulty_fields import FieldWatch
from converter.inputs.ignored_names import is_ignored
from converter.inputs.input_error import InputError, place
from converter.inputs.spilled_items import SpilledItems
from evalpress import jsonio
from evalpress.files import NOT_UNICODE, StrPath, encoding_of

PEEK_BYTES = 4 * limits.MB
HEAD_BYTES = 64 << 10
STREAMED_FROM = 8 * limits.MB
NOT_UTF8 = "is not UTF-8, and was read as Windows-1252. If that is wrong, give --encoding."
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"

_Found = TypeVar("_Found")


@dataclass
class ReadState:
    """What the sources of one conversion share: its choices, and what has been noticed in reading."""

    scratch: Path | None = None
    encoding: str | None = None
    last_place: tuple[str, int | None] | None = None
    cut_off: dict[str, int | None] = field(default_factory=dict)
    not_utf8: set[str] = field(default_factory=set)
    archives: dict[Path, "Source"] = field(default_factory=dict)
    """The folder into which each archive was unpacked."""
    surveys: dict[tuple[object, Path], Any] = field(default_factory=dict)
    is_excluded: Callable[["Source"], bool] | None = None
    """What the user leaves out, no format finds in a folder."""
    watch: FieldWatch | None = None
    """Set while an input is read again, to find the field at fault."""
    sources_reached: int = 0
    """How often one source has led to another."""

    def true_path(self, path: Path) -> Path:
        """An unpacked member's path by way of its archive's; any other path as it is."""
        for folder in (path, *path.parents) if self.archives else ():
            if archive := self.archives.get(folder):
                return self.true_path(archive.path) / path.relative_to(folder)
        return path

    def forget(self) -> None:
        self.last_place = None
        self.cut_off.clear()
        self.not_utf8.clear()


class Source:
    """A file or folder. A gzipped file reads as its content, and an archive's members as ordinary files."""

    def __init__(
        self, path: StrPath, *, label: str | None = None, named: bool = False, reading: ReadState | None = None
    ) -> None:
        self.path = Path(os.path.abspath(path))
        self.label = os.fspath(path) if label is None else label
        """The path as the user knows it, for messages."""
        self.named = named
        """Whether the user named this very source, rather than a folder that holds it."""
        self._reading = reading or ReadState()
        self._is_short = False
        """Whether `head` has been read, and is all of it."""

    def __repr__(self) -> str:
        return f"Source({self.label!r})"

    @cached_property
    def name(self) -> str:
        """Without `.gz`."""
        return self.path.name.removesuffix(".gz")

    @property
    def stem(self) -> str:
        return self.name if self.is_dir else Path(self.name).stem

    @cached_property
    def suffix(self) -> str:
        """In lower case, as in `.json`."""
        return Path(self.name).suffix.lower()

    @cached_property
    def is_dir(self) -> bool:
        return os.path.isdir(self.path)

    @cached_property
    def is_file(self) -> bool:
        return os.path.isfile(self.path)

    @property
    def parent(self) -> "Source":
        if archive := self._reading.archives.get(self.path):
            return archive.parent
        return self._relative(self.path.parent, os.path.normpath(os.path.join(self.label, os.pardir)))

    def __truediv__(self, name: str) -> "Source":
        """The file or folder at a relative path, or its gzipped twin. It need not exist, and cannot lie outside."""
        path = Path(os.path.normpath(self.path / name))
        if not path.is_relative_to(self.path):
            raise self.error(f'"{name}" points outside this folder.')
        if not os.path.exists(path) and os.path.exists(f"{path}.gz"):
            path, name = Path(f"{path}.gz"), f"{name}.gz"
        return self._relative(path, os.path.normpath(os.path.join(self.label, name)))

    def children(self, pattern: str = "*", *, everything: bool = False) -> list["Source"]:
        """What the folder holds, by name. A file, or a folder that is not there, holds nothing.

        Autosaves, backups and system files come only with `everything`.
        """
        names = sorted(os.listdir(self.path)) if self.is_dir else []
        found = [
            self._relative(self.path / name, name if self.label == os.curdir else os.path.join(self.label, name))
            for name in names
            if fnmatchcase(name.removesuffix(".gz"), pattern) and (everything or not is_ignored(name))
        ]
        return list(filterfalse(self._reading.is_excluded, found)) if self._reading.is_excluded else found

    def walk(self, pattern: str = "*", *, everything: bool = False) -> Iterator["Source"]:
        """The files at any depth whose names match, in a steady order. Links to folders are not followed."""
        for child in self.children(everything=everything):
            if child.is_file and fnmatchcase(child.name, pattern):
                yield child
            elif child.is_dir and not child.path.is_symlink():
                yield from child.walk(pattern, everything=everything)

    def _relative(self, path: Path, label: str) -> "Source":
        self._reading.sources_reached += 1
        return Source(path, label=label, reading=self._reading)

    def uncached(self) -> "Source":
        """A copy without the megabytes that detection has cached."""
        return Source(self.path, label=self.label, named=self.named, reading=self._reading)

    def survey(self, look: Callable[["Source"], _Found]) -> _Found:
        """What `look` finds here, worked out once in a conversion: for a folder that each of its files asks about."""
        if (key := (look, self.path)) not in self._reading.surveys:
            self._reading.surveys[key] = look(self)
        found: _Found = self._reading.surveys[key]
        return found

    def watched(self, value: Any, field: str = "") -> Any:
        """Pass a parsed value through this, and an error that it causes can name the field at fault."""
        return self._reading.watch.watched(value, field) if self._reading.watch else value

    def error(self, cause: str, line: int | None = None) -> InputError:
        """An error to raise. Give the cause and the next step, as in `"maybe" is not a verdict. Use --passed.`"""
        return InputError(f"{place(self.label, line)}: {cause}")

    def at(self, line: int | None) -> None:
        """Says where reading has got to, for the message if the converter or the writer then fails."""
        self._reading.last_place = (self.label, line)

    def cut_off(self, line: int | None = None) -> None:
        """Says that the file ends early: the user is warned, and the run counts as interrupted."""
        self._reading.cut_off[self.label] = line

    # For detection. These never raise on account of the content.

    @cached_property
    def magic(self) -> bytes:
        """The first 512 bytes."""
        return self._start(512)

    @cached_property
    def head(self) -> str:
        """The first 64 KB, as text."""
        start = self._start(HEAD_BYTES)
        self._is_short = len(start) < HEAD_BYTES
        self.__dict__.setdefault("magic", start[:512])
        return self._as_text(start)

    @cached_property
    def peek(self) -> Any:
        """The first JSON object or array (of JSON Lines, the first line), as far as 4 MB hold it; else None."""
        if not self.head.lstrip().startswith(("{", "[")):
            return None
        first, _, rest = self.head.lstrip().partition("\n")
        is_json_lines = first.rstrip().endswith("}") and rest.startswith("{")
        if is_json_lines:
            return parsers.parse_start(first)
        return parsers.parse_start(self.head if self._is_short else self._as_text(self._start(PEEK_BYTES)))

    def has_keys(self, *keys: str) -> bool:
        """Whether `peek` is an object with all of these keys."""
        return isinstance(self.peek, dict) and all(key in self.peek for key in keys)

    def _start(self, size: int) -> bytes:
        if not self.is_file:
            return b""
        with self.open() as file:
            return file.read(size)

    def _as_text(self, start: bytes) -> str:
        return start.decode(self._codec(encoding_of(_telling_block(io.BytesIO(start)))), "replace")

    def _codec(self, detected: str) -> str:
        """The user's choice is for the files that are not Unicode."""
        if detected == "ascii":
            return self._reading.encoding or "utf-8"
        return self._reading.encoding or detected if detected == NOT_UNICODE else detected

    # For conversion.

    def check_content_is_here(self) -> None:
        if self.magic.startswith(_LFS_POINTER):
            raise self.error("it is only a pointer to content that Git LFS has not fetched. Run `git lfs pull`.")

    def open(self) -> IO[bytes]:
        """The bytes, as a stream."""
        file = self.path.open("rb")
        if not file.peek(3).startswith(gzipped.GZIP_MAGIC):
            return file
        file.close()
        return io.BufferedReader(gzipped.Unzipped(self.path, self.error, self.cut_off), HEAD_BYTES)

    def seekable_path(self) -> Path:
        """A plain file with the same content, for a library that needs one, such as `zipfile`."""
        self.check_content_is_here()
        with self.open() as file:
            if file.seekable():
                return self.path
            copy = Path(tempfile.mkdtemp(dir=self._reading.scratch), self.name)
            with copy.open("wb") as target:
                shutil.copyfileobj(file, target)
            return copy

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """The text, as a stream: UTF-8, -16 or -32, else `--encoding`, else Windows-1252 with a warning."""
        self.at(None)
        self.check_content_is_here()
        with self.open() as raw:
            detected = encoding_of(_telling_block(raw))
        if is_guess := detected == NOT_UNICODE and not self._reading.encoding:
            self._reading.not_utf8.add(self.label)
        try:
            with io.TextIOWrapper(self.open(), self._codec(detected), "replace" if is_guess else None, newline) as file:
                yield file
        except parsers.ParseError as error:
            raise self.error(str(error), error.line) from error
        except UnicodeDecodeError as error:
            with io.TextIOWrapper(self.open(), self._codec(detected), "replace") as file:
                line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), None)
            if _is_cut_character(error):
                raise self.error("it is cut off within a character. Get the whole file again.", line) from error
            cause = f"this is not {self._codec(detected)} text"
            raise self.error(f"{cause}. Save the file in one encoding, or name that with --encoding.", line) from error

    def text(self) -> str:
        self._check_size()
        with self.open_text() as file:
            return self._whole(file)

    def json(self, *long_arrays: str) -> Any:
        """The whole document. Bare NaN and Infinity are read as floats.

        In a large one, the `long_arrays` (such as `results.rows`) stay on disk, and come as `SpilledItems`.
        """
        self._check_size()
        with self.open_text() as file:
            text = file.read(STREAMED_FROM) if long_arrays else self._whole(file)
            if long_arrays and len(text) == STREAMED_FROM:
                return self.watched(parsers.JsonStream(file, text).document(long_arrays, self._spilled))
            return self.watched(parsers.parse_json(text))

    def _spilled(self, field: str, texts: Iterator[str]) -> SpilledItems:
        return SpilledItems(
            texts, lambda index, text: self.watched(jsonio.loads(text), f"{field}[{index}]"), self._reading.scratch
        )

    def yaml(self, *, typed: bool = True) -> Any:
        """The whole document. With `typed=False` every scalar stays text, so that `007` and `no` survive."""
        self._check_size()
        with self.open_text() as file:
            return self.watched(parsers.parse_yaml(self._whole(file), typed=typed))

    def _check_size(self, size: int | None = None) -> None:
        if (size or os.path.getsize(self.path)) > limits.MAX_DOCUMENT_BYTES:
            raise self.error(f"it is larger than {limits.MAX_DOCUMENT_BYTES // limits.GB} GB. Split it.")

    def _whole(self, file: IO[str]) -> str:
        parts: list[str] = []
        while part := file.read(limits.MB):
            parts.append(part)
            self._check_size(len(parts) * limits.MB)  # A gzipped file does not tell its size.
        return "".join(parts)

    def lines(self, newline: str | None = None) -> Iterator[tuple[int, str]]:
        """Streams (line number, text with its line end)."""
        with self.open_text(newline) as file:
            number = 0
            try:
                for number, line in enumerate(iter(lambda: file.readline(limits.MAX_LINE_CHARACTERS), ""), 1):
                    if len(line) == limits.MAX_LINE_CHARACTERS:
                        raise self.error(
                            f"the line is longer than {limits.MAX_LINE_CHARACTERS // limits.MB} MB.", number
                        )
                    self.at(number)
                    yield number, line
            except UnicodeDecodeError as error:
                if not (number and _is_cut_character(error)):
                    raise
                self.cut_off(number + 1)

    def json_lines(self) -> Iterator[tuple[int, Any]]:
        """Streams (line number, value). Blank lines are passed over, and a cut-off last line is `cut_off`."""
        has_values = False
        lines = ((number, line) for number, line in self.lines() if not line.isspace())
        for number, line in lines:
            try:
                value = parsers.parse_json(line.lstrip("\ufeff").rstrip("\n"))  # Joined files keep their BOMs.
            except parsers.ParseError as error:
                if error.args[0] == parsers.TOO_DEEP:
                    raise self.error(str(error), number) from error
                is_partial, is_last = error.args[0] == parsers.CUT_OFF, next(lines, None) is None
                if is_partial and not is_last:
                    raise self.error("this is not a whole JSON value. Put one on each line.", number) from error
                if not (is_last and has_values and (is_partial or not line.endswith("\n"))):
                    raise self.error(str(error), number) from error
                self.cut_off(number)
                return
            has_values = True
            yield number, self.watched(value)

    def json_items(self) -> Iterator[tuple[int, Any]]:
        """Streams (line number, item) from a document that is one array."""
        with self.open_text() as file:
            for number, item in parsers.JsonStream(file).items():
                self.at(number)
                yield number, self.watched(item)


def _is_cut_character(error: UnicodeDecodeError) -> bool:
    return error.reason in ("unexpected end of data", "truncated data", "incomplete multibyte sequence")


def _telling_block(file: IO[bytes]) -> bytes:
    """The first block, and the first that is more than ASCII if that comes later."""
    first = file.read(HEAD_BYTES)
    later = filterfalse(bytes.isascii, iter(lambda: file.read(HEAD_BYTES), b"")) if first.isascii() else iter(())
    return first + next(later, b"")
