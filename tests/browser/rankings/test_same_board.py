"""On made-up roots, drawn at random, the site and the terminal give the same board."""

import itertools
import json
import random
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from site_builder import build_site
from tests.support import write_run, write_totals

TASKS = [f"task{letter}" for letter in "abcdefghij"]
READ_ROWS = """(rows) => rows.map((row) => [
  row.querySelector(".rank").textContent, row.querySelector(".title").textContent,
  row.querySelector(".mean")?.textContent,
  [...row.querySelectorAll("td.number:not(.mean)")].map((cell) => (cell.querySelector("b") ?? cell).textContent),
])"""


def write_root(root, chance, is_sparse):
    for model, engine, prompt in itertools.product(("heron", "wren", "lark"), ("v9", "v10"), ("short", "long")):
        if prompt == "long" and chance.random() < 0.7:
            continue
        for step in (50, 400) if model == "lark" else (None,):
            tasks = [task for task in TASKS if chance.random() > (0.4 if is_sparse else 0.03)]
            totals = [
                {"benchmark": task, "measure": "acc", "value": chance.randrange(8) / 8, "stderr": error}
                for task in tasks
                for error in [chance.choice((None, 0.05, 0.1))]
            ]
            name = f"{model}-engine={engine}-prompt={prompt}"
            series = {"series": name, "step": step} if step else {}
            labels = {"engine": engine, "prompt": prompt}
            write_run(root, f"lm/{name}-{step or 0}", {}, model=model, labels=labels, totals=totals, **series)


def choices(chance):
    yield {}
    yield {"rows": "all"}
    for pivot in ({}, {"step": 50}, {"across": "engine"}, {"rows": "engine", "across": "model"}, {"rows": "prompt"}):
        columns = chance.sample(TASKS, chance.randint(1, 3))
        yield {"column": columns, **pivot}
        yield {"column": columns, "sort": columns[-1]} | ({} if "across" in pivot else pivot)


def terminal_rows(run, root, choice):
    """As the page's are read, with the figures from Markdown and the marks from JSON."""
    pairs = [(name, each) for name, own in choice.items() for each in (own if name == "column" else [own])]
    flags = [f"--{name}={value}" for name, value in pairs if value != "all"]
    board = json.loads(run("board", root, "--json", *flags).stdout)
    head, _, *lines = run("board", root, "--format=markdown", "--error=none", *flags).stdout.splitlines()
    rows = []
    for row, line in zip(board["rows"], lines, strict=False):
        texts = [each.split()[0].strip("*") for each in line.split("|")[3:-1]]
        mean = texts.pop(0) if "Mean" in head else None
        marks = ["★" * each["isBest"] + "≈" * each["isTied"] if each else "" for each in row["cells"]]
        figures = [mark + text for mark, text in zip(marks, texts, strict=True)]
        shown = figures if "column" in choice else figures[:8]
        rows.append([str(row["rank"] or ""), row["title"], mean, shown])
    return [row for row in rows if set(row[3]) != {"–"}]


@pytest.mark.parametrize("seed", range(2))
def test_the_site_and_the_terminal_give_the_same_board(page, run, tmp_path, seed):
    chance, root = random.Random(seed), tmp_path / "root"
    write_root(root, chance, is_sparse=seed == 1)
    address = (build_site(root, tmp_path / "site").output / "index.html").as_uri()
    for choice in choices(chance):
        asked = choice | ({"sort": f"-{choice['sort']}"} if "sort" in choice else {})
        page.goto("about:blank")
        page.goto(f"{address}#/?{urlencode(asked, doseq=True)}")
        expect(page.locator(".board [data-column]")).to_have_count(0 if choice else 8)
        found, expected = page.locator(".board tbody tr").evaluate_all(READ_ROWS), terminal_rows(run, root, choice)
        assert found == expected, choice


def test_a_suite_stands_for_its_members_until_it_is_opened(page, run, tmp_path):
    root = tmp_path / "root"
    write_totals(root, "lm/whole", {"sub_a:acc": 0.2, "sub_b:acc": 0.4, "other:acc": 0.5})
    write_totals(root, "lm/part", {"sub_a:acc": 0.9})
    (tmp_path / "evalpress.toml").write_text('suites.subs = { benchmarks = ["sub_*"], weight = "equal" }')
    run("build", root, "-o", tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    rows = page.locator(".board tbody tr")
    assert rows.evaluate_all(READ_ROWS) == terminal_rows(run, root, {}) == [["1", "whole", "40.0%", ["50.0%", "30.0%"]]]
    expect(page.locator(".board-left-out")).to_contain_text("1 row without a figure in these columnspart")
    page.get_by_role("link", name="2 members").click()
    expect(rows).to_have_count(2)
    assert rows.evaluate_all(READ_ROWS) == terminal_rows(run, root, {"column": ["subs/*"]})
    expect(page.locator(".board-left-out")).to_be_hidden()
