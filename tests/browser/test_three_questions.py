"""From the overview to the evidence, on the sample results."""

from playwright.sync_api import expect


def ranking(page, group):
    return page.locator(f"table[data-sortable='{group}'] tbody th a")


def open_benchmark(page, address, name):
    page.goto(address)
    page.get_by_role("region", name="Board").get_by_role("link", name=name, exact=True).click()


def test_which_is_better(page, address_of, sample_site):
    open_benchmark(page, address_of(sample_site), "quiz")
    expect(ranking(page, "quiz")).to_have_text(["dunnart-pro", "quokka-3", "numbat-mini"])
    quiz = page.locator("section.group").first
    quiz.get_by_role("button", name="Cost").click()
    quiz.get_by_role("button", name="Cost").click()
    expect(ranking(page, "quiz")).to_have_text(["numbat-mini", "quokka-3", "dunnart-pro"])
    page.go_back()
    expect(ranking(page, "quiz").first).to_have_text("dunnart-pro")
    expect(quiz.get_by_role("row", name="numbat-mini").first).to_contain_text("only 36 evals")
    quiz.get_by_role("link", name="shared evals").click()
    expect(quiz.locator("th[aria-sort=descending]")).to_have_text("Shared")

    quiz.get_by_role("link", name="Where they differ").click()
    differing = page.locator(".matrix tbody tr")
    expect(differing.first).to_be_visible()
    assert all("✓" in text and "✕" in text for text in differing.all_inner_texts())
    page.get_by_label("Only where they differ").uncheck()
    expect(differing).to_have_count(38)
    page.get_by_role("link", name="Attempt 0: failed").first.click()
    expect(page.locator(".reason")).to_contain_text("expected")


def test_what_changed(page, address_of, sample_site):
    open_benchmark(page, address_of(sample_site), "quiz")
    ranking(page, "quiz").get_by_text("quokka-3").click()
    expect(page.get_by_role("group", name="quiz: Pass rate").locator("circle")).to_have_count(3)
    page.get_by_role("link", name="What changed in the last run").click()
    expect(page.locator(".judgement h2")).to_have_text("Worse")
    expect(page.get_by_role("row", name="flags.prompt")).to_contain_text("answer-only")
    page.get_by_role("button", name="Swap").click()
    expect(page.locator(".judgement h2")).to_have_text("Better")
    page.go_back()
    expect(page.get_by_role("button", name="Always passed before")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="Side by side").first.click()
    expect(page.locator(".pair h2 .verdict")).to_have_text(["✓ passed", "✕ failed"])
    expect(page.locator(".pair .turn.user")).to_have_count(2)
    page.locator(".pair h2 a").last.click()
    page.get_by_role("link", name="Across experiments and time").click()
    expect(page.get_by_role("region", name="Runs of this eval").locator("tbody tr")).to_have_count(6)


def test_why_did_this_fail(page, address_of, sample_site):
    open_benchmark(page, address_of(sample_site), "repo-fixes")
    page.locator("tr[data-experiment='repo-fixes/numbat-mini'] a.failed").click()
    expect(page.get_by_role("status")).to_have_text("13 of 24 attempts")
    page.get_by_label("Folder", exact=True).select_option(label="feature")
    page.get_by_label("Filter by id or reason").fill("FREE_HOURS")
    expect(page.get_by_role("status")).to_have_text("3 of 24 attempts")
    page.reload()
    page.get_by_role("link", name="feature/merge-slots").first.click()
    expect(page.locator(".reason")).to_contain_text("free_hours(")
    expect(page.locator(".heading:visible")).to_contain_text("1 of 3")
    page.keyboard.press("j")
    expect(page.locator(".heading:visible")).to_contain_text("2 of 3")
    page.keyboard.press("k")
    expect(page.get_by_role("button", name="Previous")).to_be_disabled()

    expect(page.locator(".event .ansi-1").first).to_be_visible()
    expect(page.locator(".prose .t-keyword").first).to_be_visible()
    page.locator(".assertions a").first.click()
    expect(page.locator(".code-line.failed.is-target")).to_contain_text("assert")
    page.get_by_role("link", name="Trace").click()
    page.locator(".kind-tool .pick").first.click()
    expect(page.locator(".span-detail")).to_contain_text("tool")
    page.get_by_role("link", name="Diff").click()
    expect(page.locator(".code-line.passed").first).to_contain_text("+")
    page.get_by_role("link", name="Tools").click()
    expect(page.locator(".listed", has_text="pytest").first).to_be_visible()
    for _ in range(4):
        page.go_back()
    expect(page.locator(".code-line.is-target")).to_be_visible()

    page.get_by_role("button", name="Copy as a prompt").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    prompt = page.evaluate("navigator.clipboard.readText()")
    assert all(part in prompt for part in ("feature/merge-slots", "## Failed assertions", "def test_", "## Transcript"))


def test_search_finds_an_eval_and_takes_a_pasted_link(page, sample_site, samples):
    page.goto((sample_site / "experiments/quiz--quokka-3/index.html").as_uri())
    page.keyboard.press("/")
    page.keyboard.type("lesotho\n")
    page.get_by_role("link", name="geography/around-lesotho").click()
    expect(page.get_by_role("region", name="Runs of this eval")).to_contain_text("dunnart-pro")
    attempt = next(samples.attempts())
    page.get_by_role("search").get_by_role("searchbox").fill(
        f"https://example.org/x/#/attempt/{attempt.locator}?tab=raw"
    )
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(attempt.id)


def test_figures_and_first_rows_read_without_javascript(browser, sample_site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((sample_site / "index.html").as_uri())
        expect(page.get_by_role("row", name="dunnart-pro").first).to_contain_text("92%")
        page.locator("#group-quiz").click()
        expect(page.locator("tr[data-experiment='quiz/dunnart-pro']")).to_contain_text("92%")
        ranking(page, "quiz").first.click()
        expect(page.locator(".rows tbody tr")).to_have_count(30)


def test_the_chosen_theme_lasts(page, serve, sample_site):
    page.goto(serve(sample_site))
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
