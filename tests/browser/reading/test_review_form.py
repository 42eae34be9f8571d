"""Reviewing under `evalpress view`, and what every site shows of it."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

from playwright.sync_api import expect

from evalpress import compute_locator, open_results
from tests.site_builder.publishing.remotes import git
from tests.support import day, write_run

FIRST = compute_locator("e", day(1), "a", 0)


def review_in(root, locator=FIRST):
    return open_results(root).resolve(locator).review


def keys(page, text, *then):
    page.keyboard.type(text)
    for key in then:
        page.keyboard.press(key)


def test_failures_are_reviewed_by_keyboard_without_losing_the_place_or_a_draft(view, page, tmp_path):
    write_run(tmp_path / "other", "other", {"z": "passed"})
    write_run(root := tmp_path / "root", "e", dict.fromkeys("abc", "failed"))
    address = view("other", "root")
    page.goto(f"{address}#/attempt/{FIRST}?list=e&verdict=failures")
    expect(page.get_by_text("1 of 3")).to_be_visible()
    keys(page, "n<b>Fine</b>", "Enter")
    keys(page, "tslip, odd", "Enter", "p")
    expect(page.locator(".review")).to_contain_text("The grader said ✕ failed")
    expect(page.locator(".note")).to_contain_text("<b>Fine</b>")
    keys(page, "t", "ControlOrMeta+a")
    keys(page, "odd", "Enter")
    expect(page.locator(".review .tag")).to_have_text(["odd"])
    keys(page, "x")
    expect(page.locator("h1:visible")).to_have_text("✕ failed a")
    keys(page, "u")
    expect(page.locator("h1:visible")).to_have_text("✓ passed a")
    assert (review_in(root).verdict, review_in(root).tags) == ("passed", ["odd"])
    keys(page, "nHalf a tho")
    overview = page.context.new_page()
    overview.goto(address)
    expect(overview.locator(".leaderboard")).to_contain_text("33")
    expect(page.get_by_label("Note")).to_be_focused()
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("Half a tho")
    expect(page.get_by_text("1 of 3")).to_be_visible()
    keys(page, "j")
    expect(page.get_by_text("2 of 3")).to_be_visible()
    keys(page, "t" + "x" * 101, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("is not a tag")
    expect(page.get_by_label("Tags")).to_have_value("x" * 101)


def test_a_built_site_shows_the_review_and_has_no_form(page, visit, run, tmp_path):
    write_run(tmp_path / "root", "e", {"a": "failed"})
    run("annotate", FIRST, "--root", "root", "--verdict", "passed", "--note", "Fine", "--reviewer", "made-up")
    visit(f"#/attempt/{FIRST}")
    expect(page.locator("h1:visible")).to_have_text("✓ passed a")
    expect(page.locator(".note")).to_contain_text("Finemade-up, ")
    expect(page.locator(".review-form")).to_have_count(0)
    page.get_by_role("button", name="Copy as a prompt").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith('The eval "a" passed')


def test_a_harnesss_own_output_says_why_it_has_no_form(view, page, run, tmp_path):
    (tmp_path / "r.xml").write_text('<testsuite timestamp="2026-03-01T08:00:00"><testcase name="a"/></testsuite>')
    run("convert", "r.xml", "-o", "root")
    (attempt,) = open_results(tmp_path / "root").attempts()
    page.goto(f"{view('r.xml')}#/attempt/{attempt.locator}")
    expect(page.locator(".summary .notice")).to_contain_text("evalpress convert")
    expect(page.locator(".review-form")).to_have_count(0)


def test_only_the_servers_own_page_can_write(view, tmp_path):
    write_run(root := tmp_path / "root", "e", {"a": "failed"})
    host = urlsplit(view("root")).netloc

    def ask(method, path, body=None, headers=()):
        connection = HTTPConnection(host)
        connection.request(method, path, body and json.dumps(body), dict(headers))
        response = connection.getresponse()
        return response.status, response.read().decode()

    token = ask("GET", "/")[1].split('data-token="')[1].split('"')[0]
    own = {"Origin": f"http://{host}", "X-Evalpress-Token": token}
    said = {"locator": FIRST, "experiment": "e", "eval": "a", "verdict": "passed"}
    foreign = {"Origin": "http://elsewhere.test"}
    for wrong in ({"X-Evalpress-Token": "é"}, foreign, {**foreign, "Host": "elsewhere.test"}):
        assert ask("POST", "/_review", said, own | wrong)[0] == 403
    assert ask("POST", "/_review", None, own | {"Content-Length": "1000001"})[0] == 413
    assert "error" in json.loads(ask("POST", "/_review", said | {"tags": [1]}, own)[1])
    assert not review_in(root)
    ask("POST", "/_review", said, own)
    assert review_in(root).verdict == "passed"


def test_view_starts_on_an_empty_folder_and_adds_a_final_slash(view, page, tmp_path):
    (tmp_path / "root").mkdir()
    page.goto(address := view("root"))
    expect(page).to_have_title("No results yet")
    write_run(tmp_path / "root", "e", {"a": "passed"})
    expect(page.locator(".leaderboard")).to_be_visible()
    page.goto(f"{address}experiments/e")
    expect(page).to_have_url(f"{address}experiments/e/")
    page.errors[:] = [error for error in page.errors if "404" not in error]


def test_from_a_weak_slice_to_a_correction_that_lasts_until_it_is_undone(view, page, run, tmp_path):
    def convert(*more):
        rows = ["a,hard,failed,Rounding slip", "b,hard,failed,Rounding slip", "c,easy,passed,", "d,easy,passed,", *more]
        (tmp_path / "e.csv").write_text("\n".join(["id,difficulty,verdict,error", *rows]))
        run("convert", "e.csv", "-o", "root", "--experiment", "e", "--started-at", "2026-03-01T08:00:00Z")

    def published(name):
        run("publish", "root", "--results-branch", "results")
        git(tmp_path, "clone", "--branch", "results", "remote.git", f".{name}")
        return open_results(tmp_path / f".{name}").resolve(locator).outcome

    git(tmp_path, "init", "--bare", "remote.git")
    git(tmp_path, "init")
    git(tmp_path, "remote", "add", "origin", str(tmp_path / "remote.git"))
    convert()
    page.goto(slices := f"{view('root')}experiments/e/#/?by=difficulty")
    hard = page.locator(".sliced tbody tr", has_text="hard")
    expect(hard).to_contain_text("0.0%")
    expect(hard).not_to_contain_text("50.0%")
    hard.locator("a, button").first.click()
    page.get_by_role("link", name="a", exact=True).click()
    expect(page.locator(".reason")).to_contain_text("Rounding slip")
    locator = page.locator("aside code").inner_text()
    page.goto(page.url.split("#")[0] + "#/search?q=Rounding+slip&in=all")
    expect(page.locator(".hit-heading")).to_have_count(2)
    page.locator(".hit-heading", has_text=locator).get_by_role("link").first.click()
    page.get_by_role("button", name="Pass").click()
    expect(page.get_by_text("Saved as passed.")).to_be_visible()
    page.goto(slices)
    expect(hard).to_contain_text("50.0%")
    correction = review_in(tmp_path / "root", locator).entries[0]["id"].rpartition(".")[0]
    convert("e,easy,passed,")
    assert published("corrected") == "passed"
    run("undo", correction, "--root", "root")
    assert published("undone") == "failed"
    expect(hard).not_to_contain_text("50.0%")
