"""Finding converters: ours in `formats/`, installed packages' entry points, and users' scripts."""

import difflib
import hashlib
import importlib
import importlib.util
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import click

from converter import formats
from converter.inputs.source import Source
from evalpress.errors import EvalpressError
from evalpress.terminal import warn
from evalpress.version import __version__

if TYPE_CHECKING:
    from converter.authoring.run import Run

ENTRY_POINT_GROUP = "evalpress.converters"
REVISION = 4
"""Raise it when a built-in format reads the same input differently, so that stored runs are read again."""


class UnknownFormatError(EvalpressError):
    """A name that no converter has."""


@dataclass(frozen=True)
class Format:
    """A converter's module, as docs/converter-api.md describes it."""

    name: str
    summary: str
    origin: str
    version: str
    convert: Callable[[Source, "Run"], None]
    detect: Callable[[Source], bool]
    companions: Callable[[Source], Iterable[Source]]
    priority: int
    options: Sequence[click.Option]
    selecting_options: Sequence[str]
    first_companion_leads: bool = False
    refines: str | None = None
    detect_if_alone: Callable[[Source], bool] | None = None

    @property
    def is_built_in(self) -> bool:
        return self.origin == "evalpress"

    @property
    def can_detect(self) -> bool:
        return self.detect is not _never


def _never(source: Source) -> bool:
    return False


def _describe(module: object, name: str, origin: str, version: str) -> Format:
    convert = getattr(module, "convert", None)
    if not callable(convert):
        raise EvalpressError(f"The converter {name} has no function convert(source, run). Add one.")
    if inspect.isgeneratorfunction(convert) or inspect.iscoroutinefunction(convert):
        raise EvalpressError(f"convert() of {name} must be a plain function that calls snapshot.write_attempt().")
    return Format(
        name=name,
        summary=(module.__doc__ or "").strip().partition("\n")[0],
        origin=origin,
        version=version,
        convert=convert,
        detect=getattr(module, "detect", _never),
        companions=getattr(module, "companions", lambda source: ()),
        priority=getattr(module, "PRIORITY", 0),
        options=tuple(getattr(module, "OPTIONS", ())),
        selecting_options=tuple(getattr(module, "SELECTING_OPTIONS", ())),
        first_companion_leads=getattr(module, "FIRST_COMPANION_LEADS", False),
        refines=getattr(module, "REFINES", None),
        detect_if_alone=getattr(module, "detect_if_alone", None),
    )


@cache
def installed_formats() -> tuple[Format, ...]:
    """In the order in which they are asked. An installed converter comes before ours, and replaces one of its name."""
    loaders: dict[str, tuple[Callable[[], object], str, str]] = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        loaders[entry.name] = (entry.load, *((entry.dist.name, entry.dist.version) if entry.dist else ("", "")))
    for module in pkgutil.iter_modules(formats.__path__):
        if not module.name.startswith("_"):
            load = partial(importlib.import_module, f"{formats.__name__}.{module.name}")
            loaders.setdefault(module.name.replace("_", "-"), (load, "evalpress", f"{__version__}+{REVISION}"))
    found = []
    for name, (loader, origin, version) in loaders.items():
        try:
            found.append(_describe(loader(), name, origin, version))
        except Exception as error:  # One broken package must not stop every other format.
            warn(f"The converter {name} of {origin} could not be loaded: {type(error).__name__}: {error}")
    return tuple(sorted(found, key=lambda format: -format.priority))


def is_script(name: str) -> bool:
    return name.endswith(".py")


def find_format(name: str) -> Format:
    """By name, or from the path of a script."""
    if is_script(name):
        if not Path(name).is_file():
            raise UnknownFormatError(f"There is no script {name}.")
        return _load_script(Path(name).resolve(), hashlib.sha256(Path(name).read_bytes()).hexdigest()[:12])
    known = {format.name: format for format in installed_formats()}
    wanted = name.lower().replace("_", "-")
    if wanted not in known:
        near = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(wanted, known, n=1))
        raise UnknownFormatError(f'"{name}" is not a format.{near} `evalpress formats` lists them.')
    return known[wanted]


@cache
def _load_script(path: Path, digest: str) -> Format:
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(f"evalpress_script_{digest}", None))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Dataclasses and pickle look their module up.
    sys.path.append(str(path.parent))
    try:
        # Not through the import system, whose cached bytecode misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise EvalpressError(f"The script could not be loaded: {describe_crash(error, str(path))}") from error
    return _describe(module, path.stem.replace("_", "-"), path.name, digest)


def describe_crash(error: BaseException, file: str) -> str:
    """The exception, and the line of the converter's `file` that led to it."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" ({Path(file).name}, line {lines[-1]})" if lines else "")
