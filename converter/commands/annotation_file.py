"""A spreadsheet's or a script's rows, as annotations."""

from collections.abc import Iterator

from converter.authoring.tabular import cells
from converter.authoring.tabular.harness_csv import csv_rows
from converter.inputs.source import Source
from evalpress.changes.curation.annotations import Annotation
from evalpress.fields import Json, as_text
from evalpress.reports.exports.table_files import unguard

_FIELDS = {
    "locator": "locator", "note": "note", "notes": "note", "tag": "tags", "tags": "tags", "verdict": "verdict",
    "reviewer": "by", "by": "by", "clear": "clear",
}  # fmt: skip
_EXPORT_COLUMNS = {"experiment", "eval", "attempt"}


def annotations_in(source: Source, reviewer: str | None) -> list[Annotation]:
    found, columns = [], set[str]()
    for line, row in _rows(source):
        row = {name.strip().lower(): value for name, value in row.items()}
        columns.update(row)
        fields = {_FIELDS[name]: value for name, value in row.items() if name in _FIELDS and value not in (None, "")}
        if len(fields) < sum(name in _FIELDS and value not in (None, "") for name, value in row.items()):
            raise source.error("two of its columns mean the same, such as note and notes. Keep one.", line)
        if fields and "locator" not in fields:
            raise source.error("this row has no locator. Give it one, in a column named locator.", line)
        if fields:
            found.append(_annotation(source, line, fields, reviewer, is_from_export=row.keys() >= _EXPORT_COLUMNS))
    if not found or {_FIELDS.get(name) for name in columns}.isdisjoint({"note", "tags", "verdict", "clear"}):
        raise source.error(
            "it says nothing of any attempt. Its header must name locator, and note, tags, verdict or clear."
        )
    return found


def _rows(source: Source) -> Iterator[tuple[int, Json]]:
    if not source.is_file:
        raise source.error("there is no such file.")
    opening = source.head.lstrip()[:1]
    is_grid = opening not in ("{", "[")
    lines = csv_rows(source, _FIELDS) if is_grid else source.json_items() if opening == "[" else source.json_lines()
    for line, row in lines:
        if not isinstance(row, dict):
            raise source.error("this is not an object with a locator.", line)
        yield line, {name: unguard(cell) for name, cell in row.items()} if is_grid else row


def _annotation(source: Source, line: int, fields: Json, reviewer: str | None, *, is_from_export: bool) -> Annotation:
    def verdict(name: str) -> str | None:
        if cells.is_missing(value := fields.get(name)) or cells.word_of(value) == "ungraded":
            return None
        if word := cells.verdict_of(value):
            return word
        raise source.error(f'"{as_text(value)[:40]}" in {name} is not passed, failed, true or false.', line)

    tags = fields.get("tags", [])
    return Annotation(
        as_text(fields["locator"]),
        note=as_text(fields.get("note", "")).replace("\r\n", "\n"),
        tags=[
            tag
            for tag in map(str.strip, map(as_text, tags) if isinstance(tags, list) else as_text(tags).split(","))
            if tag
        ],
        verdict=verdict("verdict"),
        clear=verdict("clear") == "passed",
        by=as_text(fields.get("by", "")) or reviewer,
        is_from_export=is_from_export,
        place=f"{source.label}, line {line}",
    )
