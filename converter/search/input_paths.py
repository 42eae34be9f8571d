"""Where an input lies within its archive."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from converter.inputs.remote import is_remote
from converter.inputs.source import ReadState, Source


class InputPath(NamedTuple):
    relative: str
    """What a run stores: from the settings' folder or the current one, or else from the input's own folder down."""
    whole: str
    anchor: Path | None
    """The folder that `relative` starts from. None for an address."""
    inner: str = ""
    """From the folder that the user named."""
    base: Path = Path()

    @property
    def home_depth(self) -> int:
        """How many parts of `whole` say whose machine it is."""
        home = Path(os.path.expanduser("~"))
        return len(home.parts) if self.anchor and Path(self.whole).is_relative_to(home) else 1

    def prefix_of(self, ending: str) -> str:
        """What comes before the end of its path, as a pattern in the settings spells it."""
        return self.whole.removesuffix(ending).removeprefix(f"{self.base.as_posix()}/")

    def holds_too(self, relative: str) -> bool:
        """Whether something lies at another stored path."""
        anchors = () if self.anchor in (None, self.base) else Path(self.whole).parents
        return any(os.path.exists(folder / relative) for folder in (self.base, *anchors))


class InputPaths:
    def __init__(self, base: Path, reading: ReadState) -> None:
        self.base, self._reading = Path(os.path.abspath(base)), reading
        self._home = Path(os.path.expanduser("~"))
        self._named: dict[Path, bool] = {}
        """Whether each is a folder."""

    def note_named(self, sources: Iterable[Source]) -> None:
        self._named.update((source.path, source.is_dir) for source in sources)

    def of(self, source: Source) -> InputPath:
        if is_remote(source.label):
            return InputPath(source.label.partition("://")[2].lstrip("/"), source.label, None, base=self.base)
        path = self._reading.true_path(source.path)
        named = next((each for each in (path, *path.parents) if each in self._named), path)
        if path.is_relative_to(self.base) and path != self.base:
            anchor = self.base
        else:
            own = named if self._named.get(named, source.is_dir) or named != path else named.parent
            while re.fullmatch(r"\d\d", own.name):  # A date that is spread over folders.
                own = own.parent
            anchor = own.parent
        if path.is_relative_to(self._home) and self._home.is_relative_to(anchor) and path != self._home:
            anchor = self._home  # Its name is the user's.
        inner = path.relative_to(named).as_posix() if named != path else ""
        return InputPath(path.relative_to(anchor).as_posix(), path.as_posix(), anchor, inner, self.base)
