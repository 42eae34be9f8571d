"""The same 10,000 cases as a site of ours, of Allure 3 and of `inspect view bundle`."""

import json
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.building import question_of
from benchmarks.converting import convert, inspect_bundle, inspect_log
from benchmarks.measuring import EVALPRESS, MB, cost_of, file_sizes, start_cold, typical
from benchmarks.page_loads import cold_load
from benchmarks.report import Report
from evalpress import Attempt, open_results

ALLURE = "allure@3.18.0"


def measure_rivals(report: Report, browser: Browser, work: Path, repeats: int = 3) -> None:
    """Each tool starts from its own format. A link counts as open when the case's question shows."""
    log, root, site = inspect_log(work), work / "converted", work / "site-rival"
    convert(log, root)
    attempts = open_results(root).snapshots[0].attempts
    case = attempts[len(attempts) // 2]
    question = question_of(case)

    def measure(name: str, command: list[object], link: Callable[[], str], text: str = question) -> None:
        costs = []
        for _ in range(repeats):
            start_cold(site)
            costs.append(cost_of(*command))
        cost, sizes = typical(costs), file_sizes(site)
        report.add(f"{name}: build", cost.seconds, "s", detail=f"{cost.megabytes:,.0f} MB of memory")
        report.add(f"{name}: site", sum(sizes) / MB, "MB", detail=f"{len(sizes):,} files")
        load = cold_load(browser, site, link(), text, repeats)
        report.add(f"{name}: a cold link", load.kilobytes, "KB sent", detail=f"visible in {load.seconds:.2f} s")

    def allure_link() -> str:
        pages = site.glob("data/test-results/*.json")
        return "#" + next(page.stem for page in pages if json.loads(page.read_bytes())["name"] == case.id)

    allure = [_allure(work), "awesome", _write_allure_results(work / "allure-results", attempts), "--output", site]
    measure("evalpress", [*EVALPRESS, "build", root, "-o", site], lambda: f"#/attempt/{case.locator}")
    measure("Allure", allure, allure_link, case.id)  # It shows the question later, in a frame.
    measure("Inspect", inspect_bundle(work, site), lambda: f"#/logs/{log.name}/samples/sample/{case.id}/1")


def _allure(work: Path) -> Path:
    program = work / "allure/node_modules/.bin/allure"
    if not program.exists():
        cost_of("npm", "install", "--prefix", work / "allure", ALLURE)
    return program


def _write_allure_results(folder: Path, attempts: list[Attempt]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for number, attempt in enumerate(attempts):
        name, row = str(uuid.UUID(int=number)), attempt.row
        chat = "\n\n".join(f"{event['role']}: {event['text']}" for event in attempt.events() or [] if "role" in event)
        (folder / f"{name}-attachment.txt").write_text(chat, "utf-8")
        result = {
            "uuid": name, "historyId": attempt.id, "name": attempt.id, "fullName": attempt.id, "stage": "finished",
            "status": attempt.verdict, "statusDetails": {"message": row.reason}, "description": question_of(attempt),
            "start": number * 1000, "stop": number * 1000 + round(row.duration_ms or 0),
            "attachments": [{"name": "Transcript", "type": "text/plain", "source": f"{name}-attachment.txt"}],
        }  # fmt: skip
        (folder / f"{name}-result.json").write_text(json.dumps(result))
    return folder
