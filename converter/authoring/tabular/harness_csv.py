"""A harness's own CSV file, also after a spreadsheet has saved it again. It is parsed as any table is."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from converter.authoring.run import Run
from converter.authoring.tabular import cells, column_names, delimited
from converter.inputs.source import Source


def csv_header(source: Source, known: Collection[str] = ()) -> list[str]:
    """For detection. Empty unless its name says that it is CSV or a relative."""
    if source.suffix not in delimited.SUFFIXES:
        return []
    return [respelled(name, known) for name in delimited.header_of(source, known)]


def csv_rows(
    source: Source, known: Collection[str] = (), run: Run | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """Streams (line number, cells by column). The `run` is told what was passed over."""
    table = delimited.delimited_table(source, known)
    names: dict[str, str] = {}
    for line, row in table.rows():
        names = names or {name: respelled(name, known) for name in table.columns}
        yield line, {spelling: row.get(name, "") for name, spelling in names.items()}
    if run:
        table.tell(run)


def respelled(name: str, known: Collection[str]) -> str:
    """As in `known`, whatever its case and spaces. A known name that ends in a dot is a prefix."""
    for each in known:
        if each.endswith(".") and name.casefold().startswith(each):
            return each + name[len(each) :]
        if column_names.key(name) == column_names.key(each) and not each.endswith("."):
            return each
    return name


def decimal_mark(source: Source) -> str | None:
    """The one that its columns of numbers show, else the usual one for its separator, if there is one."""
    if source.suffix not in delimited.SUFFIXES:
        return "."
    table = delimited.delimited_table(source, ())
    shown: dict[str, set[str]] = defaultdict(set)
    texts = set()
    for _, row in table.rows():
        for name, cell in row.items():
            if not (found := cells.readings(cell)) and not cells.is_missing(cell):
                texts.add(name)
            elif len(found) == 1:
                shown[name].update(found)
    marks = {mark for name, each in shown.items() if name not in texts for mark in each}
    return marks.pop() if len(marks) == 1 else table.usual_mark
