"""Small roots for tests."""

import hashlib
import json
from pathlib import Path

from evalpress import ResultsWriter

PROJECT = Path(__file__).resolve().parents[1]
PRODUCER = {"name": "tests"}


def day(number):
    return f"2026-03-{number:02}T08:00:00.000Z"


def write_run(root, experiment_id, verdicts, *, started_at=None, finished=True, **declared):
    """`verdicts` maps each eval to a verdict, a record's fields, or a list of either. Returns the snapshot's writer."""
    started_at = started_at or day(1)
    with ResultsWriter(root, PRODUCER) as writer:
        declared = {"agent": "bot", "completed_at": started_at, **declared}
        snapshot = writer.snapshot(experiment_id=experiment_id, started_at=started_at, **declared)
        for eval_id, tries in verdicts.items():
            for number, fields in enumerate(tries if isinstance(tries, list) else [tries]):
                fields = {"verdict": fields} if isinstance(fields, str) else fields
                snapshot.write_attempt({"id": eval_id, "attempt": number, **fields})
        if not finished:
            snapshot.leave_unfinished()
    return snapshot


def write_totals(root, experiment_id, totals, **declared):
    """`totals` maps `MEASURE` or `BENCHMARK:MEASURE` to a value, or to a value and its standard error."""
    stored = []
    for name, figure in totals.items():
        value, stderr = figure if isinstance(figure, tuple) else (figure, None)
        benchmark, _, measure = name.rpartition(":")
        stored.append({"benchmark": benchmark or None, "measure": measure, "value": value, "stderr": stderr})
    return write_run(root, experiment_id, {}, evalpress={"totals": stored}, **declared)


def scored(values, name="judge_score", **score):
    """Evals without a verdict, for `write_run`."""
    extras = ({"ungraded": True, "scores": {name: {"value": value, **score}}} for value in values)
    return {f"e{number}": {"verdict": "skipped", "evalpress": each} for number, each in enumerate(extras)}


def strict_json(file):
    def refuse(constant):
        raise ValueError(f"{file} holds {constant}")

    return json.loads(file.read_bytes().decode(), parse_constant=refuse)


def digests(folder):
    """Every file under a folder, with a hash of its content."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def write_disputed_quiz(root):
    """Four models, the strongest first, each of which got the questions under other numbers."""
    passes = {"hard": "", "miskeyed": "", "middling 1": "ab", "middling 2": "ab", "upside down": "cd", "easy": "abcd"}
    for shift, model in enumerate("abcd"):
        records = {}
        for place, (question, passing) in enumerate(passes.items()):
            target, wrong = f"key of {question}", "no" if question == "miskeyed" else f"guess of {model}"
            verdict, answer = ("passed", target) if model in passing else ("failed", wrong)
            record = {"verdict": verdict, "input": question, "target": target, "answer": answer}
            records[f"q{(place + shift) % len(passes)}"] = record
        write_run(root, f"quiz/{model}", records, model=model)
