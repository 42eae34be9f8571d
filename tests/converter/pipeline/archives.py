"""Small made-up archives."""

from pathlib import Path

from evalpress import open_results


def table(path, passes=1, *, model="heron", date="2026-03-01", exam="A", size=4):
    """Without a `model` or a `date`, it lacks that column."""
    own = {name: value for name, value in {"model": model, "date": date}.items() if value}
    rows = [
        ",".join([f"q{at}", *own.values(), f"Exam {exam} question {at}", str(at < passes).lower()])
        for at in range(size)
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join([",".join(["id", *own, "question", "passed"]), *rows, ""]))
    return path


def passes(root="eval-results"):
    """By experiment, the passes of each of its runs, the newest first."""
    return {
        name: [sum(row.outcome == "passed" for row in run.rows) for run in experiment.snapshots]
        for name, experiment in open_results(root).experiments.items()
    }


def links(root="eval-results"):
    return sorted(row.locator for run in open_results(root).snapshots for row in run.rows)
