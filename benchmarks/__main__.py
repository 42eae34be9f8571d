import os
import shlex
import sys
from functools import partial
from pathlib import Path

import click

from benchmarks import (
    building,
    converting,
    encrypting,
    frames,
    large_documents,
    log_folders,
    searching,
    small_runs,
    totals,
)
from benchmarks.building import Targets, Workload
from benchmarks.chromium import find_chromium, launch_chromium
from benchmarks.report import Report
from benchmarks.rivals import measure_rivals

PARTS = (
    "wide",
    "agent",
    "runs",
    "totals",
    "search",
    "encrypted",
    "browser",
    "inspect",
    "jsonl",
    "files",
    "logs",
    "documents",
)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--million", is_flag=True, help="Also a million attempts, which need some 16 GB of disk.")
@click.option("--rivals", is_flag=True, help="Also Allure 3 and `inspect view bundle`. Needs npm.")
@click.option("--work", type=click.Path(path_type=Path), default=".benchmarks", help="Inputs are kept here.")
@click.option("--generator", metavar="COMMAND", help="Writes the roots in place of benchmarks.workloads.")
def main(parts: tuple[str, ...], million: bool, rivals: bool, work: Path, generator: str | None) -> None:
    """Measure these parts, or all of them. Exits with 1 if a target is missed."""
    if not find_chromium():
        raise click.ClickException("Install Chromium, or name it in $CHROMIUM.")
    parts, work, report = parts or PARTS, work.resolve(), Report()
    work.mkdir(parents=True, exist_ok=True)
    os.environ["EVALPRESS_CACHE_DIR"] = str(work / "cache")
    writes = shlex.split(generator) if generator else [sys.executable, "-m", "benchmarks.workloads"]
    workload = partial(Workload, work=work, generator=writes)
    small, wide, agent = workload("wide", 1000), workload("wide", 100_000), workload("agent", 2000)
    with launch_chromium() as browser:
        if "wide" in parts or million:
            cold = building.measure_build(report, wide, Targets(1.7, memory=500, site=60, files=2500))
            building.measure_rebuild(report, wide, cold)
            building.measure_pages(report, browser, wide, small)
            building.measure_show(report, wide)
        if million:
            widest, targets = workload("wide", 1_000_000), Targets(None, memory=1500, site=600, files=20_000)
            seconds = building.measure_build(report, widest, targets, repeats=1).seconds
            report.add_ratio(f"Cold build, {widest}", seconds, str(wide), cold.seconds, 12)
            building.measure_pages(report, browser, widest, small)
        if "agent" in parts:
            cold = building.measure_build(report, agent, Targets(0.45, memory=500, site=160, files=None))
            building.measure_rebuild(report, agent, cold)
        if "runs" in parts:
            small_runs.measure_small_runs(report, browser, work)
            small_runs.measure_many_groups(report, browser, work)
        if "totals" in parts:
            totals.measure_totals(report, work)
        if "search" in parts:
            word = searching.rare_word(agent)
            searching.measure_grep(report, agent, word)
            searching.measure_site_search(report, browser, agent, word)
        if "encrypted" in parts:
            encrypting.measure_encryption(report, browser, wide)
        if "browser" in parts:
            frames.measure_list(report, browser, work)
            frames.measure_huge_attempts(report, browser, work)
        if "inspect" in parts:
            converting.measure_inspect(report, work)
        if "jsonl" in parts:
            converting.measure_json_lines_cpu(report, work)
            converting.measure_json_lines(report, work)
        if "files" in parts:
            converting.measure_small_files(report, work)
        if "logs" in parts:
            log_folders.measure_building_again(report, work)
        for harness in large_documents.DOCUMENTS if "documents" in parts else ():
            large_documents.measure_large_document(report, work, harness)
        if rivals:
            measure_rivals(report, browser, work)
    sys.exit(bool(report.missed))


main(prog_name="scripts/benchmark")
