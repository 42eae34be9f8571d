"""Which column fills which field: the user's choices, then the usual names, checked against the values."""

import difflib
from dataclasses import dataclass, field, replace

from converter.authoring import Table, cells, column_names, some
from converter.formats.table.column_map import ColumnMap
from converter.formats.table.survey import Survey, SurveyedColumn

_TEXT_FIELDS = ("input", "output", "target", "answer", "reason", "error", "system")
_NUMBER_FIELDS = (*(name for name in column_names.FIELDS if name.endswith("tokens")), "cost", "estimated_cost")
_DOUBTFUL_VERDICTS = ("result", "testresult", "outcome", "grade", "judgement", "judgment")
# Within these, a name means what it would at the top. `tool.name` is no id, and `judge.model` was not tested.
_PLAIN_PARENTS = frozenset(
    {"usage", "metrics", "metadata", "meta", "result", "response", "output", "outputs", "input", "inputs", "eval"}
    | {"config", "stats", "timing", "data", "case", "sample", "item", "doc", "request", "run", "prompttokensdetails"}
)
_NOT_CASES = ("response", "request", "output", "config", "run")
_JUDGES = frozenset({"judge", "grader", "grade", "grading", "evaluation", "score"})
_PLAIN_VERDICTS = ("pass", "passed", "fail", "✓", "✔", "✅", "✗", "✘", "❌")
_CALL_FLAGS = ("success", "issuccess", "successful", "ok")
_CALL_ENDED = ("ok", "success", "succeeded", "successful")
_INNER_TEXTS = ("text", "content", "message", "value")


@dataclass
class Choice:
    fields: dict[str, list[str]] = field(default_factory=dict)
    """Several columns are joined."""
    scores: dict[str, str] = field(default_factory=dict)
    """Columns by the score's name, the headline first."""
    score_details: dict[str, str] = field(default_factory=dict)
    """By the score's name, the column of its reason."""
    score_lists: list[str] = field(default_factory=list)
    """Columns of lists such as `[{"name": "tone", "score": 0.5}]`."""
    side_by_side: list[str] = field(default_factory=list)
    """Columns of verdicts, one for each experiment or date. The table is read once for each."""
    side_outputs: dict[str, str] = field(default_factory=dict)
    """By its column of verdicts, the answers of each of these."""
    call_status: str | None = None
    """The only column that could grade, if it may say no more than that each call ended."""

    @property
    def used(self) -> set[str]:
        filling = (name for each in self.fields.values() for name in each)
        scoring = (*self.scores.values(), *self.score_details.values(), *self.score_lists)
        return {*filling, *scoring, *self.side_by_side, *self.side_outputs.values()}

    @property
    def heading(self) -> str:
        """The model or date that this reading is of, where several stand side by side."""
        name = self.fields["verdict"][0] if self.side_by_side else ""
        return column_names.graded_thing(name) or name

    def each_reading(self) -> list["Choice"]:
        return [replace(self, fields=self.fields | self._own_fields(name)) for name in self.side_by_side] or [self]

    def _own_fields(self, verdicts: str) -> dict[str, list[str]]:
        output = self.side_outputs.get(verdicts)
        return {"verdict": [verdicts], "output": [output]} if output else {"verdict": [verdicts]}

    @property
    def is_graded(self) -> bool:
        return bool("verdict" in self.fields or self.scores or self.score_lists)

    @property
    def names_cases(self) -> bool:
        return not self.fields.keys().isdisjoint(("id", "input", "messages"))

    def __str__(self) -> str:
        shown = {name: each for name, each in self.fields.items() if name != "verdict" or not self.side_by_side}
        pairs = [f"{name}={'+'.join(columns)}" for name, columns in shown.items()]
        return ", ".join([*pairs, *(f"score={column}" for column in (*self.scores.values(), *self.score_lists))])


def choose_columns(table: Table, survey: Survey, mapping: ColumnMap) -> Choice:
    choice = Choice()
    for name, path in mapping.columns.items():
        if path:
            choice.fields[name] = _resolved(table, survey, path)
    for name, path in (mapping.scores or {}).items():
        column = _resolved(table, survey, path)[0]
        if survey.columns[column].lists:
            choice.score_lists.append(column)
        elif survey.columns[column].objects:
            choice.scores |= _scores_among(survey, [each for each in survey.columns if each.startswith(f"{column}.")])
        else:
            choice.scores[name] = column
    guess = _Guess(survey, mapping, choice)
    guess.run()
    if survey.rows > 1:
        guess.run_on_values()
    choice.score_details = _details_of(survey, choice)
    choice.fields = {name: choice.fields[name] for name in column_names.FIELDS if name in choice.fields}
    return choice


def is_call_flag(column: str) -> bool:
    """Whether true may mean no more than that a call ended."""
    return column_names.key(column) in _CALL_FLAGS


def _resolved(table: Table, survey: Survey, path: str) -> list[str]:
    by_key = {column_names.key(name): name for name in reversed(survey.columns)}
    if path in survey.columns or ("+" not in path and column_names.key(path) in by_key):
        return [path if path in survey.columns else by_key[column_names.key(path)]]
    if "+" in path:
        return [column for part in path.split("+") for column in _resolved(table, survey, part.strip())]
    near = difflib.get_close_matches(path, survey.columns, 1)
    advice = f'Did you mean "{near[0]}"?' if near else f"Give --map one of {some(list(survey.columns), 30)}."
    raise table.error(f'no row has a column "{path}". {advice}')


def _details_of(survey: Survey, choice: Choice) -> dict[str, str]:
    """`tone_reason` goes with `tone` or `tone_score`, and `tone.reason` with `tone.value`."""
    used = choice.used
    free = {column_names.key(name): name for name in survey.columns if name not in used}
    details = {}
    for name, column in choice.scores.items():
        stem = column_names.key(column).removesuffix("score").removesuffix("value")
        if found := next((free[stem + word] for word in column_names.SCORE_DETAILS if stem + word in free), None):
            details[name] = found
    return details


def _scores_among(survey: Survey, candidates: list[str]) -> dict[str, str]:
    scores: dict[str, str] = {}
    for name in candidates:
        column = survey.columns[name]
        # Of `scores.tone: {"value": 1, "threshold": 0.5}`, only the value is a score.
        is_detail = name.count(".") > 1 and not name.endswith((".score", ".value"))
        if (column.is_numeric or column.holds_verdicts) and not is_detail:
            scores.setdefault(column_names.score_name(name), name)
    return {name: scores[name] for name in sorted(scores, key=lambda name: (column_names.score_rank(name), name))}


class _Guess:
    def __init__(self, survey: Survey, mapping: ColumnMap, choice: Choice) -> None:
        self._survey, self._columns, self._mapping, self._choice = survey, survey.columns, mapping, choice
        self._fields = choice.fields

    def run(self) -> None:
        for name in column_names.FIELDS:
            is_settled = name in self._mapping.columns or (name == "started_at" and "time" in self._fields)
            if not is_settled and (column := self._best(name)):
                self._fields[name] = [column]
        self._settle_success()
        self._settle_result()
        self._settle_answer()
        if self._mapping.scores is None:
            self._find_scores()
        self._settle_status()
        self._settle_run()

    def run_on_values(self) -> None:
        """Where no name is a usual one: the columns of PASS and FAIL, and the first one if its values could be ids."""
        choice, rows = self._choice, self._survey.rows
        if not choice.is_graded and "verdict" not in self._mapping.columns:
            self._find_prefixed_verdicts()
        if not choice.is_graded and "verdict" not in self._mapping.columns:
            words = (*_PLAIN_VERDICTS, *self._mapping.verdicts)
            found = [name for name in self._free() if not self._columns[name].examples.keys().isdisjoint(words)]
            if len(found) > 1 or not self._mapping.verdicts:
                found = [name for name in found if self._columns[name].holds_verdicts]
            if len(found) == 1 or (found and self._fields.keys().isdisjoint(("experiment", "model", "agent"))):
                self._fields["verdict"], choice.side_by_side = found[:1], found if len(found) > 1 else []
        if choice.is_graded:
            choice.call_status = None
        if (choice.is_graded or choice.call_status) and not choice.names_cases and "id" not in self._mapping.columns:
            for name in self._free()[:1]:
                column = self._columns[name]
                is_varied = column.filled == rows and len(column.examples) * 2 > min(rows, 20)
                if is_varied and column.ranges["."].is_whole and not (column.objects or column.lists):
                    self._fields["id"] = [name]

    def _find_prefixed_verdicts(self) -> None:
        """One `judge_correct`; or `a_correct` beside `b_correct`, which are models if each has its answers too."""
        graded = {name: column_names.graded_thing(name) for name in self._free() if self._columns[name].holds_verdicts}
        outputs = {name: self._output_of(thing) for name, thing in graded.items() if thing}
        if len(outputs) == 1:
            self._fields["verdict"] = list(outputs)
        elif outputs and all(outputs.values()) and self._fields.keys().isdisjoint(("experiment", "model", "agent")):
            self._choice.side_by_side, self._choice.side_outputs = list(outputs), outputs
            self._fields["verdict"] = list(outputs)[:1]
            is_bare_answer = self._is_guessed("output") and column_names.key(self._fields["output"][0]) == "answer"
            if is_bare_answer and "target" not in self._fields:
                self._fields["target"] = self._fields.pop("output")

    def _output_of(self, model: str) -> str:
        endings = {name: name.removeprefix(model) for name in self._free() if name.startswith(model)}
        return next((name for name, rest in endings.items() if column_names.fields_of(rest) & {"output", "answer"}), "")

    def _free(self) -> list[str]:
        used = self._choice.used
        return [name for name in self._columns if name not in used]

    def _best(self, field: str) -> str | None:
        ranked = []
        for name in self._free():
            *parents, last = name.split(".")
            allowed = _PLAIN_PARENTS | _JUDGES if field in ("verdict", "reason") else _PLAIN_PARENTS
            rank, depth = column_names.rank(field, name), 0
            if rank is None and parents and allowed.issuperset(map(column_names.key, parents)):
                is_vague = field == "id" and column_names.key(parents[-1]) in _NOT_CASES
                rank, depth = None if is_vague else column_names.rank(field, last), len(parents)
            if rank is not None and (column := self._fitting(field, name)):
                ranked.append((depth, rank, column))
        return min(ranked)[2] if ranked else None

    def _fitting(self, field: str, name: str) -> str | None:
        """The column, or the part of it that holds the text, if its values suit the field."""
        column = self._columns[name]
        if field in _TEXT_FIELDS and column.objects:
            inner = [each for each in self._free() if each.rpartition(".")[0] == name]
            if field == "reason" and any(self._columns[each].is_numeric for each in inner):
                return None
            texts = [each for each in inner if each.rpartition(".")[2] in _INNER_TEXTS] or inner[: len(inner) == 1]
            return texts[0] if texts else name
        if field in _TEXT_FIELDS:
            return name
        if field == "messages":
            is_json = not any(not word.startswith("[") for word in column.examples)
            return name if column.lists or (column.filled and is_json) else None
        is_plain = column.filled > 0 and not column.objects and not column.lists
        return name if is_plain and self._suits(field, column_names.key(name.rpartition(".")[2]), column) else None

    def _suits(self, field: str, key: str, column: SurveyedColumn) -> bool:
        if field == "verdict":
            is_vouched_for = not self._mapping.verdicts.keys().isdisjoint(column.examples)
            return is_vouched_for or column.holds_verdicts or not (key in _DOUBTFUL_VERDICTS or column.is_numeric)
        if field == "id":
            is_prose = sum(len(word.split()) > 4 for word in column.examples) * 2 >= len(column.examples)
            return key != "task" or not is_prose
        if field == "benchmark":
            return not key.startswith(("eval", "task")) or len(column.examples) * 2 <= min(column.filled, 60)
        if field == "attempt":
            return column.numbers == self._survey.rows and column.ranges["."].is_whole and column.ranges["."].low >= 0
        if field in ("started_at", "completed_at"):
            return column.holds_moments or key in ("date", "startedat", "rundate")
        if field == "duration":
            has_units = any(cells.spans_of(word) and (key != "time" or ":" not in word) for word in column.examples)
            return column.is_numeric or has_units
        return column.is_numeric or field not in _NUMBER_FIELDS

    def _is_guessed(self, field: str) -> bool:
        return field in self._fields and field not in self._mapping.columns

    def _settle_success(self) -> None:
        """Beside a judge's own verdict, `success` says only that the call ended."""
        if self._is_guessed("verdict") and is_call_flag(self._fields["verdict"][0]):
            for name in self._free():
                judge, _, rest = column_names.snake(name).partition("_")
                is_verdict = rest == "label" or "verdict" in column_names.fields_of(rest)
                if judge in _JUDGES and is_verdict and not is_call_flag(rest) and self._columns[name].holds_verdicts:
                    self._fields.setdefault("status", self._fields["verdict"])
                    self._fields["verdict"] = [name]
                    return

    def _settle_result(self) -> None:
        """A `result` that is no verdict is the output. So is a yes or no beside an expected yes or no."""
        if "output" in self._fields or "answer" in self._fields or "output" in self._mapping.columns:
            return
        if self._is_guessed("verdict") and "target" in self._fields:
            (verdict,), target = self._fields["verdict"], self._columns[self._fields["target"][0]]
            if (
                column_names.key(verdict) == "result"
                and self._columns[verdict].examples.keys() & target.examples.keys()
            ):
                del self._fields["verdict"]
                if other := next((name for name in self._free() if name != verdict and self._is_verdict(name)), None):
                    self._fields["verdict"] = [other]
        for name in self._free():
            column = self._columns[name]
            is_text = not column.objects and ("target" in self._fields or not column.is_numeric)
            if column_names.key(name) == "result" and is_text:
                self._fields["output"] = [name]

    def _is_verdict(self, name: str) -> bool:
        return "verdict" in column_names.fields_of(name) and self._columns[name].holds_verdicts

    def _settle_answer(self) -> None:
        """A bare `answer` is the model's, or else the data set's, whichever is not there under another name."""
        if self._is_guessed("answer") and column_names.key(self._fields["answer"][0].rpartition(".")[2]) == "answer":
            taken = self._fields.keys() | self._mapping.columns.keys()
            if open_field := next((name for name in ("output", "target") if name not in taken), None):
                self._fields[open_field] = self._fields.pop("answer")

    def _find_scores(self) -> None:
        free = self._free()
        self._choice.scores = _scores_among(
            self._survey, [n for n in free if column_names.is_score(n) or self._is_grade(n)]
        )
        lists = [
            name for name in free if column_names.key(name) in column_names.SCORE_GROUPS and self._columns[name].lists
        ]
        self._choice.score_lists = lists

    def _is_grade(self, name: str) -> bool:
        return column_names.rank("verdict", name) is not None and self._columns[name].is_numeric

    def _settle_status(self) -> None:
        """`success` in a status column says only that the call went through."""
        if self._is_guessed("status") and "verdict" not in self._fields.keys() | self._mapping.columns.keys():
            column = self._columns[self._fields["status"][0]]
            is_vouched_for = not column.examples.keys().isdisjoint(("pass", "passed", *self._mapping.verdicts))
            could_grade = column.holds_verdicts and not self._choice.is_graded
            if could_grade and not is_vouched_for and not column.examples.keys().isdisjoint(_CALL_ENDED):
                self._choice.call_status = self._fields["status"][0]
            elif is_vouched_for or could_grade:
                self._fields["verdict"] = self._fields.pop("status")

    def _settle_run(self) -> None:
        """Without dates, runs 1, 2 and 3 are repeats."""
        if self._is_guessed("run") and self._fields.keys().isdisjoint(("attempt", "started_at", "time")):
            (name,) = self._fields["run"]
            column = self._columns[name]
            if column_names.key(name) == "run" and self._suits("attempt", "", column) and column.ranges["."].low <= 1:
                self._fields["attempt"] = self._fields.pop("run")
