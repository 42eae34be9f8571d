"""Any table of attempts or of totals: CSV, TSV, xlsx, Parquet, JSON, JSON Lines or YAML."""

from converter.authoring import (
    InputError,
    Run,
    Source,
    Table,
    column_names,
    delimited,
    is_parquet,
    parquet_rows,
    plural,
    some,
)
from converter.formats.table import documents, workbook
from converter.formats.table.attempts import AttemptWriter
from converter.formats.table.column_map import OPTIONS, ColumnMap, mapping_of
from converter.formats.table.doubts import check_totals, check_verdicts
from converter.formats.table.exported import export_choice, is_export, write_exported
from converter.formats.table.guess import Choice, choose_columns
from converter.formats.table.row_reader import RowReader
from converter.formats.table.runs import Runs
from converter.formats.table.survey import Survey, glance_at, survey_of
from converter.formats.table.totals import TotalsReader
from converter.formats.table.totals_layout import (
    TotalsLayout,
    could_hold_totals,
    is_totals_export,
    may_name_evals,
    totals_layout,
)

__all__ = ["OPTIONS", "PRIORITY", "SELECTING_OPTIONS", "convert", "detect", "detect_if_alone"]

PRIORITY = -100
SELECTING_OPTIONS = ("sheet", "rows")

_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_MOST_VERDICT_WORDS = 3
_LARGEST_BOARD = 8 << 20


def detect(source: Source) -> bool:
    """In a folder, only a table with cases and grades is taken: a data set or a list of settings is not."""
    if not source.is_file or not source.magic.strip():
        return False
    is_grid = _is_grid(source)
    if source.named and (is_grid or source.suffix in _OTHER_SPREADSHEETS):
        return True
    if is_grid and source.suffix not in delimited.SUFFIXES:
        # What a damaged workbook or Parquet file held cannot be told, so its error is not kept back.
        tables = _tables(source, ColumnMap())
        return any(_holds_results(table) for table in tables if next(table.rows(), None))
    try:
        if not is_grid and _is_document(source):
            return (source.named and documents.holds_rows(source)) or _holds_results(documents.start_of(source))
        is_text = source.named and "\0" not in source.head and not source.head.lstrip().startswith("<")
        return (is_grid or is_text) and any(map(_holds_results, _tables(source, ColumnMap())))
    except InputError:
        return source.named and source.suffix in documents.YAML_SUFFIXES


def detect_if_alone(source: Source) -> bool:
    """A leaderboard, or answers without grades. Beside other results, they would be their summary or their input."""
    if not source.is_file or not (_is_grid(source) or _is_document(source)):
        return False
    is_large = source.path.stat().st_size > _LARGEST_BOARD
    tables = [documents.start_of(source)] if is_large and not _is_grid(source) else _tables(source, ColumnMap())
    return any(_holds_answers(table) or (not is_large and _holds_totals(table)) for table in tables)


def _holds_answers(table: Table) -> bool:
    """A bare `answer` is likelier a data set's."""
    survey = glance_at(table)
    choice = choose_columns(table, survey, ColumnMap())
    has_answers = any("output" in column_names.fields_of(name) for name in choice.fields.get("output", ()))
    return choice.names_cases and has_answers and (survey.rows > 1 or table.is_text)


def _holds_totals(table: Table) -> bool:
    """A lone object with a model and a number is likelier a file of settings."""
    survey = survey_of(table, ())
    return (survey.rows > 1 or table.is_text) and could_hold_totals(
        table, survey, totals_layout(table, survey, ColumnMap())
    )


def _is_grid(source: Source) -> bool:
    return source.suffix in delimited.SUFFIXES or workbook.is_workbook(source) or is_parquet(source)


def _is_document(source: Source) -> bool:
    if source.suffix in delimited.SUFFIXES:
        return False
    suffixes = (".json", *documents.YAML_SUFFIXES, *documents.LINES_SUFFIXES)
    return source.suffix in suffixes or source.head.lstrip().startswith(("{", "["))


def _holds_results(table: Table) -> bool:
    survey = glance_at(table)
    if is_totals_export(survey):
        return True
    choice = choose_columns(table, survey, ColumnMap())
    is_lone_object = survey.rows == 1 and table.position == "row" and not table.notes and not table.sheet
    is_doubtful = is_lone_object or _holds_counts(survey) or _holds_only_states(survey, choice)
    is_doubtful = is_doubtful or _holds_answer_key(survey, choice) or _ranks_models(table, choice)
    return (
        choice.names_cases and bool(choice.is_graded or choice.call_status) and (table.source.named or not is_doubtful)
    )


def _ranks_models(table: Table, choice: Choice) -> bool:
    """The first column of a leaderboard, its rank, could pass for ids."""
    if not choice.is_graded or all(column_names.fields_of(name) for name in choice.fields.get("id", ())):
        return False
    return _holds_totals(table)


def _holds_counts(survey: Survey) -> bool:
    """Whether `passed` says how many did, as in a summary of runs."""
    columns = {column_names.key(name): column for name, column in survey.columns.items()}
    passed = columns.get("passed")
    return bool(passed and passed.is_numeric and not passed.holds_verdicts)


def _holds_only_states(survey: Survey, choice: Choice) -> bool:
    """Spans, jobs and requests have a name and a status too, but none of them passes."""
    name = choice.call_status or choice.fields.get("verdict", [""])[0]
    is_status = "status" in column_names.fields_of(name.rpartition(".")[2]) and "output" not in choice.fields
    return is_status and not any(word.startswith(("pass", "✓", "✔", "✅")) for word in survey.columns[name].examples)


def _holds_answer_key(survey: Survey, choice: Choice) -> bool:
    """In a data set, `correct` is the right answer. Verdicts in words that we do not know are few, and recur."""
    column = survey.columns.get(choice.fields.get("verdict", [""])[0])
    if not column or column.is_mostly(column.verdicts) or choice.scores or choice.score_lists:
        return False
    if not choice.fields.keys().isdisjoint(("output", "messages", "model")):
        return False  # Something answered, so it is a result, if a damaged one.
    words = len(column.examples)
    return words > _MOST_VERDICT_WORDS or not words or ("input" in choice.fields and words * 2 > column.filled)


def _tables(source: Source, mapping: ColumnMap) -> list[Table]:
    if source.suffix in _OTHER_SPREADSHEETS:
        raise source.error(f"{source.suffix} files are not read. Save it as .xlsx or CSV.")
    if is_parquet(source):
        return [Table(source, lambda _: parquet_rows(source), "row")]
    if workbook.is_workbook(source):
        return workbook.sheet_tables(source, mapping.paths, mapping.sheet)
    if _is_document(source):
        return [documents.document_table(source, mapping.paths, mapping.rows)]
    return [delimited.delimited_table(source, mapping.paths)]


def convert(source: Source, run: Run) -> None:
    mapping = mapping_of(source, run)
    readings: list[RowReader | TotalsReader] = []
    refusals = []
    for table in _tables(source, mapping):
        survey = survey_of(table, mapping.paths)
        try:
            if layout := _as_totals(table, survey, mapping, run):
                readings.append(TotalsReader(table, survey, layout, mapping, run))
                continue
            choices = _choice(table, survey, mapping).each_reading()
            readings += (RowReader(table, survey, choice, mapping, run) for choice in choices)
        except InputError as error:
            refusals.append((survey.rows, table.sheet or "", error))
    if not mapping.table and any(isinstance(reading, RowReader) for reading in readings):
        # Beside sheets of attempts, a sheet of totals is their summary.
        summaries = [reading for reading in readings if isinstance(reading, TotalsReader)]
        readings = [reading for reading in readings if reading not in summaries]
        refusals += [
            (each.survey.rows, each.table.sheet or "", each.table.error("it holds totals.")) for each in summaries
        ]
    if not readings:
        raise max(refusals, key=lambda refusal: refusal[0])[2]
    if passed_over := [f'"{sheet}" ({plural(rows, "row")})' for rows, sheet, _ in refusals if rows]:
        run.note(f"Passed over the sheets without results: {some(passed_over)}.")
    names_sheets = mapping.sheet or len({reading.table.sheet for reading in readings}) > 1
    for reading in readings:
        sheet = reading.table.sheet if names_sheets else None
        if isinstance(reading, TotalsReader):
            reading.convert(sheet)
        else:
            _convert_table(reading, sheet)
        reading.table.tell(run)


def _as_totals(table: Table, survey: Survey, mapping: ColumnMap, run: Run) -> TotalsLayout | None:
    is_of_attempts = (
        not mapping.columns.keys() <= set(column_names.RUN_FIELDS) or mapping.verdicts or run.options.regrades
    )
    if not survey.rows or mapping.table == "attempts" or (is_of_attempts and not mapping.table):
        return None
    layout = totals_layout(table, survey, mapping)
    if mapping.table and not layout.values:
        raise table.error(f"no column holds totals. Its columns are {some(list(survey.columns), 30)}.")
    if mapping.table or layout.is_export:
        return layout
    if not could_hold_totals(table, survey, layout):
        return None
    if may_name_evals(survey, layout):
        cause = f'each "{layout.roles["benchmark"]}" is read as one eval, though it could be a whole benchmark.'
        run.warn(f"{cause} Settle it with --table totals or --table attempts.")
        return None
    return layout


def _choice(table: Table, survey: Survey, mapping: ColumnMap) -> Choice:
    if not survey.rows:
        raise table.error("it has no rows of results. Check that the run wrote them.")
    if is_export(survey) and not mapping.paths:
        return export_choice(survey)
    choice = choose_columns(table, survey, mapping)
    columns = f"Its columns are {some(list(survey.columns), 30)}."
    if not choice.names_cases:
        advice = "Name one with --map id=COLUMN. For a leaderboard, give --table totals."
        raise table.error(f"no column looks like an id or a question. {advice} {columns}")
    if not (choice.is_graded or choice.call_status) and choice.fields.keys().isdisjoint(("output", "messages")):
        advice = "Name one with --map verdict=COLUMN, score=COLUMN or output=COLUMN."
        raise table.error(f"no column looks like a verdict, a score or an answer. {advice} {columns}")
    return choice


def _convert_table(reading: RowReader, sheet: str | None) -> None:
    if "locator" in reading.choice.fields:
        for at in reading:
            write_exported(at)
    else:
        runs, writer = Runs(reading, sheet), AttemptWriter(reading)
        _tell_guess(reading)  # First, since a wrong guess is the likeliest cause of an error.
        check_verdicts(reading)
        check_totals(reading, writer.kinds)
        for _ in reading:
            writer.write(runs.snapshot())


def _tell_guess(reading: RowReader) -> None:
    run, choice, survey = reading.run, reading.choice, reading.survey
    rest = [name for name, column in survey.columns.items() if column.filled and not column.objects]
    rest = [name for name in rest if not any(f"{name}.".startswith(f"{used}.") for used in choice.used)]
    if choice.side_by_side:
        run.note(f"Each of the columns {some(choice.side_by_side, 10)} holds the verdicts of a run of its own.")
    run.note(f"Read {choice}.{f' Other columns: {some(rest, 10)}.' if rest else ''} --map changes that.")
    if not (choice.is_graded or choice.call_status):
        run.warn("no column looks like a verdict or a score, so nothing is graded. Give --map verdict=COLUMN.")
    elif choice.is_graded and "verdict" not in choice.fields and not run.options.regrades:
        run.note("With no verdict column, a score of only 0 and 1 decides. Any other needs --pass-threshold.")
    if "verdict" in choice.fields:
        _warn_of_doubtful_verdicts(reading)


def _warn_of_doubtful_verdicts(reading: RowReader) -> None:
    name, column, named = reading.choice.fields["verdict"][0], reading.column("verdict"), reading.mapping.verdicts
    if named and named.keys().isdisjoint(("", *column.examples)):
        reading.run.warn(f"--passed and --failed name none of its verdicts, which are {some(list(column.examples))}.")
    may_be_exit_status = "status" in column_names.fields_of(name) and column.is_numeric
    if not named and (may_be_exit_status or column_names.may_be_inverted(name)):
        for yes, no in ("1", "0"), ("true", "false"), ("yes", "no"):
            if column.examples.keys() & {yes, no}:
                advice = f"If it is the other way round, give --passed {no} --failed {yes}."
                reading.run.warn(f'in the column "{name}", {yes} is read as passed and {no} as failed. {advice}')
