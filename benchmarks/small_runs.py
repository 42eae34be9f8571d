"""A long history of small runs: what one more run costs to build and to publish, and what its long pages weigh."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.measuring import EVALPRESS, Cost, cost_of, start_cold, typical
from benchmarks.page_loads import cold_load
from benchmarks.report import Report
from benchmarks.workloads import PRODUCER, Author
from evalpress import ResultsWriter, open_results
from site_builder.page_addresses import experiment_file

RUNS, GROUPS = 1000, 200
_EVALS, _MODELS = 20, 5
_EXPERIMENT = "nightly/model-0"
_FIRST_START = datetime(2026, 3, 1, tzinfo=UTC)


def write_runs(root: Path, runs: Iterable[tuple[str, int]]) -> None:
    """Each is an experiment and the hour of its start, and gets made-up attempts with a short chat."""
    ids = [f"topic-{number % 4}/item-{number:02}" for number in range(_EVALS)]
    with ResultsWriter(root, PRODUCER) as writer:
        for experiment, hour in runs:
            author, cases = Author(f"{experiment} {hour}"), Author("the same in every run")
            start = _FIRST_START + timedelta(hours=hour)
            snapshot = writer.new_snapshot(
                experiment_id=experiment, agent="bench", model=experiment.rpartition("/")[2], started_at=start,
                completed_at=start + timedelta(minutes=5), known_eval_ids=ids,
            )  # fmt: skip
            for eval_id in ids:
                snapshot.write_attempt(author.result(eval_id, 0.7), events=author.transcript(cases.text(5), 0))


def _write_history(folder: Path, runs: int, later: int) -> tuple[Path, list[Path]]:
    """A root, and one for each of the `later` runs."""
    shutil.rmtree(folder, ignore_errors=True)
    history, news = folder / "history", [folder / f"new-{turn}" for turn in range(later)]
    write_runs(history, ((_EXPERIMENT, hour) for hour in range(runs)))
    for hour, root in enumerate(news, runs):
        write_runs(root, [(_EXPERIMENT, hour)])
    return history, news


def measure_small_runs(report: Report, browser: Browser, work: Path, runs: int = RUNS, repeats: int = 3) -> None:
    history, news = _write_history(work / "small-runs", runs, repeats)
    _measure_building(report, history, news, runs)
    page = cold_load(browser, history.parent / "site", experiment_file(_EXPERIMENT), "History", repeats=1)
    report.add(f"An experiment's page, {runs:,} runs", page.kilobytes, "KB sent", 100)


def measure_many_groups(report: Report, browser: Browser, work: Path) -> None:
    root, site = work / "many-groups", work / "site-many-groups"
    shutil.rmtree(root, ignore_errors=True)
    write_runs(root, ((f"task{group}/model-{model}", group) for group in range(GROUPS) for model in range(_MODELS)))
    _cost("build", root, "-o", site)
    report.add(f"The front page, {GROUPS} groups", cold_load(browser, site, "", "model-3", 1).kilobytes, "KB sent", 100)


def _measure_building(report: Report, history: Path, news: list[Path], runs: int) -> None:
    """Moves the new runs into the history."""
    site, colds, rebuilds = history.parent / "site", [], []
    for root in news:
        start_cold(site)
        colds.append(_cost("build", history, "-o", site))
        _move_run(root, history)
        rebuilds.append(_cost("build", history, "-o", site))
    what = f"Build after one new run, {runs:,} small runs"
    report.add_ratio(what, typical(rebuilds).seconds, "cold", typical(colds).seconds, 0.15)


def measure_publishing(report: Report, work: Path, runs: int = RUNS) -> None:
    """To a remote on this disk. A run that comes alone is what a job in CI has."""
    history, news = _write_history(work / "small-runs", runs, 2)
    remote, checkout = history.parent / "remote.git", history.parent / "checkout"
    subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
    subprocess.run(["git", "init", "--quiet", checkout], check=True)
    flags = ["--remote", remote, "--results-branch", "results"]
    start_cold()
    with chdir(checkout):
        first = _cost("publish", history, *flags)
        _move_run(news[0], history)
        later = {"in its root": _cost("publish", history, *flags), "alone": _cost("publish", news[1], *flags)}
    for how, cost in later.items():
        what = f"Publish one new run {how}, {runs:,} small runs"
        report.add_ratio(what, cost.seconds, "the first publish", first.seconds, 0.25)


def _move_run(root: Path, history: Path) -> None:
    (run,) = open_results(root).snapshots
    run.path.rename(history / run.path.relative_to(run.root))


def _cost(*arguments: object) -> Cost:
    os.sync()  # Or the disk would still be busy with the step before.
    return cost_of(*EVALPRESS, *arguments)
