"""`annotate`: a layer over the record."""

import csv
import io
import json

import pytest

from evalpress import open_results
from tests.site_builder.publishing.remotes import git
from tests.support import digests

ROWS = "model,id,date,verdict\n" + "".join(f"m,q{n},2026-03-01,{'pass' if n < 2 else 'fail'}\n" for n in range(8))


@pytest.fixture
def locators(run, tmp_path):
    (tmp_path / "quiz.csv").write_text(ROWS)
    run("convert", "quiz.csv")
    return {each.id: each.locator for each in open_results("eval-results").attempts()}


def figures(run, root="eval-results"):
    (found,) = json.loads(run("show", "--root", root, "--json").stdout)["experiments"]
    return found["passRate"]["mean"], found.get("reviews")


def reviews(root="eval-results"):
    found = ((each.id, each.review) for each in open_results(root).attempts() if each.review)
    return {name: (each.verdict, each.tags, [entry["note"] for entry in each.notes]) for name, each in found}


def test_a_correction_changes_the_figures_but_not_the_record_and_can_be_undone(run, locators, tmp_path):
    before = digests(tmp_path / "eval-results")
    run(
        "annotate", locators["q2"], "--verdict", "passed", "--note", "1/2 is 0.5", "--tag", "grader", "--reviewer", "me"
    )
    run("annotate", locators["q3"][1:], "--verdict", "failed")
    assert figures(run) == (3 / 8, {"corrected": 1, "checked": 2, "agreed": 1})
    assert "1 verdict corrected; reviewers agreed with the grader on 1 of 2 (50.0%)" in run("show").stdout
    shown = " ".join(run("show", locators["q2"][1:]).stdout.split())
    assert shown.startswith("passed q2") and "Grader failed" in shown and "UTC passed: 1/2 is 0.5" in shown
    assert len(run("export", "--where", "tag=grader").stdout.splitlines()) == 2
    after = digests(tmp_path / "eval-results")
    assert all(after[name] == digest for name, digest in before.items() if not name.startswith(".evalpress"))
    run("check")
    run("undo")
    assert reviews() == {"q2": ("passed", ["grader"], ["1/2 is 0.5"])}


def test_entries_add_up_until_they_are_cleared(run, locators):
    run("annotate", locators["q2"], "--note", "one", "--tag", "a", "--tag", "b", "--verdict", "passed")
    run("annotate", locators["q2"], "--note", "two", "--untag", "a")
    assert "Nothing changed" in run("annotate", locators["q2"], "--note", "two", "--tag", "b").stdout
    assert reviews() == {"q2": ("passed", ["b"], ["one", "two"])}
    run("annotate", locators["q2"], "--clear")
    assert (reviews(), figures(run)) == ({}, (2 / 8, None))


@pytest.mark.parametrize("again", [[], ["--experiment", "renamed/model"], ["--agent", "other"]])
def test_a_review_survives_reconverting_and_copying(run, locators, tmp_path, again):
    run("annotate", locators["q2"], "--verdict", "passed")
    if not again:
        (tmp_path / "quiz.csv").write_text(ROWS + "m,q8,2026-03-01,skipped\n")
    assert "replaced" in run("convert", "quiz.csv", *again).stdout
    run("copy", "eval-results", "-o", "copied")
    run("convert", "eval-results", "-o", "merged")
    assert [figures(run, root)[0] for root in ("eval-results", "copied", "merged")] == [3 / 8] * 3
    run("annotate", locators["q2"], "--note", "later")
    run("undo", json.loads(run("history", "--json").stdout)[2]["id"])
    assert reviews() == {"q2": (None, [], ["later"])}


def test_two_peoples_reviews_merge(run, locators):
    run("convert", "eval-results", "-o", "theirs")
    run("annotate", locators["q2"], "--note", "mine")
    run("annotate", locators["q2"], "--note", "theirs", "--root", "theirs")
    for _ in range(2):
        run("convert", "theirs", "-o", "eval-results")
    assert reviews() == {"q2": (None, [], ["mine", "theirs"])}


@pytest.mark.parametrize(
    "text",
    [
        'Locator,Verdict,Tags,Note\r\n\'{q2},PASS,"a, b",=1+1\r\n{q3},,,\r\n',
        "\ufefflocator;verdict;tags;note\n{q2};true;a,b;'=1+1\n",
        "sep=|\nReviews of March\n\nLOCATOR|VERDICT|TAGS|NOTE\n{q2}|1,0|a,b|=1+1\nTotal|1||\n",
        '{{"locator": "{q2}", "verdict": true, "tags": ["a", "b"], "note": "=1+1", "confidence": 0.9}}\n',
    ],
)
def test_many_come_from_a_file(run, locators, tmp_path, text):
    (tmp_path / "said").write_bytes(text.format(**locators).encode())
    run("annotate", "--from", "said")
    assert reviews() == {"q2": ("passed", ["a", "b"], ["=1+1"])}


def test_of_an_edited_export_only_the_edits_count(run, locators, tmp_path):
    for note in ("one", "two"):
        run("annotate", locators["q4"], "--note", note)
    rows = list(csv.DictReader(io.StringIO(run("export", "--full").stdout)))
    rows[2]["verdict"] = "passed"
    with (tmp_path / "edited.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    run("annotate", "--from", "edited.csv")
    assert reviews() == {"q2": ("passed", [], []), "q4": (None, [], ["one", "two"])}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("locator,verdict\n{q2},pass\n{q3},maybe\n", 'line 3: "maybe" in verdict'),
        ("locator,verdict\n{q2},pass\n@1aaaaaaa,pass\n", "line 3: No attempt has the locator"),
        ("id,verdict\nq2,pass\n", "line 2: this row has no locator"),
        ("locator,comment\n{q2},good\n", "Its header must name locator, and note"),
        ('{{"locator": "{q2}", "note": "a"}}\n{{"locator": "{q3}", "no', "line 2: it is cut off"),
    ],
)
def test_a_bad_row_changes_nothing(run, locators, tmp_path, text, message):
    (tmp_path / "said").write_text(text.format(**locators))
    assert message in run("annotate", "--from", "said", exit_code=1).stderr
    assert reviews() == {}


def test_git_is_given_no_restore_point(run, locators, tmp_path):
    run("annotate", locators["q2"], "--note", "Private")
    git(tmp_path, "init")
    git(tmp_path, "add", "eval-results")
    added = git(tmp_path, "ls-files")
    assert "review.json" in added and ".evalpress" not in added


def test_a_damaged_review_is_not_passed_over_in_silence(run, locators):
    run("annotate", locators["q2"], "--verdict", "passed")
    file = open_results("eval-results").resolve(locators["q2"]).path / "review.json"
    file.write_text(file.read_text().replace('"passed"', '"pased"'))
    assert f"the review of {locators['q2']} is damaged (entry 1 has a verdict" in run("show").stderr


@pytest.mark.parametrize("repeats", [1, 6])
def test_a_cut_off_review_is_named_and_the_advice_works(run, locators, repeats):
    run("annotate", locator := locators["q2"], "--verdict", "passed")
    file = open_results("eval-results").resolve(locator).path / "review.json"
    file.write_text(cut := file.read_text()[:40])
    for call in (["annotate", *[locator] * repeats, "--note", "More"], ["show", locator]):
        assert f"review.json: the review of {locator} is damaged" in run(*call, exit_code=1).stderr
    assert file.read_text() == cut
    report = run("check", exit_code=1).output
    assert "damaged-review" in report and "move it out of the root" in report and "convert" not in report
    file.rename("review.json")
    run("annotate", locator, "--note", "More")
    run("check")


def test_a_table_whose_question_is_mended_replaces_its_run_and_keeps_its_reviews(run, tmp_path):
    def convert(question):
        (tmp_path / "q.csv").write_text(
            f"id,question,passed,date\na,Why?,true,2026-03-01\nb,{question},true,2026-03-01\n"
        )
        return run("convert", "q.csv").stdout

    convert("Wher?")
    run("annotate", max(open_results("eval-results").attempts(), key=lambda it: it.id).locator, "--note", "A typo")
    assert "replaced" in convert("Where?")
    assert (len(open_results("eval-results").snapshots), reviews()) == (1, {"b": (None, [], ["A typo"])})
