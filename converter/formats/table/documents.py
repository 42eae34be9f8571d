"""Rows in JSON, JSON Lines and YAML, which may lie within an object that describes their run."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from functools import cache
from itertools import chain, islice
from typing import Any

from converter.authoring import Row, Rows, Source, Table, cells, column_names, plural, some
from converter.formats.table.row_paths import flattened, follow

Items = Iterable[tuple[int, Any]]
YAML_SUFFIXES = (".yaml", ".yml")
LINES_SUFFIXES = (".jsonl", ".ndjson")

_ROW_LISTS = ("results", "rows", "records", "samples", "cases", "testcases", "tests", "evals", "items", "data", "runs")
_RUN_DETAILS = ("", "config", "metadata", "meta", "run", "info")
_SUMMARIES = ("", "summary", "totals", "metrics", "stats", "overall")
_SEARCH_DEPTH = 4
_SECTIONS_TRIED = 20
_EVERY_KEY = "*"
_PLAIN_VERDICTS = ("pass", "passed", "fail", "failed")


def document_table(source: Source, mapped: Collection[str], rows_path: str | None) -> Table:
    """JSON Lines and JSON arrays are streamed."""
    if source.suffix in YAML_SUFFIXES:
        return _whole(source, cache(lambda: _with_nulls(source.yaml(typed=False))), mapped, rows_path)
    if source.head.lstrip().startswith("["):
        return Table(source, lambda table: _rows(table, source.json_items(), mapped, rows_path))
    if _is_json_lines(source):
        return Table(source, lambda table: _rows(table, source.json_lines(), mapped, rows_path))
    return _whole(source, cache(source.json), mapped, rows_path)


def start_of(source: Source) -> Table:
    """The first rows, for detection."""
    if source.suffix in YAML_SUFFIXES:
        return document_table(source, (), None)
    if _is_json_lines(source):
        return Table(source, lambda table: _rows(table, islice(source.json_lines(), 100), (), None))
    return _whole(source, lambda: source.peek, (), None)


def holds_rows(source: Source) -> bool:
    """Whether there are several objects in a row, whatever their keys."""
    if source.suffix in LINES_SUFFIXES or (source.suffix not in YAML_SUFFIXES and _is_json_lines(source)):
        return source.peek is not None
    document = source.yaml(typed=False) if source.suffix in YAML_SUFFIXES else source.peek
    values = flattened(document).values() if isinstance(document, dict) else [document]
    return any(isinstance(value, list) and value and isinstance(value[0], dict) for value in values)


def _is_json_lines(source: Source) -> bool:
    if not source.head.lstrip().startswith("{"):
        return False
    first, newline, rest = source.head.lstrip().partition("\n")
    if source.suffix in LINES_SUFFIXES:
        return first.strip() != "{"
    if newline and rest.strip():
        return first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    with closing(source.open()) as file:  # The first line may be longer than the head.
        return file.readline(1 << 24).rstrip().endswith(b"}") and file.read(100).lstrip().startswith(b"{")


def _with_nulls(value: Any) -> Any:
    """YAML is read as text, so that 007 and `no` survive."""
    if isinstance(value, dict):
        return {name: _with_nulls(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls(item) for item in value]
    return None if value in ("~", "null", ".nan") else value


def _whole(source: Source, load: Callable[[], Any], mapped: Collection[str], rows_path: str | None) -> Table:
    def read(table: Table) -> Rows:
        document = load()
        items = document if isinstance(document, list) else (not rows_path and _as_list(document)) or [document]
        return enumerate((row for _, row in _rows(table, enumerate(items, 1), mapped, rows_path)), 1)

    return Table(source, read, "row")


def _as_list(value: Any) -> list[Any] | None:
    """A list of rows, from an object of rows by id, of lists by benchmark, or of columns as pandas writes them."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else None
    kinds = set(map(type, value.values()))
    if kinds == {list} and {"columns", "data"} <= value.keys():
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    if len(value) > 1 and all(map(_is_results, value.values())) and not any(map(_names_no_benchmark, value)):
        return [{"benchmark": name, **row} for name, rows in value.items() for row in rows]
    if kinds in ({list}, {dict}) and column_names.look_like_results(value) and len(set(map(len, value.values()))) == 1:
        columns = [
            column if kinds == {list} else map(column.get, next(iter(value.values()))) for column in value.values()
        ]
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    if kinds == {dict} and all(column_names.look_like_results(["id", *row]) for row in islice(value.values(), 1)):
        is_keyed = not any(column_names.key(name) in (*_ROW_LISTS, *_RUN_DETAILS, "summary") for name in value)
        return [{"id": name, **row} for name, row in value.items()] if is_keyed else None
    return None


def _is_results(value: Any) -> bool:
    is_rows = isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
    return is_rows and _is_result(value[0])


def _is_result(row: Row, outer: Iterable[str] = ()) -> bool:
    """By its names and those of the object around it, or by a value such as PASS under any name."""
    has_verdict = any(isinstance(cell, str) and cells.word_of(cell) in _PLAIN_VERDICTS for cell in row.values())
    return column_names.look_like_results([*row, *outer, *["verdict"] * has_verdict])


def _results_within(value: Any, depth: int = _SEARCH_DEPTH) -> int:
    if _is_results(value):
        return len(value)
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return sum(_results_within(part, depth - 1) for part in parts) if depth else 0


def _names_no_benchmark(name: str) -> bool:
    return bool(
        column_names.key(name) in _ROW_LISTS or column_names.fields_of(name) or cells.verdict_of(name.removesuffix("s"))
    )


def _rows(table: Table, items: Items, mapped: Collection[str], rows_path: str | None) -> Rows:
    items = iter(items)
    start = list(islice(items, 2))
    if start and isinstance(start[0][1], dict) and any(value == [] for value in start[0][1].values()):
        start += islice(items, _SECTIONS_TRIED)  # The first section may be empty.
    steps = rows_path.split(".") if rows_path else _path_in_any([item for _, item in start], _SEARCH_DEPTH)
    if steps and not rows_path:
        table.notes[f'The rows are those under "{".".join(steps)}" (--rows).'] = None
    walk = _Walk(table, mapped)
    for number, (position, item) in enumerate(chain(start, items)):
        if not isinstance(item, dict):
            raise table.error("this is not an object with named values, as each row must be.", position)
        if steps:
            _keep_figures(table, item, is_one_of_many=number > 0)
        for row in walk.rows(position, item, steps, is_section=len(start) > 1):
            yield position, row
    if walk.left_out:
        places = some([f'"{name}"' for name in walk.left_out])
        cause = f"it leaves out {plural(walk.left_out.total(), 'row')} under {places}."
        table.warnings["rows"] = f"{cause} Convert them with --rows."


def _keep_figures(table: Table, wrapper: Row, *, is_one_of_many: bool) -> None:
    """Only the figures of an object that holds every row can be checked against the rows."""
    table.stated.clear()
    for path, value in () if is_one_of_many else flattened(wrapper).items():
        parent, _, label = path.rpartition(".")
        if column_names.key(parent) in _SUMMARIES:
            table.state(label, value)


def _path_in_any(sections: list[Any], depth: int) -> list[str]:
    for section in sections[:_SECTIONS_TRIED]:
        if not isinstance(section, dict):
            break
        if (path := _path_to_rows(section, depth)) or [] not in section.values() or _is_case(section):
            return path
    return []


def _fields_of(item: Row) -> set[str]:
    return {field for name in item for field in column_names.fields_of(name)}


def _is_case(item: Row) -> bool:
    fields = _fields_of(item)
    return "output" in fields or ("input" in fields and column_names.look_like_results(item))


def _path_to_rows(item: Row, depth: int) -> list[str]:
    """Empty if the item is a row itself."""
    is_graded = column_names.look_like_results(item)
    by_likelihood = sorted(item, key=lambda name: column_names.key(name) not in _ROW_LISTS)
    for name in by_likelihood if depth and not _is_case(item) else ():
        is_usual, value = column_names.key(name) in _ROW_LISTS, item[name]
        if column_names.fields_of(name) or column_names.key(name) in column_names.SCORE_GROUPS:
            continue
        if is_graded and not is_usual and not _is_scored_section(item, value):
            continue
        rows = _as_list(value)
        first = rows[0] if rows else value
        if isinstance(first, dict):
            deeper = _path_in_any(rows or [value], depth - 1)
            if deeper or (rows and (_is_result(first, item) or (is_usual and not is_graded))):
                sections = _sections(item, deeper)
                return [_EVERY_KEY if name in sections and len(sections) > 1 else name, *deeper]
        elif rows == [] and is_usual and not is_graded:
            return [name]
    return []


def _is_scored_section(item: Row, value: Any) -> bool:
    """A section has a name and a score as a case does, but no verdict, and what it lists are questions."""
    return _is_results(value) and "input" in _fields_of(value[0]) and _fields_of(item).isdisjoint(("verdict", "status"))


def _sections(item: Row, steps: list[str]) -> list[str]:
    """The keys that could each name a benchmark, and under which the steps lead to results."""

    def leads_on(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else value
        if not steps:
            return _is_results(_as_list(value))
        return isinstance(first, dict) and (
            bool(_sections(first, steps[1:])) if steps[0] == _EVERY_KEY else follow(first, steps[0]) is not None
        )

    return [name for name, value in item.items() if not _names_no_benchmark(name) and leads_on(value)]


class _Walk:
    """Goes down a path to the rows, and counts those that lie off it."""

    def __init__(self, table: Table, mapped: Collection[str]) -> None:
        self._table, self._mapped = table, mapped
        self.left_out: Counter[str] = Counter()

    def rows(self, position: int, item: Row, steps: list[str], *, is_section: bool) -> Iterator[Row]:
        if not steps:
            yield item
            return
        step, *rest = steps
        if step == _EVERY_KEY:
            branches = {name: item[name] for name in _sections(item, rest)}
        else:
            branches = {step: follow(item, step)}
        others = {name: other for name, other in item.items() if all(other is not it for it in branches.values())}
        self.left_out += Counter({name: _results_within(other) for name, other in others.items()})
        shared = _shared_values(others, self._mapped)
        if is_section and "input" not in _fields_of(others) and (title := others.get("name") or others.get("title")):
            shared.setdefault("section", title)
        for name, value in branches.items():
            benchmark = {"benchmark": name} if step == _EVERY_KEY else {}
            listed = self._listed(position, name, value, rest)
            for inner in listed:
                for row in self.rows(position, inner, rest, is_section=len(listed) > 1):
                    yield {**shared, **benchmark, **row}

    def _listed(self, position: int, name: str, value: Any, rest: list[str]) -> list[Row]:
        if isinstance(value, dict) and rest and (rest[0] == _EVERY_KEY or follow(value, rest[0]) is not None):
            return [value]
        rows = _as_list(value)
        if rows is None and isinstance(value, dict):
            rows = [{"id": key, **row} if isinstance(row, dict) else row for key, row in value.items()]
        if rows is None or not all(isinstance(row, dict) for row in rows):
            cause = f'"{name}" is not a list of rows here. Give the path to them with --rows.'
            raise self._table.error(cause, position)
        return rows


def _shared_values(outer: Row, mapped: Collection[str]) -> Row:
    """What an object says of all its rows. Its id and its score are the run's, unless it holds a question."""
    is_case = any("input" in column_names.fields_of(name) and column_names.key(name) != "task" for name in outer)
    wanted = {*column_names.RUN_FIELDS, *(("id", "input", "target") if is_case else ())}
    shared: Row = {}
    for path, value in flattened(outer).items():
        parent, _, name = path.rpartition(".")
        if (
            column_names.key(parent) in _RUN_DETAILS
            and column_names.fields_of(name) & wanted
            and not isinstance(value, dict | list)
        ):
            shared.setdefault(name if is_case or "id" not in column_names.fields_of(name) else "benchmark", value)
        elif (
            not parent and isinstance(value, str | int) and re.fullmatch(column_names.SECTION, column_names.snake(name))
        ):
            shared[name] = value
    return shared | {path: value for path in mapped if (value := follow(outer, path)) is not None}
