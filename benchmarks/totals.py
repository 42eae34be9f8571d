"""A made-up archive of checkpoints with totals only: its site's size, and how the build grows with its benchmarks."""

import json
import random
import shutil
from pathlib import Path

from benchmarks.measuring import EVALPRESS, MB, cpu_seconds, file_sizes
from benchmarks.report import Report
from evalpress.files import cache_folder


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
    site, inputs = (sum(file_sizes(folder / name)) for name in ("site", "archive"))
    detail = f"{site / MB:.1f} MB against {inputs / MB:.1f} MB"
    report.add(f"Site of totals only, {series * 16:,} checkpoints", site / inputs, "× its inputs", 2, detail)
    few, many = (_build_seconds(folder, series=2, steps=1, benchmarks=count, runs=10) for count in (100, 1000))
    report.add_ratio("Processor time of a build, 1,000 benchmarks in a run", many, "100", few, 10)


def _build_seconds(folder: Path, **shape: int) -> float:
    for each in (folder, cache_folder() / "builds"):
        shutil.rmtree(each, ignore_errors=True)
    write_archive(folder / "archive", **shape)
    cpu_seconds(*EVALPRESS, "convert", "archive", "-o", "root", folder=folder)
    return cpu_seconds(*EVALPRESS, "build", "root", "-o", "site", folder=folder)
