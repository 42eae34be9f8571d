"""What is too large for a page comes from packs, and is then as it would be in the page."""

import json
import re

import pytest
from playwright.sync_api import expect

from site_builder import build_site
from site_builder.pages import shown_measures
from tests.support import digests, write_run

TASKS = [f"Task <b>{number:02}" for number in range(30)]
EXPERIMENT = "experiments/h--m0-3/index.html"


@pytest.fixture
def root(tmp_path):
    for model in range(4):
        for step in range(20):
            totals = [
                {"benchmark": task, "measure": name, "value": (1 + at + step + model) / 64, "stderr": 0.01, "n": n}
                for at, task in enumerate([*TASKS, "wiki"] if (model, step) == (0, 3) else ["wiki"])
                for name, n in (("acc", 12_000), ("loss", None))
            ]
            write_run(tmp_path / "root", f"h/m{model}-{step}", {}, series=f"m{model}", step=step, totals=totals)
    return tmp_path / "root"


def test_a_long_table_of_totals_is_drawn_as_a_short_one_is(page, root, tmp_path, monkeypatch):
    def rows_in(site):
        page.goto((build_site(root, tmp_path / site).output / EXPERIMENT).as_uri() + "#/?totals.sort=-value")
        expect(page.locator(".totals tbody tr").first).to_contain_text("wiki")
        return page.locator(".totals tbody tr").evaluate_all("rows => rows.map(row => row.outerHTML)")

    packed = rows_in("packed")
    monkeypatch.setattr(shown_measures, "_MOST_TOTALS_IN_A_PAGE", 100)
    assert packed == rows_in("whole")
    assert len(packed) == 62
    pages = [(tmp_path / site / EXPERIMENT).read_text("utf-8") for site in ("packed", "whole")]
    assert len(pages[0]) * 2 < len(pages[1])
    assert "<td>Task &lt;b&gt;11<td>acc 23.4% (" in pages[0]
    assert len(json.loads((tmp_path / "packed" / EXPERIMENT).with_name("summary.json").read_bytes())["headlines"]) == 31


@pytest.mark.parametrize("flags", [("-o", "site"), ("-o", "site/index.html", "--single-file")])
def test_a_packed_table_of_steps_leads_to_its_row_among_packed_totals(page, run, root, tmp_path, flags):
    run("build", root, *flags)
    page.goto((tmp_path / "site/index.html").as_uri())
    page.locator("#benchmarks").get_by_role("link", name="wiki").click()
    expect(page.locator("[data-packs] .chart").get_by_role("button", name="Download SVG")).to_have_count(2)
    page.get_by_role("row", name=re.compile(r"^3 .*53")).get_by_role("link", name="53").click()
    expect(page.locator(".totals tr:target")).to_contain_text("wiki")
    expect(page.locator(".totals tr:target")).to_be_in_viewport()


def test_an_unchanged_page_keeps_its_packs_and_gets_a_lost_one_back(root, tmp_path):
    site = build_site(root, tmp_path / "site").output
    cold = digests(site)
    assert digests(build_site(root, site).output) == cold
    (site / "data" / (re.search(r'data-packs="(\w+)', (site / EXPERIMENT).read_text("utf-8"))[1] + ".js")).unlink()
    assert digests(build_site(root, site).output) == cold
