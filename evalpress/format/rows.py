"""The few columns of an attempt that lists and figures need. A million of them fit in memory."""

import math
import sys
import zlib
from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple

from evalpress import jsonio
from evalpress.fields import Fields, mapping, text
from evalpress.format.turns import answer_event, question_event
from evalpress.terminal_codes import without_terminal_codes

VERDICTS = ("passed", "failed", "errored", "skipped")
OUTCOMES = ("passed", "failed", "errored", "ungraded", "skipped")
"""The verdicts with ungraded set apart, in the order in which they decide an eval's one verdict."""
BRIEF_LENGTH = 200
_USUAL_SPARE_BLANKS = 10
_MASK_START = b"[REDACTED"
CONTEST_SHARES = {"win": 1.0, "tie": 0.5, "loss": 0.0}
WIN_RATE = "win_rate"


class RowScore(NamedTuple):
    name: str
    value: float
    scale: str
    """`unit` for an assertion's score from 0 to 1; else `higher` or `lower` for which is better, or empty."""


class Row(NamedTuple):
    """None always means not measured."""

    id: str
    attempt: int
    outcome: str
    locator: str
    reason: str
    description: str
    duration_ms: float | None
    input_tokens: float | None
    output_tokens: float | None
    cache_read_tokens: float | None
    cache_write_tokens: float | None
    cost_usd: float | None
    cost_is_estimate: bool
    exam_score: float | None
    scores: tuple[RowScore, ...]
    aliases: tuple[str, ...]
    grader_outcome: str = ""
    """Set where a reviewer gave a verdict, which is then the `outcome`."""
    question: int = 0
    """A digest, as are `target` and `answer`; 0 for none. See `with_question`."""
    target: int = 0
    answer: int = 0
    contest: str = ""
    """`win`, `tie` or `loss`, if it was judged against an opponent."""
    cluster: int = 0
    """A digest that related evals share; 0 for an eval that stands alone."""

    @property
    def tokens(self) -> float | None:
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def row_of(record: Mapping[str, Any], locator: str, aliases: Sequence[str] = (), reviewed: str | None = None) -> Row:
    """Takes any producer's record: a field of the wrong type counts as absent. `reviewed` is a reviewer's verdict."""
    extras, usage = mapping(record.get("evalpress")), mapping(record.get("usage"))
    outcome = reviewed or outcome_of(record)
    assertions = _assertions(record)
    measured_cost, estimated_cost = _number(usage.get("costUSD")), _number(record.get("estimatedCostUSD"))
    scores, contest = _scores(assertions, mapping(extras.get("scores"))), text(extras.get("contest"))
    contest = sys.intern(contest) if contest in CONTEST_SHARES else ""
    if contest:
        share = next((it.value for it in scores if it.name == WIN_RATE), CONTEST_SHARES[contest])
        scale = "unit" if 0 <= share <= 1 else "higher"
        scores = (RowScore(WIN_RATE, share, scale), *(it for it in scores if it.name != WIN_RATE))
    return Row(
        record["id"],
        int(record["attempt"]),
        outcome,
        locator,
        "" if outcome == "passed" else brief(reason_of(record, reviewed)),
        brief(record.get("description")),
        None if extras.get("durationNotMeasured") else _number(record.get("durationMs")),
        _measured(usage, "inputTokens"),
        _measured(usage, "outputTokens"),
        _number(usage.get("cacheReadTokens")),
        _number(usage.get("cacheWriteTokens")),
        estimated_cost if measured_cost is None else measured_cost,
        measured_cost is None and estimated_cost is not None,
        _exam_score(outcome, assertions),
        scores,
        tuple(aliases),
        outcome_of(record) if reviewed else "",
        digest_of(extras.get("input")),
        digest_of(extras.get("target")),
        digest_of(extras.get("answer")),
        contest,
        digest_of(extras.get("cluster")),
    )


def columns_of(rows: Sequence[Row]) -> dict[str, Any]:
    """For storing. Equal scores and reasons become one object, and stay one when unpickled."""
    columns = {name: list(map(attrgetter(name), rows)) for name in Row._fields}
    distinct: dict[object, object] = {}
    for name in ("scores", "reason"):
        columns[name] = list(map(distinct.setdefault, columns[name], columns[name]))
    return columns


def rows_of(columns: dict[str, Any]) -> list[Row]:
    for name in ("id", "description"):
        columns[name] = map(sys.intern, columns[name])
    digests: dict[int, int] = {}
    for name in ("target", "answer", "cluster"):
        columns[name] = map(digests.setdefault, columns[name], columns[name])
    return list(map(tuple.__new__, repeat(Row), zip(*columns.values(), strict=True)))


def with_question(row: Row, events: Sequence[Fields] | None) -> Row:
    """If its record states none, its question is the user's first message."""
    if row.question or not events or (place := question_event(events)) is None:
        return row
    return row._replace(question=digest_of(events[place].get("text")))


def with_answer(row: Row, events: Sequence[Fields] | None) -> Row:
    """If a failure's record states none, its answer is the model's last message."""
    if row.answer or row.outcome != "failed" or not events or (place := answer_event(events)) is None:
        return row
    return row._replace(answer=digest_of(events[place].get("text")))


def digest_of(value: Any) -> int:
    """Whatever is published must be made from masked text, since a short secret could be guessed from its digest."""
    if type(value) is list and len(value) <= 1:
        value = value[0] if value else None
    if value is None:
        return 0
    data = value.strip().encode(errors="replace") if type(value) is str else jsonio.dumps(value)
    # Masked text says nothing of whether it equals another text, such as its own original.
    return 0 if _MASK_START in data else zlib.crc32(data)


def outcome_of(record: Mapping[str, Any]) -> str:
    verdict: str = record["verdict"]
    return (
        "ungraded" if verdict == "skipped" and mapping(record.get("evalpress")).get("ungraded") else sys.intern(verdict)
    )


def reason_of(record: Mapping[str, Any], reviewed: str | None = None) -> str:
    """Why an attempt did not pass, in full: its error, its first failed assertion, or why it was skipped."""
    verdict, error = record["verdict"], text(record.get("error"))
    if reviewed and reviewed != outcome_of(record):
        return "" if reviewed == "passed" else "A reviewer corrected the verdict."
    if verdict == "passed":
        return ""
    if verdict == "skipped":
        return text(record.get("skipReason"))
    failed = [assertion for assertion in _assertions(record) if assertion.get("passed") is False]
    if not failed or (error and verdict == "errored"):
        return error
    first = next((assertion for assertion in failed if assertion.get("severity") == "gate"), failed[0])
    return ": ".join(filter(None, (text(first.get("name")), text(first.get("detail")))))


def contest_words(contest: str, opponent: str | None) -> str:
    verb = {"win": "Won against", "tie": "Tied with", "loss": "Lost to"}[contest]
    return f"{verb} {opponent or 'its opponent'}."


def brief(text: object) -> str:
    """One line of at most BRIEF_LENGTH characters."""
    if not text or not isinstance(text, str):
        return ""
    line = start_as_line(text, BRIEF_LENGTH + 1)
    return line if len(line) <= BRIEF_LENGTH else line[: BRIEF_LENGTH - 1] + "…"


def start_as_line(text: str, length: int) -> str:
    """The first `length` characters, once each run of white space is one space."""
    text = without_terminal_codes(text[: 20 * BRIEF_LENGTH])
    line = " ".join(text[: length + _USUAL_SPARE_BLANKS].split())
    return (line if len(line) >= length or len(text) <= length + _USUAL_SPARE_BLANKS else " ".join(text.split()))[
        :length
    ]


def _exam_score(outcome: str, assertions: list[dict[str, Any]]) -> float | None:
    if outcome != "passed":
        return 0.0 if outcome in ("failed", "errored") else None
    soft = [_measured(assertion, "score") for assertion in assertions if assertion.get("severity") == "soft"]
    measured = [score for score in soft if score is not None]
    return math.fsum(measured) / len(measured) if measured else 1.0


def _scores(assertions: list[dict[str, Any]], named: Mapping[str, Any]) -> tuple[RowScore, ...]:
    scores = []
    for assertion in assertions:
        if (value := _measured(assertion, "score")) is not None and (name := text(assertion.get("name"))):
            scores.append(RowScore(sys.intern(name), value, "unit" if 0 <= value <= 1 else "higher"))
    for name, score in named.items():
        if (value := _number(score.get("value") if isinstance(score, dict) else score)) is not None:
            direction = mapping(score).get("direction")
            scores.append(RowScore(sys.intern(name), value, direction if direction in ("higher", "lower") else ""))
    return tuple(scores)


def _assertions(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    assertions = record.get("assertions")
    return [item for item in assertions if type(item) is dict] if type(assertions) is list else []


def _measured(record: Mapping[str, Any], key: str) -> float | None:
    if "evalpress" in record and mapping(record["evalpress"]).get(f"{key}NotMeasured"):
        return None
    return _number(record.get(key))


def _number(value: Any) -> float | None:
    # The bound keeps out NaN and infinities, and keeps sums of squares finite.
    return value if type(value) in (int, float) and -1e100 < value < 1e100 else None
