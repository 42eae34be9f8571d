"""Many small inputs are converted side by side, to the runs that they give one after another."""

import json
import random
from pathlib import Path

import pytest

from converter import convert
from converter.pipeline import conversion
from evalpress import open_results


def write_logs(chance, numbers):
    """Some are copies, some share a start, and some cannot be read."""
    for number in numbers:
        row = {"id": "q", "model": f"model-{chance.randrange(20)}", "date": f"2026-03-0{chance.randint(1, 3)}"}
        content = json.dumps(row | {"output": str(chance.randrange(2)), "passed": True}) + "\n"
        (file := Path(f"logs/{number:03}/quiz.jsonl")).parent.mkdir(parents=True)
        file.write_text(content if number % 25 else f"{content}{{broken\n{content}")


def outcome(root, **options):
    report = convert("logs", root, **options)
    told = [(it.path, it.error, it.notes, it.warnings, [run.action for run in it.snapshots]) for it in report.inputs]
    runs = open_results(root).snapshots if Path(root).exists() else []
    return told, [(run.record, [it.record for it in run.attempts]) for run in runs]


@pytest.mark.parametrize("seed", range(2))
def test_the_runs_and_the_report_are_the_same(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    chance = random.Random(seed)
    for numbers in (range(0, 120, 2), range(1, 120, 2)):
        write_logs(chance, numbers)
        rehearsed, side_by_side = outcome("one", dry_run=True), outcome("one")
        with monkeypatch.context() as patch:
            patch.setattr(conversion, "_MANY", 1000)
            assert side_by_side == outcome("other")
        assert rehearsed[0] == side_by_side[0]
