import json
import re
from xml.etree import ElementTree

import pytest

from tests.site_builder.pages.made_up_study import SERIES, STEPS, plots_in, write_quiz, write_study
from tests.site_builder.planted import api_key
from tests.support import write_totals


@pytest.fixture(autouse=True)
def root(tmp_path):
    write_study(tmp_path / "eval-results")
    return tmp_path / "eval-results"


def lines_of(run, *options):
    panel = json.loads(run("chart", *options, "--json").stdout)["panels"][0]
    return {each["title"]: [(it["at"], it["value"]) for it in each["points"]] for each in panel["lines"]}


def colours_in(svg):
    return {name: colour for colour, name in re.findall(r'color="(#\w+)" fill="currentColor" data-series="(.*?)"', svg)}


def test_it_draws_over_steps_labels_dates_and_measures(run, root):
    assert lines_of(run, "-c", "sums") == {name: list(zip(STEPS, own, strict=True)) for name, own in SERIES.items()}
    assert lines_of(run, "quiz", "--over", "engine") == {"heron": [("v1", 0.4), ("v2", 0.85)], "wren": [("v1", 0.25)]}
    assert lines_of(run, "-c", "sums", "--over", "proofs")["late"] == [(0.225, 0.45)]
    write_quiz(root, "wren", "v1", 2, 4)
    history = ("quiz/wren-engine=v1", "--over", "date")
    assert [value for (points,) in [lines_of(run, *history).values()] for _, value in points] == [0.25, 0.1]
    assert [it[1] for (own,) in [lines_of(run, *history, "--where", "level=hard").values()] for it in own] == [0.3, 0.1]


def test_a_label_of_numbers_has_an_axis_of_numbers(run, root):
    for rate, value in (("1e-4", 0.3), ("5e-5", 0.2), ("0.001", 0.1)):
        write_totals(root, f"sweep/m-rate={rate}", {"acc": value}, model="m", labels={"rate": rate})
    assert lines_of(run, "sweep", "--over", "rate") == {"m": [(5e-5, 0.2), (1e-4, 0.3), (0.001, 0.1)]}


def test_the_file_is_the_sites_chart(run, tmp_path):
    run("chart", "--column", "sums", "-o", "sums.svg")
    run("build")
    file = (tmp_path / "sums.svg").read_text("utf-8")
    assert ElementTree.fromstring(file).tag == "{http://www.w3.org/2000/svg}svg"
    (page,) = tmp_path.glob("eval-site/benchmarks/custom-sums*/index.html")
    assert len(plots_in(file)) == 1 and plots_in(file) == plots_in(page.read_text("utf-8"))


def test_a_series_has_one_colour_whatever_else_is_drawn(run, tmp_path):
    every = colours_in(run("chart", "-c", "sums").stdout)
    assert len(set(every.values())) == 3
    assert colours_in(run("chart", "-c", "proofs", "--where", "series=late").stdout) == {"late": every["late"]}
    run("build")
    own_page = (tmp_path / "eval-site/experiments/lab--late-step100/index.html").read_text("utf-8")
    assert colours_in(own_page) == {"late": every["late"]}


def test_it_says_what_it_leaves_out(run):
    caption = " ".join(ElementTree.fromstring(run("chart", "-c", "sums", "--top", "1").stdout).itertext())
    assert "Without step, so not drawn: plain. 1 of 3. Not shown: calm, eager." in " ".join(caption.split())


def test_a_baseline_is_a_level_whichever_runs_are_chosen(run):
    options = ("-c", "sums", "-c", "proofs", "--where", "series=late", "--baseline", "lab/eager-step50")
    panels = json.loads(run("chart", *options, "--json").stdout)["panels"]
    assert [[each["value"] for each in panel["baselines"]] for panel in panels] == [[0.4667], [0.4667 / 2]]
    assert "has no figure on proofs" in run("chart", "-c", "proofs", "--baseline", "plain", exit_code=1).stderr


def test_names_stay_text_and_secrets_are_masked(run, root):
    key = api_key(1)
    for model in ('<a href="x">&\x07', key):
        write_totals(root, f"odd/{model[:60]}", {"acc": 0.5, "f1": 0.2}, model=model)
    for over in ("model", "f1"):
        svg = run("chart", "odd", "--over", over, "--base-url", "https://example.org").stdout
        assert '<a href="x">&' in "".join(ElementTree.fromstring(svg).itertext())
        assert key[12:24].lower() not in svg.lower() and key[-12:].lower() not in svg.lower()
