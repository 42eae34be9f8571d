"""Labels in conditions, targets and exports, and former ids in filters and settings."""

import json
import re

import pytest

from evalpress import open_results
from tests.support import day, write_run, write_totals

ROOT = "eval-results"


def printed(run, *args, **options):
    return json.loads(run(*args, "--json", **options).stdout)


def ids(run, *args):
    return sorted(each["experiment"] for each in printed(run, "show", *args)["experiments"])


@pytest.fixture
def engines(run, tmp_path):
    """Two models on two engines, with attempts on `quiz` and only totals on `wiki`."""
    for number, (model, engine) in enumerate((m, e) for m in ("small", "large") for e in ("main", "1.10")):
        declared = {"model": model, "started_at": day(number + 1), "labels": {"engine": engine}}
        verdict = "failed" if (model, engine) == ("small", "1.10") else "passed"
        write_run(tmp_path / ROOT, f"quiz/{model}-{engine}", {f"q{n}": verdict for n in range(8)}, **declared)
        write_totals(tmp_path / ROOT, f"wiki/{model}-{engine}", {"acc": (0.5 + number / 10, 0.01)}, **declared)


def test_a_label_keeps_whole_runs_with_their_totals(run, engines):
    expected = ["quiz/large-main", "quiz/small-main", "wiki/large-main", "wiki/small-main"]
    assert ids(run, "--where", "engine=main") == ids(run, "engine=main") == expected
    assert ids(run, "engine=main,model=small") == ["quiz/small-main", "wiki/small-main"]
    shown = printed(run, "show", "wiki/small-main", "--where", "engine=main")
    assert shown["labels"]["engine"] == "main" and [each["value"] for each in shown["measures"]] == [0.5]
    assert "label.engine is 1.10" in run("show", "wiki", "--where", "engine=x", exit_code=1).stderr
    assert "No run has label.engine=x" in run("show", "engine=x", exit_code=1).stderr


def test_totals_fall_under_their_label(run, engines):
    report = run("show", "wiki", "--by", "engine").stdout
    assert report.count("50.0") == report.count("80.0") == 1 and "1.10" in report


def test_a_bare_name_is_a_label_only_if_no_other_field_has_it(run, tmp_path):
    cases = {name: {"verdict": "passed", "evalpress": {"metadata": {"level": name}}} for name in "ab"}
    write_run(tmp_path / ROOT, "quiz/bot", cases, labels={"level": "hard"})
    counts = [printed(run, "show", "quiz/bot", "--where", each)["evals"] for each in ("level=a", "label.level=hard")]
    assert counts == [1, 2]


def test_two_labels_pair_the_experiments_that_agree_on_the_rest(run, engines):
    pairs = printed(run, "compare", "engine=main", "engine=1.10")
    assert {(each["base"]["experiment"], each["new"]["experiment"], each["judgement"]) for each in pairs} == {
        ("quiz/large-main", "quiz/large-1.10", "within noise"),
        ("quiz/small-main", "quiz/small-1.10", "worse"),
        ("wiki/large-main", "wiki/large-1.10", "better"),
        ("wiki/small-main", "wiki/small-1.10", "better"),
    }
    run("remove", "engine=main,model=large")
    assert "Only in NEW: quiz/large-1.10" in run("compare", "engine=main", "engine=1.10").stderr
    run("remove", "engine=1.10,model=small")
    assert "every other label" in run("compare", "engine=main", "engine=1.10", exit_code=1).stderr


def test_a_label_without_a_value_removes_nothing(run, engines, tmp_path):
    run("remove", "hardware=", exit_code=1)
    assert len(open_results(tmp_path / ROOT).snapshots) == 8


@pytest.mark.parametrize("file", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize("call", [["quiz"], ["quiz", "--full"], ["wiki", "--totals", "--all"]])
def test_an_export_converts_back_with_its_labels(run, engines, tmp_path, call, file):
    run("label", "engine=main", "repeat=2", "shots=5", "gpu.kind==H100")
    run("export", *call, "-o", file)
    run("convert", file, "-o", "back")
    was, now = (
        {each.experiment_id: each.labels for each in open_results(tmp_path / root).snapshots} for root in (ROOT, "back")
    )
    assert now == {name: labels for name, labels in was.items() if name.startswith(call[0])}


@pytest.fixture
def renamed(run, tmp_path):
    """`quiz/bot` became `exam/bot`, and `chat/bot` became two experiments."""
    for number, name in enumerate(("quiz/bot", "quiz/bot", "chat/bot", "chat/bot", "private/bot")):
        write_run(tmp_path / ROOT, name, {"a": "passed"}, started_at=day(number + 1))
    run("label", "quiz", "benchmark=exam")
    run("label", "chat/bot", "engine=a")
    run("label", "chat/bot~0", "engine=b")


def test_a_former_id_filters(run, renamed, tmp_path):
    locator = next(open_results(tmp_path / ROOT).experiments["exam/bot"].attempts()).locator
    run("annotate", locator, "--tag", "odd", "--experiment", "quiz/bot")
    assert ids(run, "--where", "tag=odd") == ["exam/bot"]
    assert ids(run, "-e", "quiz/bot") == ids(run, "-e", "quiz") == ids(run, "quiz") == ["exam/bot"]
    assert ids(run, "--where", "experiment=quiz/bot") == ["exam/bot"]
    assert ids(run, "-e", "chat/bot") == ["chat/bot-engine=a", "chat/bot-engine=b"]
    assert "archive 1 run" in run("prune", "--keep-last", "1", "--experiment", "quiz/bot", "--dry-run").output


def test_settings_follow_a_former_id(run, renamed, tmp_path):
    (tmp_path / "evalpress.toml").write_text(
        'groups.quiz.title = "Finals"\n[experiments]\n"quiz/bot".title = "Ours"\n"chat/bot".title = "Talker"\n'
    )
    shown, built = run("board", "--format", "markdown"), run("build", "-o", "site")
    for text in (shown.stdout, re.sub("</?span[^>]*>", "", (tmp_path / "site/index.html").read_text("utf-8"))):
        for title in ("Finals", "Ours", "Talker · engine=a", "Talker · engine=b"):
            assert title in text
    assert "settings name" not in shown.stderr + built.stderr


def test_a_former_id_does_not_widen_what_is_published(run, renamed, tmp_path):
    run("label", "private/bot", "benchmark=exam")
    run("build", "--experiment", "quiz/bot", "-o", "site")
    (summary,) = (json.loads(each.read_text()) for each in (tmp_path / "site").glob("*/exam*/summary.json"))
    assert summary["startedAt"].startswith(str(day(2))[:10])
    assert "is now several experiments" in run("build", "--experiment", "chat/bot", "-o", "site", exit_code=1).stderr
