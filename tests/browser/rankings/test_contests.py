from playwright.sync_api import expect

from evalpress import open_results
from tests.support import write_run


def test_wins_ties_and_losses_are_counted_and_lead_to_their_attempts(page, visit, tmp_path):
    for model, contests in {"heron": ["win", "win", "tie", "loss"], "wren": ["loss", "loss", "win", "loss"]}.items():
        duels = {f"q{at}": {"verdict": "ungraded", "opponent": "lark", "contest": it} for at, it in enumerate(contests)}
        write_run(tmp_path / "root", f"chat/{model}", duels | {"unjudged": "errored"})
    heron = open_results(tmp_path / "root").current().experiments["chat/heron"].figures
    assert (heron.scores["win_rate"].estimate.mean, heron.pass_rate, heron.exam_score) == (0.625, None, None)

    visit("index.html")
    first = page.locator(".leaderboard tbody tr").first
    expect(first).to_contain_text("heron")
    expect(first.locator(".counts a")).to_contain_text(["2 won", "1 tied", "1 lost", "errored"])
    first.get_by_role("link", name="1 lost").click()
    expect(page.locator("#attempt-list").get_by_role("link", name="q0")).to_have_count(0)
    page.locator("#attempt-list").get_by_role("link", name="q3").click()
    expect(page.locator(".reason")).to_contain_text("Lost to lark.")
