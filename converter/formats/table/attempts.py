"""A row as an attempt."""

from dataclasses import replace
from typing import Any

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Row,
    Score,
    answer_reason,
    as_text,
    cells,
    column_names,
    decoded,
    exchange,
    first,
    id_from_input,
    mappings,
    usage_of,
)
from converter.formats.table.doubts import settle_scores
from converter.formats.table.row_reader import RowReader

_REMEMBERED_IDS = 50_000
_NO_ERROR = ("false", "0", "no", "ok")


class AttemptWriter:
    def __init__(self, reading: RowReader) -> None:
        self._at = reading
        self._used = reading.choice.used
        kinds = {name: self._kind_of_score(name, column) for name, column in reading.choice.scores.items()}
        self.kinds = settle_scores(reading, kinds)
        self._numbered_twins = _numbered_twins(reading)
        verdicts = "" if reading.choice.side_by_side else reading.choice.fields.get("verdict", [""])[0]
        self._verdict_name = column_names.verdict_name(verdicts)
        others = (name for name, column in reading.survey.columns.items() if len(column.examples) > 1)
        self._metric = next(
            (n for n in others if column_names.key(n) in column_names.METRIC_NAMES and n not in self._used), None
        )
        self._questions: dict[tuple[DeclaredSnapshot, str], int] = {}

    def write(self, snapshot: DeclaredSnapshot) -> None:
        at = self._at
        question, messages = at.content("input"), decoded(at.content("messages"))
        record: Json = {
            "id": self._eval_id(snapshot, question, messages),
            "description": at.label("description"),
            "usage": usage_in(at),
            "estimatedCostUSD": at.amount("estimated_cost"),
            "evalpress": {"target": at.content("target"), "answer": at.content("answer")},
            **self._times(),
        }
        record["evalpress"]["metadata"] = self._rest(at.row, "") or None
        key = self._number(record)
        scores = self._grade(record)
        events = exchange(question, at.content("output"), system=at.content("system"), messages=messages)
        snapshot.write_attempt(record, scores=scores, key=key, events=events)

    def _eval_id(self, snapshot: DeclaredSnapshot, question: Any, messages: Any) -> str:
        at = self._at
        if question is None and messages:
            asked = (message.get("content") for message in mappings(messages) if message.get("role") == "user")
            question = next(asked, messages)
        eval_id = at.label("id", "/")
        twin = self._numbered_twins.get(eval_id or "") if isinstance(at.raw("id"), str) else None
        if twin is not None and (question is None or twin != hash(as_text(at.content("input")))):
            at.warn("twin", f'has the id "{eval_id}" as text, which another row has as a number. They are two evals.')
            eval_id = f'"{eval_id}"'
        if eval_id is None and question is not None:
            eval_id = id_from_input(question)
        if eval_id is None:
            raise at.table.error("the row has no id and no question. Fill one in, or remove the row.", at.position)
        self._check_repeat(snapshot, eval_id, hash(as_text(question)))
        return eval_id

    def _check_repeat(self, snapshot: DeclaredSnapshot, eval_id: str, question: int) -> None:
        earlier = self._questions.get((snapshot, eval_id))
        if earlier is None and len(self._questions) < _REMEMBERED_IDS:
            self._questions[snapshot, eval_id] = question
        elif earlier not in (None, question):
            advice = "If it is another eval, join columns into the id: --map id=COLUMN+COLUMN."
            self._at.warn("id", f'has the id "{eval_id}" again, with another question. {advice}')
        elif earlier is not None and self._metric:
            advice = f'If each row is one metric, keep them apart: --map "benchmark={self._metric}".'
            self._at.warn("id", f'has the id "{eval_id}" again, and counts as a further attempt. {advice}')
        elif earlier is not None and "attempt" not in self._at.choice.fields:
            self._at.table.notes["Rows that repeat an id are further attempts at it."] = None

    def _times(self) -> Json:
        start, duration = self._at.moment("time"), self._at.duration()
        if start and duration is None and (end := self._at.moment("completed_at")) and end >= start:
            duration = (end - start).total_seconds() * 1000
        return {"startedAt": start, "durationMs": duration}

    def _number(self, record: Json) -> str | None:
        """Sets the attempt's number, or returns its name."""
        at = self._at
        if "attempt" not in at.choice.fields:
            return None
        column = at.column("attempt")
        if column.numbers < at.survey.rows:
            return at.label("attempt")
        record["attempt"] = (at.field("attempt", cells.count_of) or 0) - (column.ranges["."].low >= 1)
        return None

    def _grade(self, record: Json) -> list[Score]:
        at = self._at
        verdict, scores = at.verdict(), self._scores()
        reason, error = (value and as_text(value) for value in (at.content("reason"), at.content("error")))
        if cells.is_missing(error) or cells.word_of(error) in _NO_ERROR:
            error = None
        status = cells.verdict_of(at.raw("status")) if "status" in at.choice.fields else None
        is_graded = verdict in ("passed", "failed") or any(score.value is not None for score in scores)
        if verdict != "passed" and status in ("errored", "skipped"):
            verdict = status
        elif verdict in (None, "ungraded") and not is_graded and (error or status == "failed"):
            verdict = "errored"
        record["error"] = error
        if verdict == "errored":
            said = at.label("status" if status else "verdict")
            record.update(verdict=verdict, error=error or reason or f'The table says "{said}".')
        elif verdict == "skipped":
            record.update(verdict=verdict, skipReason=reason)
        elif verdict in ("passed", "failed"):
            record["verdict"] = verdict
            own = Score(self._verdict_name, passed=verdict == "passed", detail=reason or error or self._why(verdict))
            return [own, *(score for score in scores if score.name != own.name)]
        elif verdict is None and "verdict" in at.choice.fields:
            at.warn("verdict", 'has no verdict. Such rows are ungraded; if they failed, give --failed "".')
        return self._with_reason(record, scores, reason)

    def _why(self, verdict: str) -> str | None:
        """For a row that gives no reason."""
        said = self._at.label("verdict")
        if cells.has_remark(said):
            return said
        return (self._comparison() or "The table gives no reason.") if verdict == "failed" else None

    def _comparison(self) -> str | None:
        at, target = self._at, self._at.content("target")
        return None if target is None else answer_reason(at.content("answer") or at.content("output"), target)

    def _with_reason(self, record: Json, scores: list[Score], reason: str | None) -> list[Score]:
        headline = next((score for score in scores if score.value is not None and not score.detail), None)
        if reason and headline:
            headline.detail = reason
        elif reason and reason not in (record["error"], record.get("skipReason")):
            record["evalpress"]["metadata"] = {**(record["evalpress"]["metadata"] or {}), "reason": reason}
        elif headline and headline.right_or_wrong is None and not headline.value:
            headline.detail = self._comparison()
        return scores

    def _kind_of_score(self, name: str, column: str) -> Score:
        """Judged over the whole table, so that a run of all ones among ratings from 1 to 5 does not pass."""
        span = self._at.survey.columns[column].ranges[self._at.mark(column) or "."]
        is_fraction = span.low >= 0 and span.high <= (100 if column_names.is_percentage(column) else 1)
        is_binary = is_fraction and span.is_whole and not column_names.is_by_degree(name)
        return Score(
            name,
            right_or_wrong=None if is_binary else False,
            is_fraction=is_fraction,
            higher_is_better=False if column_names.is_lower_better(name) else None,
            gate=False if "verdict" in self._at.choice.fields else None,
        )

    def _scores(self) -> list[Score]:
        at = self._at
        scores = []
        for name, column in at.choice.scores.items():
            detail = at.flat.get(at.choice.score_details.get(name, ""))
            scores.append(replace(self.kinds[name], value=self._value(column), detail=detail and as_text(detail)))
        for column in at.choice.score_lists:
            scores += map(self._listed_score, mappings(at.flat.get(column)))
        return scores

    def _value(self, name: str) -> Any:
        at, column = self._at, self._at.survey.columns[name]

        def parse(value: Any) -> Any:
            if not cells.readings(value):
                if (verdict := cells.verdict_of(value)) and (column.holds_verdicts or column.is_numeric):
                    return {"passed": True, "failed": False}.get(verdict)
                if not column.is_numeric:
                    return cells.text_of(value).strip()
            number = at.number(name, value)
            return round(number / 100, 12) if column_names.is_percentage(name) and "%" not in str(value) else number

        return at.parsed(name, at.flat.get(name), parse)

    def _listed_score(self, item: Any) -> Score:
        value, detail = first(item, "score", "value"), first(item, *column_names.SCORE_DETAILS)
        passed = {"passed": True, "failed": False}.get(cells.verdict_of(first(item, "passed", "pass", "success")) or "")
        name = as_text(first(item, "name", "metric", "key") or "score")
        gate = False if "verdict" in self._at.choice.fields else None
        return Score(
            name, cells.readings(value).get(".", value), passed=passed, detail=detail and as_text(detail), gate=gate
        )

    def _rest(self, values: Row, prefix: str) -> Json:
        """What no field took."""
        rest: Json = {}
        for name, value in values.items():
            path = prefix + name
            if path in self._used:
                continue
            if column_names.is_secret(name):
                self._at.table.notes[f'Left out "{path}", which may hold a secret.'] = None
            elif type(value) is dict:
                inner = self._rest(value, f"{path}.")
                rest.update(inner if path in ("metadata", "meta") else {name: inner} if inner else {})
            elif isinstance(value, list | bool | int | float):
                rest[name] = value
            elif text := cells.text_of(value).strip():
                rest[name] = text
        return rest


def _numbered_twins(at: RowReader) -> dict[str | None, int]:
    """Where some ids are numbers and some are text: a hash of the question of each that is a number."""
    if "id" not in at.choice.fields or at.table.is_text or not 0 < at.column("id").texts < at.column("id").filled:
        return {}
    return {at.label("id"): hash(as_text(at.content("input"))) for _ in at if type(at.raw("id")) is int}


def usage_in(at: RowReader) -> Json | None:
    counts = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    prompt, output, read, written = (at.amount(field, cells.count_of) for field in counts)
    # OpenAI's names: its prompt tokens count the cached ones too.
    includes_cache = "cached" in column_names.key(at.choice.fields.get("cache_read_tokens", [""])[0])
    return usage_of(prompt, output, read, written, includes_cache=includes_cache, cost=at.amount("cost"))
