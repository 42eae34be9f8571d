"""AlpacaEval: a judge's annotations.json, or a leaderboard of win rates."""

from collections import defaultdict

from converter.authoring import (
    DeclaredSnapshot,
    EventLog,
    Json,
    Run,
    Source,
    contest_score,
    experiment_id,
    first,
    id_from_input,
    is_number,
    mapping,
    present,
    text,
    unquoted,
    win_rate_total,
)
from converter.formats.alpaca_eval.leaderboard import convert_leaderboard, is_leaderboard

REFINES = "table"

_OLD_DRAW = 0
_NOTE = "The file holds no totals, so this is worked out by AlpacaEval's rules. It is not controlled for length."


def detect(source: Source) -> bool:
    if isinstance(source.peek, list) and source.peek:
        return {"instruction", "output_1", "output_2", "annotator", "preference"} <= mapping(source.peek[0]).keys()
    return is_leaderboard(source)


def convert(source: Source, run: Run) -> None:
    if is_leaderboard(source):
        convert_leaderboard(source, run)
        return
    shares: dict[DeclaredSnapshot, list[float]] = defaultdict(list)
    for line, row in source.json_items():
        snapshot, opponent = _snapshot(source, row, run), row.get("generator_1") or "baseline"
        extras = {"opponent": opponent, "metadata": present(dataset=row.get("dataset")) or None}
        record: Json = {"id": id_from_input(row["instruction"]), "evalpress": extras}
        preference, scores = unquoted(row["preference"]), []
        if is_number(preference) and (preference == _OLD_DRAW or 1 <= preference <= 2):
            shares[snapshot].append(0.5 if preference == _OLD_DRAW else preference - 1)
            scores = [contest_score(record, shares[snapshot][-1], opponent, _explanation(row))]
        elif preference in (None, -1) or preference != preference:
            record["error"] = "The judge gave no preference."
        else:
            raise source.error(f"the preference {preference} is not from 1 to 2. Use the file as it was written.", line)
        log = EventLog()
        log.message("user", row["instruction"])
        log.message("assistant", text(row["output_2"]))
        log.message(f"opponent: {opponent}", text(row["output_1"]))
        snapshot.write_attempt(record, scores=scores, events=log.events)
    for snapshot, each in shares.items():
        total = win_rate_total(each)
        snapshot.totals, snapshot.reported, snapshot.reported_note = [total], {"win_rate": total["value"]}, _NOTE


def _snapshot(source: Source, row: Json, run: Run) -> DeclaredSnapshot:
    """Win rates compare only under one judge and against one baseline, so both are in the benchmark's name."""
    named = first(row, "generator_2", "generator")
    model = named or (source.parent.parent if source.parent.name == row["annotator"] else source.parent).name
    benchmark = "-vs-".join(filter(None, (row["annotator"], row.get("generator_1")))).replace("/", "-")
    return run.snapshot(
        experiment_id=experiment_id(benchmark, model),
        agent="alpaca-eval",
        model=model,
        guessed=[] if named else ["model"],
    )


def _explanation(row: Json) -> str:
    """The judge is shown the outputs in a random order, under names such as m and M."""
    said = row.get("raw_completion")
    words = text(mapping(said).get("concise_explanation") or said).strip()
    names = ", ".join(
        f"{name} is {row.get('generator_1' if output == 'output_1' else 'generator_2', output)}"
        for name, output in mapping(row.get("referenced_models")).items()
    )
    return f"{words} ({names})" if words and names else words
