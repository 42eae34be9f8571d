"""A table, whichever kind of file holds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from converter.authoring.run import Run
from converter.authoring.tabular import cells
from converter.inputs.input_error import InputError
from converter.inputs.source import Source

Row = dict[str, Any]
Rows = Iterator[tuple[int, Row]]


@dataclass
class Table:
    source: Source
    read: Callable[["Table"], Rows]
    """Streams (position, row), from the start each time."""
    position: str = "line"
    """What a position counts."""
    sheet: str | None = None
    is_text: bool = False
    """Whether it is a grid of cells, which a spreadsheet may have saved."""
    usual_mark: str | None = "."
    """The decimal mark to assume where no number shows it."""
    columns: list[str] = field(default_factory=list)
    """Of a grid, once its first row has been read."""
    notes: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)
    """The first of each kind."""
    stated: dict[str, set[str]] = field(default_factory=dict)
    """The figures that stand beside the rows, as they are written, by their labels."""

    def state(self, label: str, value: Any) -> None:
        if not isinstance(value, bool | dict | list) and cells.readings(value):
            self.stated.setdefault(label, set()).add(cells.text_of(value).strip())

    def rows(self) -> Rows:
        return self.read(self)

    def tell(self, run: Run) -> None:
        for note in self.notes:
            run.note(note)
        for warning in self.warnings.values():
            run.warn(warning)

    def place(self, position: int) -> str:
        return f"{self.position} {position}" + (f' of the sheet "{self.sheet}"' if self.sheet else "")

    def error(self, cause: str, position: int | None = None) -> InputError:
        if position is None or self.position == "line":
            return self.source.error(cause, position)
        return self.source.error(f"{self.place(position)}: {cause}")
