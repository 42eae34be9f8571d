"""Lists, facets and the matrix of a made-up archive with long names and several benchmarks."""

import json

import pytest
from playwright.sync_api import expect

from evalpress import compute_locator
from site_builder import build_site
from tests.support import day, write_run

TASKS = {"multi_turn_long_context": 120, "live_parallel_multiple": 40, "other": 10}
LIST = "experiments/g--wide/index.html"
IS_WHOLE = "(each) => each.scrollWidth <= each.clientWidth"


def evals_of(tasks, shift=0):
    def fields(task, n):
        return {
            "verdict": "failed" if (n + shift) % len(task) < 3 else "passed",
            "durationMs": 100 * n,
            "usage": {"inputTokens": 900_000, "outputTokens": n, "costUSD": 1.5},
            "scores": {"a_score_with_quite_a_long_name_of_its_own": n % 7},
            "metadata": {"kind": f"multi_turn_checker:instance_state_mismatch_{n % 2}"},
        }

    return {f"{task}/{task}_{n}": fields(task, n) for task in tasks for n in range(TASKS[task])}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    root = tmp_path_factory.mktemp("archive") / "root"
    runs = [("wide", TASKS, 1), ("wide", TASKS, 2), ("narrow", ["live_parallel_multiple"], 1)]
    for name, tasks, number in runs:
        totals = [{"benchmark": task, "measure": "accuracy", "value": 0.5} for task in tasks]
        write_run(root, f"g/{name}", evals_of(tasks, number), started_at=day(number), evalpress={"totals": totals})
    return root, build_site(root, root.parent / "site").output.as_uri()


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("path", [LIST, "index.html#/matrix", "index.html#/compare?base=previous&new=g--wide"])
def test_a_name_without_room_keeps_its_end(page, archive, width, path):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{archive[1]}/{path}")
    end = page.locator(".rows .long-name > :last-child").first
    cell = end.locator("xpath=ancestor::*[@title][1]")
    assert cell.get_attribute("title").endswith(end.text_content())
    inner, outer = end.bounding_box(), cell.bounding_box()
    assert inner["x"] + inner["width"] <= outer["x"] + outer["width"]


def test_nothing_is_clipped_or_wrapped_at_1280_pixels(page, archive):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(f"{archive[1]}/{LIST}")
    page.get_by_role("button", name="Facets").click()
    for name in ("Pass rate by folder", "Scores"):
        assert page.get_by_role("region", name=name).evaluate(IS_WHOLE)
    link = page.get_by_role("region", name="Runs").get_by_role("link", name="Compare with previous").bounding_box()
    assert link["x"] + link["width"] < 1280
    counts = page.get_by_role("group", name="kind", exact=True).locator("label > :last-child")
    expect(counts).to_have_text(["85", "85"])
    assert counts.first.bounding_box()["height"] < 25


def test_benchmarks_with_one_measure_share_a_table_and_a_scale(page, archive):
    page.goto(f"{archive[1]}/{LIST}#/?by=duration_ms")
    expect(page.locator(".sliced table")).to_have_count(1)
    expect(page.locator(".sliced .first")).to_have_count(3)
    sizes = page.locator(".sliced td[data-value]:last-child").evaluate_all(
        "cells => cells.map(each => [Math.abs(each.dataset.value), +each.querySelector('.fill').getAttribute('width')])"
    )
    scales = [width / value for value, width in sizes if value > 1e-9]
    assert len(scales) > 2
    assert scales == pytest.approx([scales[0]] * len(scales))


def test_ranges_are_alternatives_as_in_the_terminal(page, run, archive):
    page.goto(f"{archive[1]}/{LIST}")
    page.get_by_role("button", name="Facets").click()
    labels = page.get_by_role("group", name="duration_ms", exact=True).locator("label")
    chosen = [labels.first, labels.nth(2), labels.last]
    count = sum(int(each.locator("> :last-child").inner_text()) for each in chosen)
    for each in chosen:
        each.locator("input").check()
    expect(page.locator(".facets :checked")).to_have_count(3)
    expect(page.get_by_role("status")).to_have_text(f"{count} of 170 attempts")
    flags = [f"--where={each}" for each in page.locator(".in-force span").all_text_contents()]
    exported = run("export", archive[0], "--experiment", "g/wide", "--format", "jsonl", *flags).stdout
    assert len(list(map(json.loads, exported.splitlines()))) == count


def test_the_matrix_shows_one_benchmark_and_those_who_ran_it(page, archive):
    page.goto(f"{archive[1]}/index.html#/matrix")
    status, columns = page.locator("#view [role=status]"), page.locator(".matrix thead .c-marks")
    expect(status).to_have_text("40 of 40 evals")
    expect(columns).to_have_count(2)
    page.get_by_label("Benchmark").select_option("other")
    expect(columns).to_have_text(["wide"])
    expect(page.get_by_text("not run")).to_have_count(0)
    page.get_by_label("Benchmark").select_option("*")
    expect(status).to_have_text("170 of 170 evals")
    page.goto(f"{archive[1]}/index.html#/matrix?group=g&folder=multi_turn_long_context")
    expect(status).to_have_text("120 of 120 evals")


def test_a_list_shows_tags(page, visit, run, tmp_path):
    write_run(tmp_path / "root", "g/a", {"a": "failed", "b": "failed"})
    run("annotate", compute_locator("g/a", day(1), "b", 0), "--tag", "bad-key", "--root", tmp_path / "root")
    visit("experiments/g--a/index.html")
    expect(page.locator(".rows tbody .tag")).to_have_text(["bad-key"])
