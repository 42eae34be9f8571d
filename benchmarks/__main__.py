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

MAIN_PARTS = ("wide", "agent", "runs", "logs", "totals", "inspect", "files")
OTHER_PARTS = ("publish", "search", "encrypted", "browser", "jsonl", "documents")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*MAIN_PARTS, *OTHER_PARTS, "million", "rivals"]))
@click.option("--archive", type=click.Path(exists=True, path_type=Path), help="Also build this archive of totals.")
@click.option("--work", type=click.Path(path_type=Path), default=".benchmarks", help="Inputs are kept here.")
@click.option("--generator", metavar="COMMAND", help="Writes the roots in place of benchmarks.workloads.")
def main(parts: tuple[str, ...], archive: Path | None, work: Path, generator: str | None) -> None:
    """Measure these parts, or else those from `wide` to `files`. Exits with 1 if a target is missed.

    `million` needs some 16 GB of disk, and `rivals` needs npm.
    """
    if not find_chromium():
        raise click.ClickException("Install Chromium, or name it in $CHROMIUM.")
    parts, work, report = parts or MAIN_PARTS, work.resolve(), Report()
    work.mkdir(parents=True, exist_ok=True)
    os.environ["EVALPRESS_CACHE_DIR"] = str(work / "cache")
    writes = shlex.split(generator) if generator else [sys.executable, "-m", "benchmarks.workloads"]
    workload = partial(Workload, work=work, generator=writes)
    small, wide, agent = workload("wide", 1000), workload("wide", 100_000), workload("agent", 2000)
    with launch_chromium() as browser:
        if "wide" in parts:
            cold = building.measure_build(report, wide, Targets(2.0, memory=500, site=60, files=2500))
            building.measure_rebuild(report, wide, cold)
            building.measure_pages(report, browser, wide, small)
            building.measure_show(report, wide)
            building.measure_reading(report, wide)
        if "million" in parts:
            cold = building.measure_build(report, wide, Targets(None, memory=500, site=60, files=2500), repeats=1)
            widest, targets = workload("wide", 1_000_000), Targets(None, memory=1500, site=600, files=20_000)
            seconds = building.measure_build(report, widest, targets, repeats=1).seconds
            report.add_ratio(f"Cold build, {widest}", seconds, str(wide), cold.seconds, 12)
            building.measure_pages(report, browser, widest, small)
        if "agent" in parts:
            cold = building.measure_build(report, agent, Targets(0.6, memory=500, site=160, files=None))
            building.measure_rebuild(report, agent, cold)
        if "runs" in parts:
            small_runs.measure_small_runs(report, browser, work)
            small_runs.measure_many_groups(report, browser, work)
        if "totals" in parts:
            totals.measure_totals(report, work)
        if archive:
            totals.measure_archive(report, work, archive.resolve())
        if "publish" in parts:
            small_runs.measure_publishing(report, work)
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
            converting.measure_inspect_site(report, work)
        if "jsonl" in parts:
            converting.measure_json_lines_cpu(report, work)
            converting.measure_json_lines(report, work)
        if "files" in parts:
            converting.measure_small_files(report, work)
        if "logs" in parts:
            log_folders.measure_building_again(report, work)
        for harness in large_documents.DOCUMENTS if "documents" in parts else ():
            large_documents.measure_large_document(report, work, harness)
        if "rivals" in parts:
            measure_rivals(report, browser, work)
    sys.exit(bool(report.missed))


main(prog_name="scripts/benchmark")
