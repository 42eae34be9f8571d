"""The board, leaderboards, curves and histories, as the pages hold them without a browser."""

import gzip
import html
import json
import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from site_builder import build_site
from site_builder.pages.charts.axes import measure_axis, number_axis
from site_builder.pages.shown_figures import names_of
from tests.site_builder.planted import api_key
from tests.site_builder.sites import text_of
from tests.support import day, digests, write_run

PASS, FAIL = "passed", "failed"


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(settings=""):
        (tmp_path / "evalpress.toml").write_text(settings)
        build_site("root", "site")
        return lambda name: (tmp_path / "site" / name).read_text("utf-8")

    return build


def rows_of(page, region):
    """The text of each row of a table, its heading first."""
    table = re.search(rf'aria-label="{region}[^"]*">(.*?)</table>', page, re.DOTALL)[1]
    texts = (re.sub(r"<[^>]+>", " ", row) for row in re.findall(r"<tr.*?</tr>", table, re.DOTALL))
    return [" ".join(html.unescape(text).split()) for text in texts]


def verdicts(passed, failed):
    return {f"e{number}": PASS if number < passed else FAIL for number in range(passed + failed)}


def scored(*values, name="loss"):
    return {
        f"e{number}": {"verdict": "skipped", "evalpress": {"ungraded": True, "scores": {name: value}}}
        for number, value in enumerate(values)
    }


def test_the_board_marks_the_best_its_ties_and_partial_runs(site):
    for model, quiz in {"ant": verdicts(18, 2), "bee": verdicts(17, 3), "cat": verdicts(2, 18)}.items():
        write_run("root", f"quiz/{model}", quiz, model=model)
        write_run("root", f"exam/{model}", verdicts(10, 10), model=model)
    write_run("root", "quiz/dog", verdicts(1, 0), model="dog")
    assert rows_of(site()("index.html"), "Board")[1:] == [
        "1 ant 70.0% ★ 90% 70–97 50% 30–70",
        "2 bee 67.5% ≈ 85% 64–95 50% 30–70",
        "3 cat 30.0% 10% 3–30 50% 30–70",
        "dog – ≈ 100% 21–100 1 of 20 evals –",
    ]


def test_a_sparse_board_shows_the_leaders_of_every_column(site):
    for number in range(22):
        write_run("root", f"crowd/m{number}", verdicts(number, 22 - number))
    write_run("root", "lonely/other", verdicts(2, 0))
    write_run("root", "lonely/m21", verdicts(0, 2))
    rows = rows_of(site()("index.html"), "Board")[1:]
    assert len(rows) == 20 and rows[-1].startswith("other")


@pytest.mark.parametrize(("days", "is_news"), [((1, 9, 9), True), ((1, 5, 9), False)])
def test_older_experiments_are_news_only_where_they_are_few(site, days, is_news):
    for model, number in enumerate(days):
        write_run("root", f"g/m{model}", verdicts(1, 1), started_at=day(number))
    assert ("older than the newest run" in site()("index.html")) == is_news


def test_our_pass_at_k_is_told_from_the_harnesss(site):
    for model, value in (("one", 0.9), ("two", 0.7)):
        totals = [{"measure": "pass@2", "value": value}]
        write_run("root", f"g/{model}", {"a": [PASS, FAIL], "b": [FAIL, FAIL]}, totals=totals)
    headings = re.findall(r"<th [^>]*><span>([^<]*pass@2[^<]*)", site()("index.html"))
    assert len(set(headings)) == len(headings) > 1


def test_a_run_of_one_eval_is_marked_and_does_not_hold_the_frontier(site):
    for name, count, cost in (("whole", 4, 2), ("thin", 1, 1)):
        usage = {"costUSD": cost, "inputTokens": 1, "outputTokens": 1}
        write_run(
            "root", f"g/{name}", {f"e{n}": {"verdict": FAIL if n else PASS, "usage": usage} for n in range(count)}
        )
    page = site()("index.html")
    _, thin, whole = rows_of(page, "Leaderboard")
    assert thin.startswith("1 thin only 1 eval")
    assert whole.startswith("2 whole ★")
    assert re.findall(r'<title>(\w+),[^<]*</title><circle[^>]*"hollow"', page) == ["thin"]


def test_a_scored_benchmark_is_ranked_by_its_score_everywhere(site):
    write_run("root", "fit/high", scored(3, 4, 5))
    write_run("root", "fit/low", scored(1, 2, 3))
    page = site()
    assert [row.split()[:2] for row in rows_of(page("index.html"), "Leaderboard")[1:]] == [["1", "low"], ["2", "high"]]
    assert "not graded" not in page("experiments/fit--low/index.html") + page("experiments/fit--low/badge.svg")
    assert "loss 2.0" in page("experiments/fit--low/badge.svg")
    headline = json.loads(page("experiments/fit--low/summary.json"))["headline"]
    assert headline.items() >= {"measure": "loss", "value": 2, "n": 3, "direction": "lower"}.items()


def test_a_history_shows_the_standing_and_the_regression_after_a_rerun_of_one_eval(site):
    write_run("root", "g/e", verdicts(11, 1))
    write_run("root", "g/e", {"e11": FAIL}, started_at=day(2))
    write_run("root", "g/e", verdicts(2, 10), started_at=day(3))
    page = site()
    runs = rows_of(page("experiments/g--e/index.html"), "Runs")[1:]
    assert [re.search(r"\d+%", row)[0] for row in runs] == ["17%", "92%", "92%"]
    assert ["Compare with previous" in row for row in runs] == [True, True, False]
    assert all(part in page("index.html") for part in ("Worse", "92% → 17%", "9 broke", "base=previous&amp;new=g--e/"))


def test_no_comparison_is_offered_where_nothing_pairs(site):
    write_run("root", "g/one", {"a": PASS})
    write_run("root", "g/one", {"b": PASS}, started_at=day(2))
    write_run("root", "g/two", {"c": FAIL})
    page = site()
    pages = "index.html", "experiments/g--one/index.html", "experiments/g--one/2026-03-02T08-00-00.html"
    assert not re.search(r"#/(compare|matrix)\?", "".join(map(page, pages)))


def test_a_series_is_ranked_once_and_drawn_over_all_its_steps(site):
    for step, ppl in {0: 50_000, 10: 900, 100: 80, 10_000: 12}.items():
        totals = [{"benchmark": task, "measure": "ppl", "value": ppl, "stderr": ppl / 10} for task in ("wiki", "news")]
        write_run("root", f"suite/m-{step}", {}, model="m", series="m", step=step, totals=totals)
    page = site()
    wiki = page("benchmarks/wiki/index.html")
    assert [row.rpartition(" ")[0] for row in rows_of(wiki, "Leaderboard")[1:]] == ["1 m step 10,000 12.0 9.6–14.4"]
    assert re.findall(r"<title>m, step ([\d,]+)", wiki) == ["0", "10", "100", "10,000"]
    assert "step (log scale)" in wiki and "Values are on a log scale." in wiki
    assert rows_of(page("benchmarks/suite/index.html"), "Board")[0] == "# Rank Model Mean news ppl ↓ wiki ppl ↓"
    assert 'id="total-wiki"' in page("experiments/suite--m-0/index.html")


@pytest.mark.parametrize("steps", [[0, 1, 2], [0, 1, 512, 143_000], [5, 6, 50_000], [0.5, 1, 100], [-1, 0, 1000], [7]])
def test_every_step_has_its_own_place_inside_the_frame(steps):
    places = list(map(number_axis(steps).place, steps))
    assert places == sorted(set(places))
    assert 0 <= places[0] <= places[-1] <= 100


def test_early_steps_do_not_collapse_among_many_later_ones():
    steps = [0, 1, 8, 64, 512, *range(3000, 144_000, 5000)]
    places = list(map(number_axis(steps).place, steps[:6]))
    assert min(later - earlier for earlier, later in pairwise(places)) > 5


@pytest.mark.parametrize("values", [[0, 0], [-3, 2], [1e-9, 1], [1e18, 1e18], [5, 3e6]])
def test_every_value_and_interval_is_inside_the_frame(values):
    ends = [-abs(values[0]), values[1] * 1.5]
    axis = measure_axis(values, "", (300, 0), ends, is_percent=False)
    assert all(0 <= axis.place(value) <= 300 for value in (*values, *ends))


def test_settings_name_choose_and_rank(site):
    write_run("root", "g/steady", {"a": [PASS, FAIL, FAIL]}, model="steady")
    write_run("root", "g/late", {"a": [FAIL, PASS, PASS]}, model="late-v2")
    settings = """
        groups.g = { title = "Chores", notes = "Three *tries*.", rank_by = "first_try", columns = ["pass_rate"] }
        models.steady.title = "Steady One"
    """
    page = site(settings)("benchmarks/g/index.html")
    heading, first, _ = rows_of(page, "Leaderboard of Chores")
    assert heading.startswith("# Experiment First try Pass rate")
    assert first.startswith("1 Steady One ★ 100%")
    assert "<em>tries</em>" in page


def test_a_root_brings_its_groups_and_models_masked_and_is_told_what_matches_nothing(run, tmp_path):
    write_run("root", "g/e", {"a": PASS}, model="e")
    (tmp_path / "root/evalpress.toml").write_text(f"""
        groups.g = {{ title = "Group {api_key(1)}", notes = "Notes {api_key(2)}" }}
        groups.gone.title = "Gone"
        models.e.title = "Model {api_key(3)}"
    """)
    assert 'the group "gone"' in run("build", "root", "-o", "site").stderr
    text = text_of(tmp_path / "site")
    assert all(f"{word} [REDACTED]" in text for word in ("Group", "Notes", "Model"))
    assert not any(api_key(number) in text for number in (1, 2, 3))
    assert "gone" not in run("build", "root", "-o", "site", "--experiment", "g").stderr


def test_the_boards_labels_and_measures_titles_are_masked(site, run, tmp_path):
    for name, prompt in {"e": api_key(1), "f": "plain"}.items():
        for group in "gh":
            write_run("root", f"{group}/{name}", {"a": PASS}, model=name, labels={"prompt": prompt, "key": api_key(2)})
    page = site(f'measures.pass_rate.title = "Solved {api_key(3)}"')
    assert "Solved [REDACTED]" in rows_of(page("index.html"), "Board")[0]
    assert "Solved [REDACTED]" in rows_of(page("benchmarks/g/index.html"), "Leaderboard")[0]
    text = text_of(tmp_path / "site") + run("board", "root", "--across=prompt", "--rows=key", "--format=latex").stdout
    assert "plain" in text and not any(api_key(number)[-12:] in text for number in (1, 2, 3))


def test_a_model_that_never_needed_a_retry_has_a_figure_within_tries(site):
    for name, tries in {"sure": [PASS], "slow": [FAIL, PASS]}.items():
        write_run("root", f"g/{name}", {"a": tries, "b": FAIL}, experiment={"runs": 3, "earlyExit": True})
    heading, sure, _ = rows_of(site()("index.html"), "Leaderboard")
    assert "Within tries" in heading
    assert sure.count("50%") == 2


def test_a_folders_row_counts_its_subfolders(site):
    write_run("root", "g/e", {"x/a": PASS, "x/y/b": FAIL, "x/y/z/z/c": FAIL, "x/y/d": FAIL, "x-y/e": PASS, "f": PASS})
    rows = rows_of(site()("experiments/g--e/index.html"), "Pass rate by folder")[1:]
    counts = {row.split()[0]: row.split()[-1] for row in rows}
    assert counts == {"(top": "1", "x": "4", "x-y": "1", "x/y": "3", "x/y/z/z": "1"}


@pytest.mark.parametrize(
    ("titles", "own"),
    [
        (["codex-gpt-5.6-luna--base", "codex-gpt-5.6-luna--mem"], ["base", "mem"]),
        (["small_instruct_v2", "large_instruct_v2"], ["small", "large"]),
        (["pythia-160m", "pythia-160m-5shot"], ["160m", "160m-5shot"]),
        (["a-1", "a-2"], ["a-1", "a-2"]),
        (["only-one-name"], ["only-one-name"]),
    ],
)
def test_names_lose_only_what_they_share(titles, own):
    names = names_of(titles)
    assert [name.own for name in names] == own
    assert [name.whole for name in names] == titles


def test_pages_stay_small_with_many_groups_and_runs_and_a_new_run_changes_few(site, tmp_path):
    for number in range(280):
        name = f"g{number}/m{number % 7}" if number < 200 else "g0/m0"
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
        write_run("root", name, {"a": PASS if number % 3 else FAIL}, started_at=start)
    page = site()
    assert len(gzip.compress(page("index.html").encode())) < 10_000
    assert len(rows_of(page("experiments/g0--m0/index.html"), "Runs")[1:]) == 60
    assert len(rows_of(page("experiments/g0--m0/runs.html"), "Runs")[1:]) == 81
    before = digests(tmp_path / "site")
    write_run("root", "g0/m0", {"a": PASS}, started_at=day(2))
    site()
    changed = [name for name, digest in digests(tmp_path / "site").items() if before.get(name) != digest]
    assert len([name for name in changed if str(name).endswith(".html")]) == 5
