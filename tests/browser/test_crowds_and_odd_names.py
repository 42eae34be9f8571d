"""Groups of many experiments, and names that are long or mean something in a URL or to JavaScript."""

import random
from itertools import combinations

import pytest
from playwright.sync_api import expect

from site_builder import build_site
from site_builder.page_addresses import benchmark_file
from tests.support import day, write_run

FAMILIES = ["quokka", "numbat-large-instruct", "WOMBAT-MAX", "bilby-2026-03-01"]
ODD_IDS = ["数学", "a#b", "a?b=1&c", "100%", "%41", "a b+c", "__proto__", "constructor/toString", "x" * 300]
BOXES = "(all) => all.map((each) => each.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("crowds"), random.Random(1)
    for size in (15, 30):
        for number in range(size):
            skill, usage = chance.uniform(0.2, 0.9), {"costUSD": 10 ** chance.uniform(-3, -1)}
            usage |= {"inputTokens": 1, "outputTokens": 1}
            verdicts = chance.choices(["passed", "failed"], [skill, 1 - skill], k=12)
            evals = {f"f{n % 2}/e{n}": {"verdict": verdict, "usage": usage} for n, verdict in enumerate(verdicts)}
            write_run(folder / "root", f"g{size}/{FAMILIES[number % 4]}-{number}", evals)
    for name in ("__proto__", "long-name-" * 20):
        for number, verdict in enumerate(["passed", "failed"], 1):
            write_run(folder / "root", f"a #?%/{name}", dict.fromkeys(ODD_IDS, verdict), started_at=day(number))
    return build_site(folder / "root", folder / "site").output


def overlap(one, other):
    """A text's box is a little taller than its letters."""
    across = min(one["right"], other["right"]) - max(one["left"], other["left"])
    return across > 0 and min(one["bottom"], other["bottom"]) - max(one["top"], other["top"]) > 2


@pytest.mark.parametrize(("size", "width", "fewest"), [(15, 1360, 15), (30, 1360, 30), (15, 390, 15), (30, 390, 20)])
def test_a_crowded_cost_chart_names_its_points_without_collisions(page, site, size, width, fewest):
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((site / f"benchmarks/g{size}/index.html").as_uri())
    chart = page.locator(f"#group-g{size} .chart:visible")
    labels, points = (chart.locator(part).evaluate_all(BOXES) for part in (".label text:visible", "circle"))
    assert len(points) == size
    assert len(labels) >= fewest
    assert min(label["height"] for label in labels) >= 10
    assert not any(overlap(*pair) for pair in combinations(labels, 2))
    assert not any(overlap(label, point) for label in labels for point in points)


def test_the_folders_of_a_crowd_fit_across_the_page(page, site):
    page.goto((site / "benchmarks/g30/index.html").as_uri())
    expect(page.locator("#group-g30 .heat thead th")).to_have_text(["Experiment", "f0", "f1"])
    expect(page.locator("#group-g30 .heat tbody tr")).to_have_count(30)


def test_a_long_name_does_not_swell_a_heading_or_a_legend(page, site):
    page.goto((site / benchmark_file("a #?%")).as_uri())
    assert max(box["height"] for box in page.locator("thead, .legend").evaluate_all(BOXES)) < 80
    page.get_by_role("link", name="Where they differ").first.click()
    assert page.locator(".matrix thead").bounding_box()["height"] < 80


@pytest.mark.parametrize("name", ODD_IDS, ids=lambda name: name[:20])
def test_an_odd_id_is_found_and_followed_through_every_view(page, site, name):
    page.goto((site / benchmark_file("a #?%")).as_uri())
    page.get_by_role("link", name="__proto__", exact=True).first.click()
    page.get_by_label("Filter by id or reason").fill(name)
    expect(page.get_by_role("status")).to_contain_text("of 9 attempts")
    page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("link", name="Across experiments and time").click()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.locator("#view tbody tr")).to_have_count(4)
    page.get_by_role("link", name="a #?%", exact=True).click()
    expect(page.get_by_role("heading", level=1)).not_to_have_text(name)
    expect(page.get_by_role("rowheader", name=name, exact=True)).to_be_visible()
