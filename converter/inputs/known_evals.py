"""The file that `--known-evals` names."""

import csv
import re
from contextlib import suppress
from itertools import islice

from converter.inputs.input_error import InputError
from converter.inputs.source import NOT_UTF8, ReadState, Source
from evalpress.files import StrPath
from evalpress.terminal import warn

_LIST_KEYS = ("knownevalids", "ids", "evals")
_ID_KEYS = ("id", "evalid", "instanceid", "taskid", "testid", "caseid", "sampleid", "questionid", "docid", "name")
_MAX_TITLE_ROWS = 10
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def read_known_evals(path: StrPath, encoding: str | None = None) -> list[str]:
    """From text with one id on each line, a table with a column of them, or a list of ids or of objects with one."""
    reading = ReadState(encoding=encoding)
    source = Source(path, reading=reading)
    if _CONTROL.search(source.head):
        raise source.error("this is not text. List the ids, one on each line.")
    items = _items(source)
    if reading.cut_off:
        raise source.error("the file is cut off. Get the whole file again.", reading.cut_off[source.label])
    if not items:
        raise source.error("it names no evals. List their ids, one on each line.")
    if reading.not_utf8:
        warn(f"{source.label} {NOT_UTF8}")
    return list(dict.fromkeys(_eval_id(source, item, position) for position, item in enumerate(items, 1)))


def _items(source: Source) -> list[object]:
    if source.suffix in (".yaml", ".yml"):
        return _list_in(source, source.yaml(typed=False))
    if source.suffix in (".csv", ".tsv"):
        return _rows(source)
    if source.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*[\[{]\s*["{]', source.head):
        return _json_items(source)
    if source.peek:
        with suppress(InputError):  # An id may start with a bracket.
            return _json_items(source)
    lines = (line.strip().strip("\ufeff\x1a") for _, line in source.lines() if not line.startswith("# "))
    return [line for line in lines if line]


def _json_items(source: Source) -> list[object]:
    is_named_as_lines = source.suffix in (".jsonl", ".ndjson") and not isinstance(source.peek, list)
    if is_named_as_lines or re.match(r"\s*\{.*\}\s*\n\s*\{", source.head):
        return [item for _, item in source.json_lines()]
    return _list_in(source, source.json())


def _list_in(source: Source, document: object) -> list[object]:
    if isinstance(document, dict):
        lists = {_plain(key): value for key, value in document.items() if isinstance(value, list)}
        chosen = [lists[key] for key in _LIST_KEYS if key in lists][:1] or list(lists.values())
        document = chosen[0] if len(chosen) == 1 else None
    if not isinstance(document, list):
        raise source.error('expected a list of ids, alone or under the key "ids".')
    return document


def _rows(source: Source) -> list[object]:
    """The rows below the first that names a column of ids."""
    lines = [line for _, line in source.lines(newline="") if not line.startswith("```")]
    try:
        for delimiter in ",;\t|":
            rows = (row for row in csv.reader(lines, delimiter=delimiter) if any(map(str.strip, row)))
            for header in islice(rows, _MAX_TITLE_ROWS):
                if any(_plain(name) in _ID_KEYS for name in header):
                    return [dict(zip(header, map(str.strip, row), strict=False)) for row in rows if row != header]
    except csv.Error as error:
        raise source.error(f"this is not a valid table ({error}). List the ids, one on each line.") from error
    raise source.error('no column is named "id". Put that name above the ids.')


def _plain(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


def _eval_id(source: Source, item: object, position: int) -> str:
    if isinstance(item, dict):
        fields = {_plain(key): value for key, value in item.items()}
        item = next((fields[key] for key in _ID_KEYS if key in fields), None)
    if type(item) not in (str, int) or item == "":
        raise source.error(f'item {position} is not an id. Give text, or an object with "id".')
    return str(item)
