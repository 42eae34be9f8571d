"""Reports in a browser, choosing series, separate boards, and blocks copied from the site."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from evalpress import open_results
from tests.site_builder.pages.made_up_study import block, write_study
from tests.support import write_totals

PASSWORD = "seven herons wade upstream"
VALUE = "`evalpress board --column sums --step best --top 1 --percent --format value`"


@pytest.fixture
def report(tmp_path):
    write_study(tmp_path / "eval-results")
    locator = next(open_results(tmp_path / "eval-results").attempts()).locator
    commands = ["chart -c sums -c proofs", "board -c sums -c proofs", "compare engine=v1 engine=v2", f"show {locator}"]
    (tmp_path / "dot.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>')
    text = (
        f"# Early is best\n\nIt reaches {VALUE}. ![A dot](dot.svg)\n\n## One\n{''.join(map(block, commands))}\n## Two\n"
    )
    (file := tmp_path / "finding.md").write_text(text)
    return file


def address(tmp_path, page="index.html"):
    return f"{(tmp_path / 'eval-site').as_uri()}/{page}"


def test_a_report_reads_without_scripts_on_a_phone_and_prints(run, report, browser, tmp_path):
    run("build", "--report", report)
    with browser.new_context(java_script_enabled=False, viewport={"width": 375, "height": 700}) as context:
        page = context.new_page()
        page.goto(address(tmp_path))
        page.get_by_role("link", name="Early is best").click()
        for part in (".value", ".plot", ".block table", ".card .word", ".card dd"):
            expect(page.locator(part).first).to_be_visible()
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 375
        page.emulate_media(media="print")
        expect(page.locator(".top nav")).to_be_hidden()
        assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("options", [["--encrypt"], ["--single-file", "-o", "eval-site/index.html"]])
def test_a_report_works_encrypted_and_in_one_file(run, report, page, tmp_path, options):
    run("build", "--report", report, *options, env={"EVALPRESS_PASSWORD": PASSWORD})
    page.goto(address(tmp_path, "index.html?page=reports/finding/index.html"))
    if "--encrypt" in options:
        assert not any(b"Early is best" in file.read_bytes() for file in tmp_path.glob("eval-site/**/*.*"))
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Download SVG")).to_be_visible()
    assert page.get_by_alt_text("A dot").evaluate("image => image.naturalWidth") == 7
    page.get_by_role("link", name="Two", exact=True).click()
    expect(page.get_by_role("heading", name="Two")).to_be_in_viewport()
    page.locator(".value").click()
    expect(page.locator("h1")).to_have_text("Run of 2026-03-01 08:00")
    page.go_back()
    page.get_by_role("link", name="See the comparison").click()
    expect(page.locator("#view")).to_contain_text("Better")


def test_a_report_can_be_the_front_page_and_old_links_still_work(run, report, page, tmp_path):
    (tmp_path / "evalpress.toml").write_text('site.front = "finding.md"')
    run("build")
    page.goto(address(tmp_path))
    expect(page.locator("h1")).to_have_text("Early is best")
    page.locator(".card .locator").click()
    expect(page.locator("#view")).to_contain_text("What is")
    page.goto(address(tmp_path, "index.html#/?column=quiz"))
    expect(page.locator("#board table:visible thead a")).to_have_text(["quiz"])
    page.get_by_role("link", name="All results").click()
    expect(page.locator("#reports")).to_contain_text("It reaches 46.7.")


def test_view_shows_a_report_as_it_is_saved(report, page, view):
    page.goto(view("--report", "finding.md") + "reports/finding/index.html")
    report.write_text(block("bord"))
    report.write_text("# Late is best\n\nText.")
    expect(page.locator("h1")).to_have_text("Late is best", timeout=60_000)


def test_readers_choose_among_all_series_and_a_checkpoint_shows_its_own(run, page, tmp_path):
    for number in range(20):
        for step in (1, 2, 3):
            labels = {"series": f"s{number}", "step": step}
            write_totals(
                tmp_path / "eval-results", f"g/s{number}-step{step}", {"acc": number * step / 99}, labels=labels
            )
    run("build")
    page.goto(address(tmp_path, "benchmarks/g/index.html"))
    ends = page.locator(".chart .end text:visible")
    expect(ends).to_have_count(8)
    expect(page.locator("figcaption")).to_contain_text("8 of 20. Not shown: s11, s10")
    assert page.locator(".plot").bounding_box()["width"] > 1360 * 0.8
    page.get_by_role("button", name="Choose series").click()
    page.get_by_label("Find a series").fill("s2")
    page.get_by_role("button", name="Show only these").click()
    expect(ends).to_have_text(["s2"])
    page.goto(address(tmp_path, "benchmarks/g/index.html#/?series=s0&series=s1&series=gone"))
    page.reload()
    expect(page.locator("figcaption")).to_contain_text('2 of 20 series are shown. There is no series "gone" here.')
    upper, lower = sorted(each.bounding_box()["y"] for each in ends.all())
    assert lower - upper >= 12
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download SVG").click()
    assert len(ElementTree.parse(saved.value.path()).findall(".//{*}circle")) == 6
    page.locator('[data-series="s1"] circle').nth(1).click()
    expect(page.locator("#curve .is-here")).to_have_attribute("aria-label", re.compile("s1, step 2"))


def test_benchmarks_that_share_no_model_have_a_table_each(run, report, page, tmp_path):
    run("build")
    page.goto(address(tmp_path))
    printed = run("board", "--format", "markdown").stdout
    for fragment in ("", "#/?step=100"):
        page.goto(address(tmp_path) + fragment)
        expect(page.locator("#board select").first).to_have_value(fragment[-3:])
        tables = page.locator("#board table")
        expect(tables.first.locator("thead a")).to_have_text(["sums", "proofs"])
        expect(tables.last.locator("tbody td.rank")).to_have_text(["1", "2", "3"])
        expect(page.locator(".board-left-out:visible")).to_have_count(0)
    assert printed.count("| # |") == tables.count() == 2


def test_the_boards_head_stays_in_view(run, page, tmp_path):
    for number in range(60):
        write_totals(tmp_path / "eval-results", f"g/m{number}", {"a:acc": number / 60, "b:acc": 0.5})
    run("build")
    page.goto(address(tmp_path, "index.html#/?rows=all"))
    expect(page.locator("#board tbody tr")).to_have_count(60)
    page.locator("#board tbody tr").nth(45).scroll_into_view_if_needed()
    expect(page.locator("#board thead th").last).to_be_in_viewport()
    expect(page.locator("#board tbody tr").first).not_to_be_in_viewport()


def test_every_block_that_the_site_offers_builds(run, report, page, tmp_path):
    run("build")
    site, blocks = tmp_path / "eval-site", []
    (sums,), (heron,) = site.glob("benchmarks/custom-sums*"), site.glob("experiments/quiz-heron-engine-v1*")
    (better,), run_page = site.glob("experiments/quiz-heron-engine-v2*"), "2026-03-01T08-00-00"
    places = {
        "index.html": 2,
        "index.html#/?column=quiz&across=engine&sort=-v2": 1,
        f"benchmarks/{sums.name}/index.html#/?series=late": 3,
        "benchmarks/quiz/index.html": 2,
        "experiments/lab--late-step100/index.html": 3,
        f"experiments/{heron.name}/{run_page}.html": 2,
        f"index.html#/compare?base={heron.name}/{run_page}&new={better.name}&where=meta.level=easy": 1,
        "index.html#/slices?benchmark=quiz&by=meta.level": 1,
        "index.html#/matrix?group=quiz&only=failed": 1,
        f"experiments/{better.name}/index.html#/?folder=b&by=meta.level": 3,
        f"index.html#/attempt/{next(open_results(tmp_path / 'eval-results').attempts()).locator}": 1,
    }
    for place, fewest in places.items():
        page.goto("about:blank")
        page.goto(address(tmp_path, place), wait_until="networkidle")
        buttons = page.locator('button[title="For a report"]:visible')
        assert buttons.count() >= fewest, place
        for button in buttons.all():
            button.click()
            expect(button).to_have_text("Copied")
            blocks.append(page.evaluate("navigator.clipboard.readText()"))
    assert "```evalpress\nchart --column 'custom|sums' --over step --series late\n```\n" in blocks
    assert "```evalpress\nboard --column quiz --sort quiz@v2 --across engine\n```\n" in blocks
    report.write_text("\n".join(blocks))
    run("build", "--report", report)
    page.goto(address(tmp_path, "reports/finding/index.html"))
    expect(page.locator("figure")).to_have_count(len(blocks))
