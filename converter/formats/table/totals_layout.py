"""Whether a table holds totals, as a leaderboard does, and what each of its columns then means."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from converter.authoring import TOTAL_COLUMNS, Table, cells, column_names, is_count, is_usually_rate, usual_direction
from converter.formats.table.column_map import ColumnMap
from converter.formats.table.exported import LABEL_PREFIX
from converter.formats.table.survey import Survey, SurveyedColumn

RUN_ROLES = ("experiment", "agent", "model", "series", "step", "shots", "started_at")
_SUBJECTS = ("model", "experiment", "agent", "series")
_SPREAD = r"std_?err(?:or)?|standard_error|sem?"
_ROLES = {
    "series": "series",
    "step": rf"steps?|{column_names.CHECKPOINT}",
    "shots": column_names.SHOTS,
    "measure": r"measure|metric(?:_name)?",
    "stderr": _SPREAD,
    "n": r"n|(?:n_|num_)?(?:samples|examples|questions|evals)|sample_size",
    "source": "source",
    "status": r"(?:\w+_)?(?:status|state)",
    "error": r"error(?:_message|_msg)?|exception",
}
_OF_AN_ATTEMPT = ("id", "input", "output", "target", "answer", "messages", "attempt")
_DESCRIBES_THE_MODEL = re.compile(
    r"|rank.*|unnamed.*|index|position|year|version|seed|temperature|(?:.*_)?(?:params|parameters|size|votes)(?:_.*)?"
    r"|context(?:_length|_window)?"
)
_SETTING = re.compile(
    r"(?:model_)?(?:revision|sha)|\w+_format|dtype|quant\w*|temperature|top_[pk]|(?:\w+_)?effort|thinking\w*|method"
    r"|strategy|setting|scaffold|backend|decoding|(?:\w+_)?template|prompt_(?:style|type)|prompting"
)
_UNNAMED = re.compile(r"column_1|unnamed_0|index")
_SUMMARY = re.compile(r"average|avg|mean|overall")
_NAMED_MEASURE = re.compile(r"(.+?)\s*(?:[/:]\s*([^/:]+)|\((.+)\))")
_USUAL_MEASURE = re.compile(r"(.+?)[ _.-]+(acc(?:_norm|uracy)?|em|exact[_ ]match|f1|ppl|perplexity|pass@\d+)", re.I)
_PLUS_OR_MINUS = re.compile(r"±|\+/?-")


class ValueColumn(NamedTuple):
    """What its heading says of its values. The row says the rest."""

    name: str
    benchmark: str | None = None
    measure: str | None = None
    model: str | None = None
    direction: str | None = None
    stderr: str | None = None
    """The column of its standard errors."""


@dataclass
class TotalsLayout:
    roles: dict[str, str]
    """Columns by what they say of their row."""
    values: list[ValueColumn] = field(default_factory=list)
    is_export: bool = False
    settings: list[str] = field(default_factory=list)
    """Columns that tell one model's rows apart, such as its revision."""


def is_totals_export(survey: Survey) -> bool:
    columns = {name for name in survey.columns if not name.startswith(LABEL_PREFIX)}
    return {"experiment", "measure", "value", "source"} <= columns <= {*TOTAL_COLUMNS, "started_at"}


def parts_of(cell: Any) -> list[Any]:
    """A value, and what follows its ±."""
    return _PLUS_OR_MINUS.split(cell, maxsplit=1) if isinstance(cell, str) else [cell]


def totals_layout(table: Table, survey: Survey, mapping: ColumnMap) -> TotalsLayout:
    """How the table reads if it does hold totals."""
    roles = _roles(survey, mapping)
    if is_totals_export(survey):
        roles = {role: name for role, name in roles.items() if not name.startswith(LABEL_PREFIX)}
        return TotalsLayout(roles, [ValueColumn("value", stderr=roles.get("stderr"))], is_export=True)
    rest = [name for name, column in survey.columns.items() if name not in roles.values() and not column.objects]
    settings = [name for name in rest if _SETTING.fullmatch(column_names.snake(name))]
    free = [name for name in rest if _holds_figures(survey.columns[name])]
    spreads = {
        column_names.key(found[1]): name
        for name in free
        if (found := re.fullmatch(rf"(.+?)_(?:{_SPREAD})(?:_pct)?", column_names.snake(name)))
    }
    names = [name for name in free if name not in (*spreads.values(), *settings)]
    names = [name for name in names if not _DESCRIBES_THE_MODEL.fullmatch(column_names.snake(name))]
    names = [name for name in names if not _SUMMARY.fullmatch(column_names.snake(_bare(name)))] or names
    if chosen := {column_names.key(name) for name in (mapping.scores or {}).values()}:
        names = [name for name in free if column_names.key(name) in chosen]
    if "stderr" in roles and names:  # Of several values, it is that of the one before it.
        order = list(survey.columns)
        before = [name for name in names if order.index(name) < order.index(roles["stderr"])]
        spreads.setdefault(column_names.key(_bare((before or names[:1])[-1])), roles["stderr"])
    values = [_value_column(name, roles, spreads.get(column_names.key(_bare(name)))) for name in names]
    if any(each.measure and not each.benchmark and is_usually_rate(each.measure) for each in values):
        values = [_beside_a_rate(each, survey) for each in values]
    layout = TotalsLayout(roles, values, settings=settings)
    if values and _has_no_attempts_columns(survey, roles):
        _add_telling_column(table, survey, layout, [name for name in rest if name not in (*names, *spreads.values())])
    return layout


def _add_telling_column(table: Table, survey: Survey, layout: TotalsLayout, others: list[str]) -> None:
    """Where a few models have a second row, a column of any name may tell them apart. Questions would recur more."""
    runs = _distinct_rows(table, survey, layout)
    if runs < survey.rows < runs * 2:
        # The column that names the fewest things is likelier a setting than one that names each row.
        for name in sorted(others, key=lambda name: len(survey.columns[name].examples)):
            is_rank = re.fullmatch(r"|rank.*|unnamed.*|column_\d+|index|position", column_names.snake(name))
            if not is_rank and _distinct_rows(table, survey, layout, name) == survey.rows:
                layout.settings.append(name)
                return


def _distinct_rows(table: Table, survey: Survey, layout: TotalsLayout, *more: str) -> int:
    keys = [layout.roles[role] for role in (*RUN_ROLES, "benchmark", "measure") if role in layout.roles]
    keys += [*layout.settings, *more]
    rows = (survey.flat(row) for _, row in table.rows())
    return len({hash(tuple(cells.text_of(row.get(name)) for name in keys)) for row in rows})


def could_hold_totals(table: Table, survey: Survey, layout: TotalsLayout) -> bool:
    """Whether no column is an attempt's, and no two rows are of the same model and benchmark."""
    if not layout.values or layout.roles.keys().isdisjoint((*_SUBJECTS, "step", "benchmark")):
        return False
    return _has_no_attempts_columns(survey, layout.roles) and _distinct_rows(table, survey, layout) == survey.rows


def _has_no_attempts_columns(survey: Survey, roles: dict[str, str]) -> bool:
    for name, column in survey.columns.items():
        fields = () if name in roles.values() else column_names.fields_of(name)
        is_verdict = column.holds_verdicts and ("verdict" in fields or column_names.is_score(name))
        if is_verdict or any(each in fields for each in _OF_AN_ATTEMPT):
            return False
    return True


def may_name_evals(survey: Survey, layout: TotalsLayout) -> bool:
    """A `task` can be a benchmark or one eval of it. An eval has no standard error."""
    has_spread = any(
        value.stderr or any(len(parts_of(cell)) > 1 for cell in survey.columns[value.name].examples.values())
        for value in layout.values
    )
    return "id" in column_names.fields_of(layout.roles.get("benchmark", "")) and not has_spread


def _roles(survey: Survey, mapping: ColumnMap) -> dict[str, str]:
    by_key = {column_names.key(name): name for name in survey.columns}
    roles = {}
    for role, pattern in _ROLES.items():
        found = column_names.matching(pattern, survey.columns)
        if found and not (role in ("status", "error") and _holds_figures(survey.columns[found])):
            roles[role] = found
    for role in ("experiment", "agent", "model", "benchmark", "started_at"):
        ranks = {name: rank for name in survey.columns if (rank := column_names.rank(role, name)) is not None}
        if role == "started_at":
            ranks = {name: rank for name, rank in ranks.items() if survey.columns[name].holds_moments}
        if found := by_key.get(
            column_names.key(mapping.columns.get(role, min(ranks, key=ranks.__getitem__, default="")))
        ):
            roles[role] = found
    if roles.keys().isdisjoint((*_SUBJECTS, "benchmark")):
        texts = (name for name, column in survey.columns.items() if column.filled and not _holds_figures(column))
        first = next((name for name in texts if name not in roles.values()), None)
        if first and (
            mapping.table or (_UNNAMED.fullmatch(column_names.snake(first)) and _is_of_models(survey, roles))
        ):
            roles["model"] = first
    return roles


def _is_of_models(survey: Survey, roles: dict[str, str]) -> bool:
    """pandas gives its index no heading. Beside a bare score, it could as well name questions."""
    is_scored = any(map(column_names.is_score, survey.columns))
    return "stderr" in roles or any(map(is_usually_rate, survey.columns)) or not is_scored


def _holds_figures(column: SurveyedColumn) -> bool:
    figures = sum(bool(cells.readings(parts_of(cell)[0])) for cell in column.examples.values())
    return figures * 2 >= len(column.examples) > 0


def _bare(heading: str) -> str:
    plain = unicodedata.normalize("NFKC", heading)
    return re.sub(r"[(\[]?\s*[%↑↓⬆⬇]\ufe0f?\s*[)\]]?", "", plain).strip() or heading


def _value_column(heading: str, roles: dict[str, str], stderr: str | None) -> ValueColumn:
    name = _bare(heading)
    direction = "lower" if re.search("[↓⬇]", heading) else "higher" if re.search("[↑⬆]", heading) else None
    column = ValueColumn(heading, direction=direction, stderr=stderr)
    if column_names.key(name) in ("value", "result") or ("measure" in roles and column_names.key(name) == "score"):
        return column
    if "benchmark" in roles:
        has_subject = not roles.keys().isdisjoint((*_SUBJECTS, "step"))
        return column._replace(measure=name) if has_subject or usual_direction(name) else column._replace(model=name)
    found = _NAMED_MEASURE.fullmatch(name) or _USUAL_MEASURE.fullmatch(name)
    if found and usual_direction(measure := found[found.lastindex or 0]):
        return column._replace(benchmark=found[1], measure=measure)
    is_measure = (usual_direction(name) or is_count(name)) and "measure" not in roles
    return column._replace(measure=name) if is_measure else column._replace(benchmark=name)


def _beside_a_rate(column: ValueColumn, survey: Survey) -> ValueColumn:
    """Next to a bare `pass_rate`, a tally such as `user_asks` is another measure of the one benchmark."""
    name = column.benchmark or ""
    examples = survey.columns[column.name].examples.values()
    is_tally = all(cells.text_of(cell).isdigit() for cell in examples if not cells.is_missing(cell))
    if (
        not column.measure
        and re.fullmatch(r"[a-z]+([_ ][a-z]+)+", name)
        and (is_tally or re.match("percent|pct", name))
    ):
        return column._replace(benchmark=None, measure=name)
    return column
