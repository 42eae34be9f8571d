"""Facets and breakdowns on the site, held to the terminal's figures."""

import json
import random
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from evalpress import ResultsWriter, wording
from site_builder import build_site
from site_builder.packs.pack_store import decode_pack
from tests.support import PRODUCER, day, write_run

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
LIST = "experiments/quiz--new/index.html"
SLICINGS = [
    ([], "difficulty"),
    ([], "tool"),
    (["difficulty=hard", "difficulty="], "meta.source.year"),
    (["year>=1990", "checked!=true"], "duration_ms"),
    (["difficulty~AS", "flag.shots=5"], "checked"),
]


def write_quiz(root):
    chance = random.Random(3)
    cases = [
        {"difficulty": chance.choice(["easy", "hard", None]), "year": chance.randrange(1950, 2020), "uid": f"u{n}"}
        | {"checked": n % 3 == 0, "source": {"year": chance.choice([125, 1250, 1350]) + n % 5 * 1000}}
        for n in range(120)
    ]
    with ResultsWriter(root, PRODUCER) as writer:
        for name, skill, tries in (("old", 0.4, 1), ("new", 0.7, 2)):
            run = writer.snapshot(
                experiment_id=f"quiz/{name}", agent="bot", started_at=day(1), completed_at=day(1),
                experiment={"flags": {"shots": 5}},
            )  # fmt: skip
            for n, metadata in enumerate(cases):
                for attempt in range(tries):
                    verdict = (
                        "passed" if chance.random() < skill - 0.3 * (metadata["difficulty"] == "hard") else "failed"
                    )
                    calls = [
                        {"type": "action.called", "callId": tool, "name": tool, "input": {}}
                        for tool in chance.sample(["grep", "edit", "shell"], chance.randrange(3))
                    ]
                    said = [
                        {"type": "message", "role": "user", "text": f"Question {n}? {SECRET}"},
                        {"type": "message", "role": "assistant", "text": f"<b>Answer {n}</b>"},
                    ]
                    record = {
                        "id": f"q{n}",
                        "attempt": attempt,
                        "verdict": verdict,
                        "durationMs": chance.randrange(9000),
                    }
                    run.write_attempt({**record, "evalpress": {"metadata": metadata}}, events=[*said, *calls])
    return root


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quiz")
    return write_quiz(folder / "root"), build_site(folder / "root", folder / "site").output


def asked(where, by):
    """As flags, and as a query."""
    pairs = [*(("where", each) for each in where), ("by", by)]
    return [f"--{name}={value}" for name, value in pairs], urlencode(pairs)


def shown_slices(page):
    expect(page.locator(".sliced tbody tr").first).to_be_visible()
    return page.locator(".sliced tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
    )


def drawn(word, mean, low, high):
    return f"{word(mean, 'rate')} {word(low, 'rate')} to {word(high, 'rate')}"


def cells_of(each):
    measure, rest = each["measure"], each["difference"]
    return [
        str(each["evals"]),
        drawn(wording.figure, measure["value"], measure["low"], measure["high"]),
        drawn(wording.change, rest["mean"], rest["low"], rest["high"]),
    ]


@pytest.mark.parametrize(("where", "by"), SLICINGS)
def test_breakdowns_agree_with_show(page, run, quiz, where, by):
    (root, site), (flags, query) = quiz, asked(where, by)
    ours = json.loads(run("show", "quiz/new", "--root", root, "--json", *flags).stdout)["by"]["slices"]
    page.goto(f"{site.as_uri()}/{LIST}#/?{query}")
    assert shown_slices(page) == [[each["value"], *cells_of(each)] for each in ours]
    both = json.loads(run("show", root, "--json", *flags).stdout)["by"]["slices"]
    expected = [[each["value"], each["experiment"].removeprefix("quiz/"), *cells_of(each)] for each in both]
    for view in ("slices?benchmark=quiz", "matrix?group=quiz"):
        page.goto("about:blank")
        page.goto(f"{site.as_uri()}/index.html#/{view}&{query}")
        assert sorted(shown_slices(page)) == sorted(expected)


@pytest.mark.parametrize(("where", "by"), SLICINGS)
def test_a_sliced_comparison_agrees_with_compare(page, run, quiz, where, by):
    (root, site), (flags, query) = quiz, asked(where, by)
    ours = json.loads(run("compare", "quiz/old", "quiz/new", "--root", root, "--json", *flags).stdout)
    page.goto(f"{site.as_uri()}/index.html#/compare?base=quiz--old&new=quiz--new&{query}")
    shown = shown_slices(page)
    expect(page.locator(".judgement h2")).to_have_text(ours["judgement"].capitalize())
    assert [cells[0] for cells in shown] == [each["value"] for each in ours["by"]["slices"] or ours["by"]["counts"]]
    for cells, each in zip(shown, ours["by"]["slices"], strict=False):
        change = each["difference"]
        test = "p < 0.001" if each["pValue"] < 0.001 else f"p = {each['pValue']:.3f}"
        assert cells[:4] == [
            each["value"], str(change["n"]), drawn(wording.change, change["mean"], change["low"], change["high"]),
            f"{each['judgement']} {test}",
        ]  # fmt: skip


@pytest.mark.parametrize("field", ["difficulty", "year", "checked"])
def test_each_value_keeps_what_it_counts_and_they_add_up_to_the_whole(page, quiz, field):
    page.goto(f"{quiz[1].as_uri()}/{LIST}")
    page.get_by_role("button", name="Facets").click()
    labels = page.get_by_role("group", name=field, exact=True).locator("label").all()
    counts = [int(label.locator("span").last.inner_text()) for label in labels]
    assert sum(counts) == 240
    for label, count in zip(labels, counts, strict=True):
        label.locator("input").press("Space")
        expect(page.get_by_role("status")).to_have_text(f"{count} of 240 attempts")
        page.keyboard.press("Space")
        expect(page.get_by_role("status", include_hidden=True)).to_have_text("")


def test_a_condition_that_cannot_be_applied_says_why(page, quiz):
    page.goto(f"{quiz[1].as_uri()}/{LIST}#/?where=uid=u1&where=nothing=1&where=year>soon")
    causes = ["cannot slice by meta.uid", 'has a field "nothing"', "needs a number"]
    expect(page.get_by_role("alert")).to_contain_text(causes)


def test_lists_show_the_masked_start_of_question_and_answer(page, quiz):
    page.goto(f"{quiz[1].as_uri()}/{LIST}")
    expect(page.locator(".rows tbody tr[aria-rowindex='2']")).to_contain_text(
        re.compile(r"Question 0\?.*<b>Answer 0</b>")
    )
    assert not any(SECRET[4:16] in json.dumps(decode_pack(pack.read_bytes())) for pack in quiz[1].glob("data/*.js"))


def test_the_breadcrumb_returns_to_the_attempts_place_in_its_slice(page, quiz):
    page.goto(f"{quiz[1].as_uri()}/{LIST}#/?where=checked=false&where=year>0")
    expect(page.get_by_role("status")).to_have_text("160 of 240 attempts")
    page.get_by_role("region", name="Attempts").evaluate("box => box.scrollTop = 1e6")
    page.get_by_role("link", name="q119").last.click()
    expect(page.get_by_text("160 of 160")).to_be_visible()
    page.get_by_role("link", name="quiz/new").first.click()
    expect(page.get_by_role("link", name="q119").last).to_be_focused()
    expect(page.get_by_role("link", name="q119").last).to_be_in_viewport()
    expect(page.get_by_role("status")).to_have_text("160 of 240 attempts")


def test_a_reason_that_matches_nothing_still_shows_and_can_be_removed(page, quiz):
    page.goto(f"{quiz[1].as_uri()}/{LIST}#/?reason=gone")
    page.get_by_role("button", name="Remove reason: gone").click()
    expect(page.get_by_role("link", name="q0").first).to_be_visible()


def test_corrections_are_counted_and_marked(page, visit, run, tmp_path):
    for name in ("g/a", "g/b"):
        write_run(tmp_path / "root", name, {"x": "failed", "y": "failed", "z": "passed"})
    x, y, _ = re.findall(r"@1\w+", run("export", "--root", "root", "--where", "experiment=g/a").stdout)
    run("annotate", x, "--root", "root", "--verdict", "passed", "--tag", "grader-error")
    run("annotate", y, "--root", "root", "--verdict", "failed")
    (tmp_path / "evalpress.toml").write_text("[site]\nshare_pages = true\n")
    run("build", "root", "-o", "site")
    assert "<h1>Passed: x</h1>" in (tmp_path / f"site/a/{x}.html").read_text()
    visit("experiments/g--a/index.html#/?where=tag=grader-error")
    expect(page.get_by_role("status")).to_have_text("1 of 3 attempts")
    expect(page.get_by_role("img", name="Corrected from failed")).to_have_count(1)
    expect(page.locator(".tiles")).to_contain_text("agreed with the grader on 1 of 2 (50.0%)")
    for view in ("", "slices?benchmark=g", "matrix", "compare?base=g--b&new=g--a"):
        page.goto("about:blank")
        page.goto(f"{(tmp_path / 'site/index.html').as_uri()}#/{view}")
        words = "1 verdict corrected; reviewers agreed with the grader on 1 of 2 (50.0%)."
        expect(page.locator("#view" if view else "#page")).to_contain_text(words)
