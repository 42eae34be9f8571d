"""The site, `show --json`, `compare --json` and `export` give the same figures."""

import json
import re

import pytest
from playwright.sync_api import expect

from evalpress import open_results, wording
from tests.support import PROJECT, day, write_run

SAMPLES = PROJECT / "sample_results"


def test_the_leaderboards_and_summaries_agree_with_show(page, run, sample_site):
    experiments = json.loads(run("show", SAMPLES, "--json").stdout)["experiments"]
    assert len(experiments) == len(open_results(SAMPLES).experiments)
    for shown in experiments:
        name = shown["experiment"]
        summary = json.loads((sample_site / f"experiments/{name.replace('/', '--')}/summary.json").read_text())
        assert {key for key in shown if key not in summary or shown[key] != summary[key]} == {"reported", "measures"}
        for each in summary["headlines"]:
            assert pytest.approx(each) in [{key: it[key] for key in each} for it in shown["measures"]]
    page.goto((sample_site / "benchmarks/quiz/index.html").as_uri())
    for name in ("quiz/dunnart-pro", "quiz/quokka-3", "quiz/numbat-mini"):
        (shown,) = (each for each in experiments if each["experiment"] == name)
        rate, row = shown["passRate"], page.locator(f"tr[data-experiment='{name}']").inner_text()
        figures = [
            wording.figure(rate["mean"], "rate", 0), wording.figure_range((rate["low"], rate["high"]), "rate", 0),
            wording.money(shown["costUSD"]["perEval"]), wording.quantity(shown["tokens"]["perEval"]),
            wording.duration(shown["durationMs"]["perEval"]),
        ]  # fmt: skip
        assert [figure for figure in figures if figure not in row] == []


@pytest.mark.parametrize(
    ("base", "new", "measure"),
    [
        ("quiz/numbat-mini", "quiz/dunnart-pro", None),
        ("repo-fixes/quokka-3", "repo-fixes/numbat-mini", None),
        ("repo-fixes/quokka-3", "repo-fixes/numbat-mini-retry", "tokens"),
        ("repo-fixes/quokka-3", "repo-fixes/numbat-mini-retry", "within_tries"),
        ("summaries/dunnart-pro", "summaries/numbat-mini", None),
        ("pretraining/bilby-1b-step128000", "pretraining/bilby-1b-step8000", None),
        ("previous", "support-nightly/quokka-3", None),
    ],
)
def test_the_compare_view_agrees_with_compare(page, run, sample_site, base, new, measure):
    arguments = [*([] if base == "previous" else [base]), new, *(["--metric", measure] if measure else [])]
    ours = json.loads(run("compare", *arguments, "--root", SAMPLES, "--json").stdout)
    query = f"base={base}&new={new}".replace("/", "--") + (f"&measure={measure}" if measure else "")
    page.goto(f"{(sample_site / 'index.html').as_uri()}#/compare?{query}")
    expect(page.locator(".judgement h2")).to_have_text(ours["judgement"].capitalize())
    printed = " ".join(run("compare", *arguments, "--root", SAMPLES).stdout.split())
    shown = " ".join(page.locator(".judgement, .differences").all_inner_texts())
    figures = re.findall(r"\S+ → \S+|[+−]\S+ to [+−]\S+|p [=<] [\d.]+\d", shown)
    assert len(figures) >= 3
    assert [figure for figure in figures if figure not in printed] == []


def test_a_lists_csv_is_what_export_writes(page, visit, run, tmp_path):
    ids = ["=1+1", "007", "1/2", "12", "true", 'a,"b"', "line\nbreak", "数学", " -x", "'quoted"]
    usage = {"inputTokens": 3, "outputTokens": 0, "costUSD": 1e-7}
    soft = {"name": "tone", "severity": "soft", "score": 0.1 + 0.2, "passed": False, "detail": "@x"}
    write_run(
        tmp_path / "root",
        "e",
        {name: ["passed", {"verdict": "failed", "usage": usage, "assertions": [soft]}] for name in ids},
    )
    write_run(
        tmp_path / "root",
        "e",
        {"12": {"verdict": "errored", "durationMs": 2.0, "estimatedCostUSD": 0.5}},
        started_at=day(2),
        finished=False,
    )
    visit("experiments/e/index.html")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    exported = run("export", "--root", "root", "--bom").stdout_bytes
    assert sorted(download.value.path().read_bytes().split(b"\r\n")) == sorted(exported.split(b"\r\n"))
    assert exported.count(b"\r\n") == 20
