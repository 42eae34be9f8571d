"""A fresh job finds its history on the results branch, whatever the ids there. The runs are made up."""

import json
import shutil

import pytest

from evalpress import open_results
from evalpress.format.runs.labels import setting_digest
from evalpress.query.baselines import Baselines
from tests.site_builder.planted import api_key
from tests.support import day, write_run

GATE = ("--history-branch", "results", "--fail-on-regression")


def write_log(file, number, *, passes, **arguments):
    """As Inspect writes it."""
    samples = [
        {"id": n, "epoch": 1, "input": f"Question {n}", "scores": {"match": {"value": "C" if passes else "I"}}}
        for n in range(8)
    ]
    when = f"2026-03-{number:02}T09:00:00+00:00"
    about = {"eval_id": f"e{number}", "run_id": f"r{number}", "task_id": f"t{number}", "created": when}
    about |= {"task": "quiz", "model": "mockllm/bot", "task_args": arguments, "task_args_passed": arguments}
    stats = {"started_at": when, "completed_at": when}
    log = {"version": 2, "status": "success", "eval": about | {"dataset": {}, "config": {}}, "plan": {}, "stats": stats}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(log | {"samples": samples}))


@pytest.fixture
def job(run, checkout):
    """Starts from an empty root, and converts one failing run."""

    def convert(*flags, **arguments):
        shutil.rmtree(checkout / "eval-results")
        write_log(checkout / "job/log.json", 9, passes=False, **arguments)
        run("convert", "job", *flags)

    return convert


def gate(run, exit_code):
    return json.loads(run("compare", *GATE, "--json", exit_code=exit_code).stdout)[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("framing", ("money", "lives", "time")),
        ("password", ("banana", "cherry", "damson")),
        ("judge", tuple(map(api_key, range(3)))),
        ("project", ("falcon1", "falcon2", "falcon3")),
    ],
)
def test_each_setting_has_its_own_history(run, checkout, job, name, values):
    (checkout / "evalpress.toml").write_text("masking.patterns = ['falcon[0-9]']")
    for number, passes in enumerate((True, False)):
        write_log(checkout / f"logs/{number}.json", number + 1, passes=passes, **{name: values[number]})
    run("convert", "logs")
    run("publish", "--results-branch", "results")
    job(**{name: values[2]})
    assert gate(run, 0)["base"] is None
    job(**{name: values[1]})
    assert gate(run, 0)["baseRate"] == 0
    job(**{name: values[0]})
    found = gate(run, 1)
    assert (found["baseRate"], found["baseDiffersIn"]) == (1, [])
    run("publish", "--results-branch", "results", "--summary", "summary.md")
    assert "### Worse" in (checkout / "summary.md").read_text()


def test_a_suggested_label_does_not_switch_the_gate_off(run, checkout, job):
    write_log(checkout / "logs/terse/log.json", 1, passes=True)
    write_log(checkout / "logs/wordy/log.json", 2, passes=False)
    run("convert", "logs")
    assert "differs only in variant" in run("compare", "--fail-on-regression", exit_code=1).stdout.replace("\n ", "")
    write_log(checkout / "logs/polite/log.json", 3, passes=True)
    run("convert", "logs")
    run("publish", "--results-branch", "results")
    job()
    found = gate(run, 1)
    assert (found["base"]["labels"]["variant"], found["baseDiffersIn"]) == ("polite", ["variant"])


@pytest.mark.parametrize("label", ["benchmark=exam", "model=bot-2", "experiment=ours/best", "engine=a"])
def test_a_relabelled_history_is_found_by_its_former_id(run, checkout, job, label):
    write_log(checkout / "logs/log.json", 1, passes=True)
    run("convert", "logs")
    run("label", "quiz", label)
    run("publish", "--results-branch", "results")
    job()
    assert len(gate(run, 1)["broke"]) == 8


def test_another_value_of_a_label_is_another_history(run, checkout, job):
    write_log(checkout / "logs/log.json", 1, passes=True)
    run("convert", "logs", "--label", "engine=a")
    run("publish", "--results-branch", "results")
    job("--label", "engine=b")
    assert gate(run, 0)["base"] is None


def test_shots_that_the_first_release_left_out_of_the_id(run, checkout):
    source = {"format": "lm-eval", "input": "results.json", "digest": "0" * 64}
    verdicts = {f"q{n}": "passed" for n in range(8)}
    old = write_run(checkout / "eval-results", "quiz/bot", verdicts, experiment={"flags": {"num_fewshot": 5}})
    header = old.path / "snapshot.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"evalpress": {"source": source}}))
    run("publish", "--results-branch", "results")
    for name, exit_code in (("quiz/bot-5shot", 1), ("quiz/bot", 0)):
        shutil.rmtree(checkout / "eval-results")
        write_run(checkout / "eval-results", name, dict.fromkeys(verdicts, "failed"), started_at=day(2))
        assert bool(gate(run, exit_code)["base"]) == bool(exit_code)


def test_a_secret_that_a_history_holds_in_the_clear_still_finds_it(tmp_path):
    keys = ("0V2bbpbK53gPPOzo24SH", "gIKM6UUk44ZfSGHqVYVs")
    for number, key in enumerate(keys, 1):
        write_run(tmp_path / "old", f"qa/a-judgeKey={key}", {}, started_at=day(number), labels={"judgeKey": key})
    write_run(tmp_path / "new", "qa/a-hidden", {}, started_at=day(3), labels={"judgeKey": setting_digest(keys[0])})
    baseline = Baselines(open_results(tmp_path / "old").snapshots).of(open_results(tmp_path / "new").snapshots[0])
    assert [each.labels["judgeKey"] for each in baseline.runs] == [keys[0]]
