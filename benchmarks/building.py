"""Builds of the workloads: their time, memory and size, and what their pages and the reading commands cost."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser

from benchmarks.measuring import EVALPRESS, MB, Cost, cost_of, file_sizes, start_cold, typical
from benchmarks.page_loads import Load, cold_load
from benchmarks.report import Report
from evalpress import Attempt, open_results


class Targets(NamedTuple):
    times_tar: float | None
    memory: float
    site: float
    files: float | None


@dataclass(frozen=True)
class Workload:
    profile: str
    attempts: int
    work: Path
    generator: Sequence[str]

    def __str__(self) -> str:
        return f"`{self.profile} {self.attempts}`"

    @property
    def root(self) -> Path:
        """Written when it is first asked for, and kept."""
        root, unfinished = self.work / f"{self.profile}-{self.attempts}", self.work / "unfinished"
        if not root.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            self.write(unfinished)
            unfinished.rename(root)
        return root

    @property
    def site(self) -> Path:
        return self.work / f"site-{self.profile}-{self.attempts}"

    def write(self, root: Path, *flags: str) -> None:
        cost_of(*self.generator, self.profile, self.attempts, root, *flags)

    def build(self, *flags: str, cold: bool) -> Cost:
        root = self.root
        start_cold(self.site) if cold else os.sync()
        return cost_of(*EVALPRESS, "build", root, "-o", self.site, *flags)

    def some_attempt(self) -> Attempt:
        attempts = open_results(self.root).snapshots[7].attempts
        return attempts[len(attempts) // 2]


def measure_build(report: Report, workload: Workload, targets: Targets, repeats: int = 3) -> Cost:
    archive = workload.work / "root.tar.gz"
    tar = ["tar", "czf", archive, "-C", workload.root, "."]
    cost_of("sh", "-c", 'tar cf - -C "$0" . | cat', workload.root)  # Warms the disk cache.
    tars, builds = zip(*[(cost_of(*tar), workload.build(cold=True)) for _ in range(repeats)], strict=True)
    archive.unlink()
    cold, sizes = typical(builds), file_sizes(workload.site)
    report.add_ratio(f"Cold build, {workload}", cold.seconds, "tar", typical(tars).seconds, targets.times_tar)
    report.add(f"Memory, {workload}", cold.megabytes, "MB", targets.memory)
    report.add(f"Site, {workload}", sum(sizes) / MB, "MB", targets.site)
    report.add(f"Site's files, {workload}", len(sizes), "files", targets.files)
    return cold


def measure_rebuild(report: Report, workload: Workload, cold: Cost, repeats: int = 3) -> None:
    """Leaves the root and the site as they were."""
    snapshots, before, costs = set(workload.root.glob("*/*/")), contents(workload.site), []
    for _ in range(repeats):
        workload.write(workload.root, "--day", "2")
        try:
            costs.append(workload.build(cold=False))
            changed = changed_share(before, contents(workload.site))
        finally:
            for added in set(workload.root.glob("*/*/")) - snapshots:
                shutil.rmtree(added)
        workload.build(cold=False)
    report.add_ratio(f"Rebuild after one new snapshot, {workload}", typical(costs).seconds, "cold", cold.seconds, 1 / 3)
    report.add(f"Bytes that it changes, {workload}", changed * 100, "%", 10)


def contents(site: Path) -> set[tuple[Path, int, int]]:
    """Each file with its size and a hash."""
    return {(file, file.stat().st_size, hash(file.read_bytes())) for file in site.rglob("*") if file.is_file()}


def changed_share(before: set[tuple[Path, int, int]], after: set[tuple[Path, int, int]]) -> float:
    return sum(size for _, size, _ in after - before) / sum(size for _, size, _ in after)


def link_load(browser: Browser, workload: Workload, repeats: int = 5, password: str = "") -> Load:
    """Until the attempt's transcript shows."""
    attempt = workload.some_attempt()
    return cold_load(browser, workload.site, f"#/attempt/{attempt.locator}", question_of(attempt), repeats, password)


def question_of(attempt: Attempt) -> str:
    """Its first line."""
    messages = [event for event in attempt.events() or [] if event.get("role") == "user" and "evalpress" not in event]
    return str(messages[0]["text"]).splitlines()[0]


def measure_pages(report: Report, browser: Browser, workload: Workload, small: Workload) -> None:
    overview, link = cold_load(browser, workload.site, "", "model-3"), link_load(browser, workload)
    report.add(f"Overview, {workload}", overview.kilobytes, "KB sent", 48, f"visible in {overview.seconds:.2f} s")
    report.add(f"A cold link, {workload}", link.kilobytes, "KB sent", 87)
    small.build(cold=False)
    report.add_ratio(f"Its time, {workload}", link.seconds, str(small), link_load(browser, small).seconds, 1.5)


def measure_show(report: Report, workload: Workload) -> None:
    show = [*EVALPRESS, "show", workload.some_attempt().locator, "--root", workload.root]
    start_cold()
    report.add(f"The first `show @locator`, {workload}", cost_of(*show).seconds, "s")
    shows, helps = zip(*[(cost_of(*show), cost_of(*EVALPRESS, "--help")) for _ in range(11)], strict=True)
    report.add_ratio(f"`show @locator`, {workload}", typical(shows).seconds, "`--help`", typical(helps).seconds, 3)


def measure_reading(report: Report, workload: Workload, repeats: int = 3) -> None:
    """`du -s` looks at every file and reads none, which is the least that can notice an edit."""
    one, other, *_ = open_results(workload.root).experiments
    commands = {
        "`show`": (["show"], 0.8),
        "`board`": (["board"], 0.8),
        "`compare`": (["compare", one, other], 0.8),
        "`show EXPERIMENT`": (["show", one], 0.2),
    }
    lines = [
        ["du", "-s", workload.root],
        *([*EVALPRESS, *words, "--root", workload.root] for words, _ in commands.values()),
    ]
    start_cold()
    report.add(f"The first `show`, {workload}", cost_of(*lines[1]).seconds, "s")
    _, *turns = ([cost_of(*line) for line in lines] for _ in range(1 + repeats))  # The first completes the index.
    baseline, *times = (typical(costs).seconds for costs in zip(*turns, strict=True))
    for (name, (_, target)), seconds in zip(commands.items(), times, strict=True):
        report.add_ratio(f"{name} again, {workload}", seconds, "`du -s`", baseline, target)
