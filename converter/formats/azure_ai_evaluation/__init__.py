"""Azure AI Evaluation: the JSON file that `evaluate()` writes."""

from collections import defaultdict
from collections.abc import Container

from converter.authoring import (
    EventLog,
    Json,
    Run,
    Source,
    as_text,
    first,
    frames,
    id_from_input,
    mapping,
    mappings,
    model_among,
    public_settings,
    say,
    short_hash,
    some,
)
from converter.formats.azure_ai_evaluation.evaluators import Evaluators

REFINES = "table"

_QUESTIONS = ("inputs.query", "inputs.question", "inputs.prompt", "inputs.input", "inputs.conversation")
_ANSWERS = ("outputs.response", "outputs.answer", "outputs.output", "inputs.response", "inputs.answer")
_CONTEXTS = ("outputs.context", "inputs.context")
_TARGETS = ("inputs.ground_truth",)
_NOTE = "A binary_aggregate is one evaluator's pass rate, rounded. Here a row passes only if every evaluator passes it."


def detect(source: Source) -> bool:
    row = next(mappings(mapping(source.peek).get("rows")), {})
    is_evaluated = any(name.startswith("outputs.") and name.count(".") > 1 for name in row)
    return source.has_keys("rows", "metrics", "studio_url") or (is_evaluated and "example_id" not in row)


def convert(source: Source, run: Run) -> None:
    document = source.json()
    # pandas fills the fields that a row lacks with NaN.
    rows = [{name: cell for name, cell in row.items() if cell is not None and cell == cell} for row in document["rows"]]
    evaluators, metrics = Evaluators(rows), mapping(document.get("metrics"))
    if not evaluators.judged and not run.options.regrades:
        run.note("No evaluator gives a pass or a fail, so nothing is graded. --metric and --pass-threshold do that.")
    models = [model_among(_fields(row, ())) for row in rows]
    has_one_model = len(set(models)) == 1
    for row, eval_id, model in zip(rows, _eval_ids(rows), models, strict=True):
        snapshot = run.snapshot(
            experiment_id=frames.named_after(source, model),
            agent="azure-ai-evaluation",
            model=model,
            guessed=["benchmark"],
        )
        if has_one_model and snapshot.totals is None:
            snapshot.totals = evaluators.totals(metrics)
            snapshot.reported = {total["measure"]: total["value"] for total in snapshot.totals}
            snapshot.reported_note = _NOTE if evaluators.judged else None
        scores = evaluators.scores(row)
        shown = [next((key for key in keys if key in row), "") for keys in (_QUESTIONS, _ANSWERS, _TARGETS, _CONTEXTS)]
        question, answer, target, context = map(row.get, shown)
        extras = {"input": question, "target": target, "answer": answer, "metadata": _fields(row, shown) or None}
        record: Json = {"id": eval_id, "evalpress": extras}
        if any(score.passed is False for score in scores):
            record["verdict"] = "failed"
        elif missing := evaluators.missing_from(row):
            record["error"] = f"No result from {some(missing)}, as when an evaluator raises."
        elif any(score.passed for score in scores):
            record["verdict"] = "passed"
        log = EventLog()
        say(log, "user", question)
        log.message("context", as_text(context or ""))
        say(log, "assistant", answer)
        snapshot.write_attempt(record, scores=scores, events=log.events)
    if not has_one_model and metrics:
        run.warn("its rows name several models, so its totals, which mix them, are left out.")


def _fields(row: Json, shown: Container[str]) -> Json:
    """The data set's and the target's other fields."""
    own = (name for name in row if name not in shown and not name.endswith("line_number"))
    kept = (name for name in own if not (name.startswith("outputs.") and name.count(".") > 1))
    return public_settings({name.removeprefix("inputs."): row[name] for name in kept})


def _eval_ids(rows: list[Json]) -> list[str]:
    """Other inputs can hold old outputs and timings, so they count only where a question is asked in several ways."""
    ids, cases = [], []
    for row in rows:
        inputs = {name: row[name] for name in row if name.startswith("inputs.") and name not in _ANSWERS}
        inputs.pop("inputs.line_number", None)
        question = first(row, *_QUESTIONS) or inputs or first(row, *_ANSWERS)
        given = first(row, "inputs.id", "inputs.case_id", "inputs.test_id")
        own = id_from_input(question.strip() if isinstance(question, str) else question)
        ids.append(own if given is None else as_text(given))
        cases.append(short_hash([question, row.get("inputs.context"), first(row, *_TARGETS)]))
    ways = defaultdict(set)
    for eval_id, case in zip(ids, cases, strict=True):
        ways[eval_id].add(case)
    return [each if len(ways[each]) == 1 else f"{each}-{case}" for each, case in zip(ids, cases, strict=True)]
