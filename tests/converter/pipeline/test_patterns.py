"""`[[inputs]]`, `--pattern`, `--label` and `--exclude`."""

import json
import shutil
from pathlib import Path

import pytest

from converter.inputs.path_patterns import PathPattern
from evalpress import open_results
from tests.converter.pipeline.archives import links, passes, table
from tests.converter.support import FIXTURES


def settings(text):
    Path("evalpress.toml").write_text(text)


def labels(name):
    return sorted(each.labels.get(name, "") for each in open_results("eval-results").snapshots)


@pytest.fixture
def checkpoints(run):
    for number, folder in enumerate(("first/my_warm_50", "first/my_warm_100", "again/cold_50")):
        table(f"logs/{folder}/out/quiz.csv", number)


@pytest.mark.parametrize(
    ("pattern", "path", "taken"),
    [
        ("logs/*/{series}_{step}/**", "logs/a/my_warm_50/b/c.json", {"series": "my_warm", "step": "50"}),
        ("logs/{model}", "logs/heron/deep/c.json", {"model": "heron"}),
        ("**/{model}.csv", "heron-1.5.csv.gz", {"model": "heron-1.5"}),
        ("{date}-{engine}/**", "2026-03-01-my-fixes", {"date": "2026-03-01", "engine": "my-fixes"}),
        (".\\logs\\{model}\\", "logs/heron", {"model": "heron"}),
        ("{model}/{model}.csv", "heron/wren.csv", None),
        ("logs/*.csv", "logs/deep/a.csv", None),
        ("logs", "logs2/a.csv", None),
        ("a[1]+/{x}", "a[1]+/b", {"x": "b"}),
    ],
)
def test_a_pattern(pattern, path, taken):
    assert PathPattern(pattern).take(path) == taken


def test_the_settings_name_the_inputs_from_any_folder_and_a_changed_pattern_relabels(run, checkpoints, monkeypatch):
    settings('[[inputs]]\npath = "logs/*/{series}_{step}/**"\n')
    table("elsewhere/quiz.csv", model="wren")
    with monkeypatch.context() as inside:
        inside.chdir("logs/first")
        run("convert")
    found = sorted(each.checkpoint for each in open_results("eval-results").snapshots)
    assert found == [("cold", 50), ("my_warm", 50), ("my_warm", 100)]
    before = links()
    settings('[[inputs]]\npath = "logs/{batch}/*_{step}/**"\nlabels = { hardware = "H100" }\n')
    assert "3 runs replaced" in run("convert").stdout
    assert list(passes()) == [f"quiz/heron-batch={it}" for it in ("again-step50", "first-step100", "first-step50")]
    assert (labels("hardware"), links()) == (["H100"] * 3, before)
    settings("")
    run("convert", "logs")
    assert labels("hardware") == [""] * 3


def test_a_later_input_wins_and_may_skip_or_give_options(run):
    table("logs/a/quiz.csv", 1, date="2026-03-01 12:00"), table("logs/a/scratch/quiz.csv", 4)
    Path("logs/b").mkdir()
    Path("logs/b/odd.csv").write_text("case,mark\none,ja\ntwo,nein\n")
    settings("""
        [[inputs]]
        path = "logs/{engine}/**"
        timezone = "Europe/Paris"
        [[inputs]]
        path = "logs/b/*.csv"
        map = { id = "case", verdict = "mark" }
        passed = "ja"
        failed = ["nein"]
        model = "wren"
        started-at = 2026-02-01
        labels = { engine = "other" }
        [[inputs]]
        path = "**/scratch/**"
        skip = true
    """)
    run("convert")
    assert passes() == {"odd/wren": [1], "quiz/heron": [1]}
    found = [(each.started_at[:13], each.labels["engine"]) for each in open_results("eval-results").snapshots]
    assert found == [("2026-03-01T11", "a"), ("2026-01-31T23", "other")]
    assert json.loads(run("config", "--json").stdout)["inputs.3.skip"] == {
        "value": True,
        "source": "evalpress.toml, line 13",
    }


@pytest.mark.parametrize("inputs", [["logs"], []])
def test_flags_do_the_same_and_a_plain_conversion_undoes_nothing(inputs, run, checkpoints):
    run("convert", *inputs, "--pattern", "logs/*/{series}_{step}/**", "--label", "gpu=A", "--exclude", "cold_*")
    expected = {"quiz/heron-my_warm-step100": [1], "quiz/heron-my_warm-step50": [0]}
    assert (passes(), labels("gpu")) == (expected, ["A"] * 2)
    assert "2 runs unchanged" in run("convert", "logs/first").stdout
    assert (passes(), labels("gpu")) == (expected, ["A"] * 2)


def test_a_pattern_may_start_inside_the_folder_or_the_zip_that_is_named(run, checkpoints):
    for number, named in enumerate(("logs", shutil.make_archive("all", "zip", "logs"))):
        run("convert", named, "--pattern", "{batch}/{run}", "-o", number)
        assert sorted(each.labels["batch"] for each in open_results(str(number)).snapshots) == [
            "again",
            "first",
            "first",
        ]


def test_a_date_in_a_pattern_dates_a_run(run):
    table("logs/20260305/quiz.csv", 1), table("logs/20260301/quiz.csv", 2, date="2026-03-01T09:00")
    run("convert", "--pattern", "logs/{date}/**")
    assert [each.started_at[:16] for each in open_results("eval-results").snapshots] == [
        "2026-03-05T00:00",
        "2026-03-01T09:00",
    ]


@pytest.mark.parametrize(
    ("pattern", "code", "words"),
    [
        ("logs/{series}-{step}/**", 2, "matches no run. It was tried on logs/again/cold_50/out/quiz.csv."),
        (
            "logs/*/{step}_*/**",
            1,
            'cold_50/out/quiz.csv: The pattern "logs/*/{step}_*/**" (--pattern) does not fit it.',
        ),
        ("logs/{series", 2, "a brace without its partner"),
        ("logs/{my series}", 2, "is not a label's name"),
    ],
)
@pytest.mark.parametrize("inputs", [["logs"], []])
def test_a_wrong_pattern_is_an_error_and_converts_nothing(pattern, code, words, inputs, run, checkpoints):
    assert words in run("convert", *inputs, "--pattern", pattern, exit_code=code).stderr
    assert not Path("eval-results").exists()


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ('[inputs]\npath = "logs"', 1, "line 1: start each input with [[inputs]]"),
        ('title = "a"\n[[inputs]]\nskip = true', 1, "line 2: this input needs a path"),
        (
            '[[inputs]]\npath = "logs"\ntimezon = "UTC"',
            2,
            "timezon is not an option of convert. The nearest is timezone.",
        ),
        ('[[inputs]]\npath = "logs"\npass_threshold = "high"', 2, "line 1: Invalid value for '--pass-threshold'"),
        ('[[inputs]]\npath = "logs"\nlabels = { step = "last" }', 2, 'line 1: The step "last" is no number'),
        (
            '[[inputs]]\npath = "lgs/{model}"',
            1,
            'line 1: the pattern "lgs/{model}" matches no run. There is no run under lgs/.',
        ),
        ("", 2, "Name what to convert"),
    ],
)
def test_a_wrong_input_in_the_settings_names_its_line(text, code, words, run, checkpoints):
    settings(text)
    assert words in run("convert", exit_code=code).stderr


def test_what_is_excluded_is_left_out_of_a_run_of_several_files_too(run):
    shutil.copytree(FIXTURES / "opencompass", "logs")
    run("convert", "logs", "--exclude", "ponds.json")
    assert {each.id.partition("/")[0] for each in open_results("eval-results").attempts()} == {"birds"}


def test_numbered_runs_that_a_pattern_calls_repeats_are_pooled(run):
    for number, last in enumerate(["true", "true", "false"], 1):
        Path(f"logs/run{number}").mkdir(parents=True)
        rows = f"id,model,date,passed\na,heron,2026-03-0{number},true\nb,heron,2026-03-0{number},{last}\n"
        Path(f"logs/run{number}/quiz.csv").write_text(rows)
    run("convert", "logs", "--pattern", "run{repeat}")
    (experiment,) = open_results("eval-results").current().experiments.values()
    assert (experiment.figures.attempt_counts["passed"], experiment.figures.attempts) == (5, 6)
