"""The comparison and the matrix, on untidy histories."""

import pytest
from playwright.sync_api import expect

from evalpress.settings import Settings
from evalpress.settings.defaults import GroupSettings
from tests.support import day, write_run

EVALS = [f"e{number}" for number in range(36)]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def scored(**scores):
    return {"verdict": "skipped", "evalpress": {"ungraded": True, "scores": scores}}


def total(benchmark, measure, value, stderr=None):
    return {"benchmark": benchmark, "measure": measure, "value": value} | ({"stderr": stderr} if stderr else {})


def chips(page):
    return page.locator("#view .chips button")


def options(page, label):
    return page.get_by_label(label, exact=True).locator("option")


def test_the_regression_after_a_rerun_of_one_eval_is_found(page, visit, root):
    write_run(root, "g/a", dict.fromkeys(EVALS, "passed") | {"e35": "errored", "retired": "passed"})
    write_run(root, "g/a", {"e35": "failed"}, started_at=day(2))
    write_run(root, "g/a", dict.fromkeys(EVALS, "passed") | dict.fromkeys(EVALS[:23], "failed"), started_at=day(3))
    visit("experiments/g--a/index.html")
    page.get_by_role("link", name="What changed in the last run").click()
    expect(page.locator(".judgement h2")).to_have_text("Worse")
    expect(page.locator(".judgement")).to_contain_text("97.2% → 36.1% on 36 shared evals (p < 0.001)")
    expect(chips(page)).to_have_text(["Broke 23", "Fixed 1"])
    expect(page.locator(".side-name").first).to_contain_text("g/a, previous results from 2 runs")
    expect(options(page, "New run")).to_contain_text(["Current", "36 evals · 36.1%", "1 eval · 0.0%", "37 evals"])
    page.get_by_label("New run").select_option(index=2)
    expect(chips(page)).to_have_text(["Errored before, failed now 1"])
    page.get_by_role("button", name="Swap").click()
    expect(chips(page)).to_have_text(["Failed before, errored now 1"])


def test_an_unfinished_run_lacks_what_it_did_not_get_to_and_a_first_run_has_no_base(page, visit, root):
    write_run(root, "a", dict.fromkeys("xyz", "passed"))
    write_run(root, "a", {"x": "passed"}, started_at=day(2), finished=False, known_eval_ids=["x", "y"])
    visit("#/compare?base=previous&new=a")
    expect(chips(page)).to_have_text(["Missing 1"])
    first = options(page, "New run").last.get_attribute("value")
    visit(f"#/compare?base=previous&new={first}")
    expect(page.locator("#view .notice")).to_contain_text("No earlier run")


def test_scores_and_amounts_are_judged_and_their_evals_listed(page, visit, root):
    for name, drop, cost in [("g/a", 0, 0.5), ("g/b", 2, 0.25)]:
        evals = {f"e{n}": scored(words=9, rating=5 - drop * (n > 0)) | {"estimatedCostUSD": cost} for n in range(10)}
        write_run(root, name, evals)
    visit("#/compare?base=g--a&new=g--b")
    expect(page.locator(".judgement")).to_contain_text("Worse−1.80, 95% interval −2.25 to −1.35rating 5.00 → 3.20")
    expect(chips(page)).to_have_text(["Got worse 9"])
    page.get_by_label("Measure").select_option("cost")
    page.reload()
    expect(page.locator(".judgement")).to_contain_text("Better−$0.25")
    visit("#/matrix?group=g&differ=1")
    expect(page.locator(".matrix tbody tr").first).to_contain_text("○ 5○ 3")
    visit("experiments/g--b/index.html")
    expect(page.locator(".rows th")).to_have_text(["Verdict", "Eval", "Reason", "rating", "Cost"])
    visit("#/compare?base=g--a&new=g--b", Settings(groups={"g": GroupSettings(measure="rating", direction="lower")}))
    expect(page.locator(".judgement h2")).to_have_text("Better")


def test_totals_are_judged_unpaired_and_corrected_for_their_number(page, visit, root):
    for step, (piqa, sciq, ppl) in enumerate([(0.5, 0.5, 900), (0.53, 0.3, 40)]):
        totals = [total("piqa", "acc", piqa, 0.01), total("sciq", "acc", sciq, 0.01), total("wiki", "ppl", ppl)]
        write_run(root, f"lm/s{step}", {}, totals=[*totals, total("arc", "acc", 0.2, 0.01)], series="s", step=step)
    visit("#/compare")
    expect(page.locator(".judgement")).to_contain_text("Worse4 benchmarks: 1 worse, 1 not judged, 2 within noise")
    expect(page.locator(".differences tbody th")).to_have_text(["sciq", "wiki", "piqa", "arc"])
    expect(page.locator("#view")).not_to_contain_text("same result")
    page.get_by_role("link", name="piqa").click()
    expect(page.locator(".judgement")).to_contain_text("Better+3.0 points")
    expect(page.locator(".judgement")).to_contain_text("from totals, unpaired (p = 0.034)")
    visit("#/matrix")
    expect(page.locator("#view .empty")).to_contain_text("totals only")


def test_only_what_pairs_is_offered_and_groups_are_paired_on_request(page, visit, root):
    for name, evals in {"g/a": "xy", "g/apart": "z", "g/b": "x", "g/empty": "", "h/a": "xy"}.items():
        write_run(root, name, dict.fromkeys(evals, "failed" if name == "h/a" else "passed"))
    visit("#/compare")
    expect(options(page, "New")).to_have_text(["a · 2 evals · 100.0%", "b · 1 eval · 100.0%"])
    expect(options(page, "Base")).to_have_count(1)
    visit("#/compare?base=g--empty&new=g--empty")
    expect(page.locator("#view .notice")).to_contain_text("nothing to pair")
    expect(page.locator("#view")).not_to_contain_text("same result")
    visit("#/compare?base=g--a&new=h--a")
    page.get_by_role("link", name="pair them anyway").click()
    expect(chips(page)).to_have_text(["Broke 2"])
    page.get_by_role("link", name="y", exact=True).click()
    expect(page.locator("#view tbody th")).to_have_text(["g/a", "h/a"])


def test_the_same_result_is_claimed_only_when_no_score_moved_either(page, visit, root):
    for name, bleu in {"a": 30, "b": 30, "c": 20}.items():
        write_run(root, name, {"x": {"verdict": "passed", "evalpress": {"scores": {"bleu": bleu}}}, "y": "skipped"})
    visit("#/compare?base=a&new=b")
    expect(page.get_by_text("Every eval has the same result in both.")).to_be_visible()
    visit("#/compare?base=a&new=c")
    expect(page.locator("#view .rows")).to_contain_text("bleu 30 → 20")


def test_the_matrix_counts_outcomes_shows_a_series_once_and_fits_a_phone(page, visit, root):
    for effort, step in [("low", 1), ("low", 2), ("high", 2)]:
        evals = {"x": ["passed"] * 9 + ["failed"]}
        write_run(root, f"g/codex-luna--{effort}-step{step}", evals, series=effort, step=step)
    page.set_viewport_size({"width": 390, "height": 800})
    visit("#/matrix")
    expect(page.locator(".matrix thead th")).to_have_text(["Eval", "Passed", "…high…", "…low…"])
    expect(page.locator(".matrix .counts")).to_have_text(["✓9✕1"] * 2)
