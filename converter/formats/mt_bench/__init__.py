"""MT-Bench: a judge's file of scores, or of verdicts on pairs of models."""

from collections import defaultdict
from statistics import fmean

from converter.authoring import (
    DeclaredSnapshot,
    Json,
    Run,
    Score,
    Source,
    cells,
    contest_score,
    experiment_id,
    frames,
    is_number,
    present,
    win_rate_total,
)
from converter.formats.mt_bench.conversations import Conversations, files_beside

REFINES = "table"

_JUDGE_ERROR = -1
_NOTE = (
    "These are worked out by MT-Bench's rules: the mean of all judgements but the judge's errors. "
    "Here a turn that was judged twice counts once."
)
Values = dict[DeclaredSnapshot, dict[int, list[float]]]
"""Each run's grades, by turn."""


def detect(source: Source) -> bool:
    names = set(frames.columns(source)) if source.peek else set()
    return names >= {"question_id", "judge"} and (names >= {"model", "judgment", "score"} or "g1_winner" in names)


def companions(source: Source) -> list[Source]:
    return files_beside(source)


def convert(source: Source, run: Run) -> None:
    conversations = Conversations(source)
    values: Values = defaultdict(lambda: defaultdict(list))
    is_pairwise = "g1_winner" in frames.columns(source)
    for line, row in source.json_items() if isinstance(source.peek, list) else source.json_lines():
        if is_pairwise:
            _write_pair(run, row, conversations, values)
        elif is_number(row["score"]):
            _write_single(run, row, conversations, values)
        else:
            raise source.error("the score is not a number. Use the file as the judge wrote it.", line)
    for snapshot, by_turn in values.items():
        grades = [grade for each in by_turn.values() for grade in each]
        totals: list[Json] = [win_rate_total(grades) if is_pairwise else {**_mean("score", grades), "main": True}]
        totals += [_mean(f"turn_{turn}", each) for turn, each in sorted(by_turn.items())]
        snapshot.totals, snapshot.reported = totals, {total["measure"]: total["value"] for total in totals}
        snapshot.reported_note = _NOTE


def _mean(measure: str, grades: list[float]) -> Json:
    return {"measure": measure, "value": fmean(grades), "n": len(grades), "direction": "higher"}


def _snapshot(run: Run, benchmark: str, model: str, row: Json) -> DeclaredSnapshot:
    return run.snapshot(
        experiment_id=experiment_id(benchmark, model),
        agent="mt-bench",
        model=model,
        configuration={"judge": row["judge"][0]},
    )


def _record(row: Json, conversations: Conversations) -> Json:
    turn, question = row.get("turn", 1), conversations.question(row["question_id"])
    references = question.get("reference") or []
    return {
        "id": f"{cells.text_of(row['question_id'])}-turn-{turn}",
        "startedAt": row.get("tstamp"),
        "evalpress": {
            "input": question["turns"][turn - 1] if question and turn > 1 else None,
            "target": "".join(references[turn - 1 : turn]) or None,
            "metadata": present(category=question.get("category"), turn=turn),
        },
    }


def _write_single(run: Run, row: Json, conversations: Conversations, values: Values) -> None:
    snapshot = _snapshot(run, conversations.benchmark, row["model"], row)
    record, scores = _record(row, conversations), []
    if row["score"] == _JUDGE_ERROR:
        record["error"] = f"The judge gave no score. Its reply: {row['judgment']}"
    else:
        scores = [Score("score", row["score"], detail=row["judgment"], higher_is_better=True, is_fraction=False)]
        values[snapshot][row.get("turn", 1)].append(row["score"])
    snapshot.write_attempt(
        record, scores=scores, events=conversations.events(row, row["model"], row.get("user_prompt"))
    )


def _write_pair(run: Run, row: Json, conversations: Conversations, values: Values) -> None:
    """The judge sees the pair in both orders, and it is a tie unless it picks one model both times."""
    winners = {row["g1_winner"], row["g2_winner"]}
    said = f"With {row['model_1']} as A: {row['g1_judgment']}\n\nWith {row['model_2']} as A: {row['g2_judgment']}"
    for side, other in ("model_1", "model_2"), ("model_2", "model_1"):
        snapshot = _snapshot(run, f"{conversations.benchmark}-pairwise", row[side], row)
        record, scores = _record(row, conversations), []
        record["evalpress"]["opponent"] = row[other]
        if "error" in winners:
            record["error"] = f"The judge gave no verdict.\n\n{said}"
        else:
            share = 1 if winners == {side} else 0 if winners == {other} else 0.5
            scores = [contest_score(record, share, row[other], said)]
            values[snapshot][row.get("turn", 1)].append(share)
        events = conversations.events(row, row[side], row.get("g1_user_prompt"), opponent=row[other])
        snapshot.write_attempt(record, scores=scores, events=events)
