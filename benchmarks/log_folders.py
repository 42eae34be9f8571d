"""`build logs/` for the first time, again, and with one more log. The logs are made up."""

import json
import shutil
from pathlib import Path

from benchmarks.measuring import EVALPRESS, cost_of, start_cold, typical
from benchmarks.report import Report
from benchmarks.workloads import Author


def write_log(folder: Path, number: int, attempts: int) -> Path:
    questions, author = Author("questions"), Author(f"log {number}")
    run = {"model": f"model-{number % 5}", "date": f"2026-03-{1 + number // 5:02}"}
    rows = (
        {"id": f"item-{item:05}", **run, "input": questions.text(5, 15), "output": author.text(5, 45)}
        | {"passed": author.random() < 0.6, "latency_ms": author.randint(200, 90_000)}
        for item in range(attempts)
    )
    (file := folder / run["model"] / run["date"] / "quiz.jsonl").parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return file


def measure_building_again(report: Report, work: Path, logs: int = 30, attempts: int = 1000, repeats: int = 3) -> None:
    folder, site, turns = work / "log-folder", work / "site-of-logs", []
    build = [*EVALPRESS, "build", folder, "-o", site]
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(logs):
        write_log(folder, number, attempts)
    for _ in range(repeats):
        start_cold(site)
        costs = cost_of(*build), cost_of(*build)
        new = write_log(folder, logs, attempts)
        turns.append((*costs, cost_of(*build)))
        new.unlink()
    first, again, with_one_more = (typical(costs).seconds for costs in zip(*turns, strict=True))
    report.add(f"`build logs/`, {logs * attempts:,} attempts in {logs} logs", first, "s")
    report.add_ratio("The same again, nothing changed", again, "the first", first, 0.1)
    report.add_ratio("The same with one new log", with_one_more, "the first", first, 0.15)
