"""Conversions of a large Inspect log, a very large JSON Lines file, and thousands of small files."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

from benchmarks import small_files
from benchmarks.measuring import EVALPRESS, MB, Cost, cost_of, cpu_seconds, start_cold, typical
from benchmarks.report import Report
from benchmarks.workloads import Author, write_json_lines

INSPECT = "inspect-ai==0.3.298"
_INSPECT_SIDE = Path(__file__).with_name("inspect_side.py")
_PARSE_AND_WRITE_LINES = (
    "import json, sys; open(sys.argv[2], 'w').writelines(json.dumps(json.loads(line)) for line in open(sys.argv[1]))"
)


def inspect_programs(work: Path) -> Path:
    """Inspect is no dependency of ours, so it gets an environment of its own."""
    programs = work / "inspect-environment/bin"
    if not (programs / "inspect").exists():
        cost_of(sys.executable, "-m", "venv", programs.parent)
        cost_of(programs / "python", "-m", "pip", "install", INSPECT)
    return programs


def inspect_log(work: Path) -> Path:
    """10,000 samples, written by Inspect itself. That takes some minutes, so it is kept."""
    folder, unfinished, author = work / "inspect-logs", work / "unfinished-logs", Author("cases")
    if not folder.exists():
        shutil.rmtree(unfinished, ignore_errors=True)
        cases = [
            {
                "id": f"item-{number:06}",
                "question": author.text(5),
                "answer": f"{author.text(1, 6)}\n\n**Result:** {number + (author.random() < 0.4)}",
                "target": str(number),
            }
            for number in range(10_000)
        ]
        (work / "cases.json").write_text(json.dumps(cases))
        cost_of(inspect_programs(work) / "python", _INSPECT_SIDE, "write", work / "cases.json", unfinished)
        unfinished.rename(folder)
    return next(folder.glob("*.eval"))


def inspect_bundle(work: Path, site: Path) -> list[object]:
    logs = inspect_log(work).parent
    return [inspect_programs(work) / "inspect", "view", "bundle", "--log-dir", logs, "--output-dir", site]


def convert(source: Path, root: Path) -> Cost:
    shutil.rmtree(root, ignore_errors=True)
    os.sync()
    return cost_of(*EVALPRESS, "convert", source, "-o", root)


def measure_inspect(report: Report, work: Path, repeats: int = 3) -> None:
    """Our whole command against Inspect's one call, without its imports."""
    log = inspect_log(work)
    read = [str(part) for part in (inspect_programs(work) / "python", _INSPECT_SIDE, "read", log)]
    pairs = [(convert(log, work / "converted"), float(subprocess.check_output(read))) for _ in range(repeats)]
    ours, theirs = typical(cost for cost, _ in pairs), statistics.median(seconds for _, seconds in pairs)
    report.add_ratio("Convert an Inspect log of 10,000 samples", ours.seconds, "`read_eval_log`", theirs, 1)


def measure_inspect_site(report: Report, work: Path, repeats: int = 3) -> None:
    site = work / "site-of-inspect"

    def cold(command: list[object]) -> Cost:
        start_cold(site)
        return cost_of(*command)

    commands = [*EVALPRESS, "build", inspect_log(work), "-o", site], inspect_bundle(work, site)
    turns = [list(map(cold, commands)) for _ in range(repeats)]
    ours, theirs = (typical(costs).seconds for costs in zip(*turns, strict=True))
    report.add_ratio("From Inspect's log to a site", ours, "`inspect view bundle`", theirs, 2.5)


def measure_small_files(report: Report, work: Path, files: int = 2000, repeats: int = 3) -> None:
    checkout, root, copies = work / "small-files", work / "converted-small-files", work / "copied-small-files"
    small_files.write_checkout(checkout, files)
    turns = []
    with chdir(checkout):
        for _ in range(repeats):
            shutil.rmtree(copies, ignore_errors=True)
            os.sync()
            loop = cost_of(sys.executable, small_files.__file__, "evals", copies)
            turns.append((loop, convert(Path("evals"), root), cost_of(*EVALPRESS, "convert", "evals", "-o", root)))
    baseline, first, again = (typical(costs).seconds for costs in zip(*turns, strict=True))
    for what, seconds, target in ((f"Convert {files:,} small files", first, 10), ("The same, unchanged", again, 3)):
        report.add_ratio(what, seconds, "a loop that parses and writes each", baseline, target)


def measure_json_lines_cpu(report: Report, work: Path) -> None:
    file, root = work / "rows-for-cpu.jsonl", work / "converted-rows"
    write_json_lines(file, 100 * MB)
    shutil.rmtree(root, ignore_errors=True)
    loop = cpu_seconds(sys.executable, "-c", _PARSE_AND_WRITE_LINES, file, work / "copied.jsonl")
    for what, target in (("Convert 100 MB of JSON Lines", 12), ("The same, unchanged", None)):
        began = time.perf_counter()
        seconds = cpu_seconds(*EVALPRESS, "convert", file, "-o", root)
        detail = f"{time.perf_counter() - began:.1f} s by the clock; {seconds / loop:.0f} × a loop that copies each row"
        report.add(what, seconds, "s of CPU", target, detail)
    shutil.rmtree(root)


def measure_json_lines(report: Report, work: Path) -> None:
    file, costs = work / "rows.jsonl", []
    for size in (100 * MB, 1000 * MB):
        write_json_lines(file, size)
        costs.append(convert(file, work / "converted"))
        shutil.rmtree(work / "converted")
    file.unlink()
    report.add("Convert 1 GB of JSON Lines", costs[1].megabytes, "MB of memory", 300)
    report.add_ratio("Its time", costs[1].seconds, "that of 100 MB", costs[0].seconds, 12)
