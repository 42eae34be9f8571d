import json

import pytest
from playwright.sync_api import expect

from tests.support import write_disputed_quiz


@pytest.mark.parametrize("only", ["", "failed", "passed", "suspects"])
def test_the_matrix_lists_what_the_command_does(page, visit, run, tmp_path, only):
    write_disputed_quiz(tmp_path / "root")
    evals = json.loads(run("evals", "--root", "root", "--json", *(["--only", only] if only else [])).stdout)["evals"]
    visit("#/matrix?group=quiz")
    page.get_by_label("Which evals").select_option(only)
    expect(page.locator(".matrix td.c-count")).to_have_text([f"{it['passed']} of {it['graded']}" for it in evals])
    expect(page.locator(".matrix tbody th")).to_contain_text([each["eval"] for each in evals])


def test_a_suspect_is_one_click_from_an_attempt(page, visit, tmp_path):
    write_disputed_quiz(tmp_path / "root")
    visit("#/matrix?group=quiz&only=suspects")
    page.get_by_role("link", name="4 gave one wrong answer").click()
    expect(page.get_by_text("key of miskeyed").first).to_be_visible()
    assert "#/attempt/@" in page.url
