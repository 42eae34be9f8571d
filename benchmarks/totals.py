"""A made-up archive of checkpoints with totals only: its site's size, and how the build grows with its benchmarks."""

import json
import random
from pathlib import Path

from benchmarks.measuring import EVALPRESS, MB, cost_of, cpu_seconds, file_sizes, start_cold
from benchmarks.report import Report


def write_archive(folder: Path, *, series: int, steps: int, benchmarks: int, runs: int = 1) -> None:
    """As lm-eval writes results without samples. Each checkpoint is run `runs` times."""
    chance = random.Random(0)
    names = [f"made_up-subject_{number}" for number in range(benchmarks)]
    folder.mkdir(parents=True)
    for model, step, run in ((a, b * 1000, c) for a in range(series) for b in range(steps) for c in range(runs)):
        results: dict[str, dict[str, float]] = {name: {} for name in names}
        for size, totals in enumerate(results.values(), 100):
            for measure in ("acc", "acc_norm"):
                rate = chance.randrange(1, size) / size
                totals |= {measure: rate, f"{measure}_stderr": (rate * (1 - rate) / (size - 1)) ** 0.5}
        config = {"model": "hf-causal", "model_args": f"pretrained=made-up/model-{model},revision=step{step}"}
        date = 1_772_000_000 + run * 86_400
        content = {"results": results, "versions": dict.fromkeys(names, 0), "config": config, "date": date}
        (folder / f"model-{model}_step{step}_{run}.json").write_text(json.dumps(content, indent=2))


def measure_totals(report: Report, work: Path, series: int = 64) -> None:
    folder = work / "totals"
    _build_seconds(folder, series=series, steps=16, benchmarks=100)
    _add_size(report, f"Site of totals only, {series * 16:,} checkpoints", folder / "site", folder / "archive")
    few, many = (_build_seconds(folder, series=2, steps=1, benchmarks=count, runs=10) for count in (100, 1000))
    report.add_ratio("Processor time of a build, 1,000 benchmarks in a run", many, "100", few, 10)


def measure_archive(report: Report, work: Path, archive: Path) -> None:
    """A real one, which is no part of the project."""
    start_cold(site := work / "site-of-archive")
    for what in ("`build` of the archive", "The same again"):
        report.add(what, cost_of(*EVALPRESS, "build", archive, "-o", site).seconds, "s")
    _add_size(report, "Its site", site, archive)


def _add_size(report: Report, what: str, site: Path, archive: Path) -> None:
    ours, inputs = sum(file_sizes(site)), sum(file_sizes(archive))
    report.add(what, ours / inputs, "× its inputs", 2, f"{ours / MB:.1f} MB against {inputs / MB:.1f} MB")


def _build_seconds(folder: Path, **shape: int) -> float:
    start_cold(folder)
    write_archive(folder / "archive", **shape)
    cpu_seconds(*EVALPRESS, "convert", "archive", "-o", "root", folder=folder)
    return cpu_seconds(*EVALPRESS, "build", "root", "-o", "site", folder=folder)
