"""Markdown, LaTeX and Every Eval Ever hold no secret, and masking changes no figure or gate."""

import json
from pathlib import Path

import pytest

from evalpress import open_results
from tests.site_builder.planted import api_key, noise
from tests.site_builder.publishing.conftest import checkout, remote  # noqa: F401
from tests.support import day, write_run

KEY, NAMED, PASSWORD = api_key(1), noise("named"), "hunter2"
EXPERIMENTS = [f"quiz/bot-{api_key(2)}", f"quiz/bot-{api_key(3)}"]
PLANTED = [each[-12:] for each in (KEY, NAMED, *EXPERIMENTS)] + [PASSWORD, KEY[8:13], "falcon"]
LOGIN = {"type": "action.called", "callId": "1", "name": "login", "input": {"password": PASSWORD}}


def write(root, number, passes):
    record = {
        "verdict": "passed" if passes else "failed",
        # The report's cut at 200 characters falls within the key.
        "error": f"tried {PASSWORD} {'x' * 171} {KEY}",
        "assertions": [{"name": "falcon_f1", "severity": "soft", "score": float(passes), "passed": True}],
        "events": [{"type": "message", "role": "user", "text": f"Use {PASSWORD} and {KEY}"}, LOGIN],
        "evalpress": {"answer": PASSWORD, "target": KEY, "metadata": {"api_key": NAMED}},
    }
    for name in EXPERIMENTS:
        flags = {"client_secret": NAMED, "db": {"password": f"{PASSWORD}-{number}"}}
        evals = {f"falcon-{each}": record for each in range(8)}
        write_run(root, name, evals, started_at=day(number), model=name[5:], experiment={"flags": flags})


@pytest.fixture(autouse=True)
def results(tmp_path):
    (tmp_path / "evalpress.toml").write_text("masking.patterns = ['falcon']")
    write(tmp_path / "eval-results", 1, passes=True)
    write(tmp_path / "eval-results", 2, passes=False)


def leaks(text):
    return [each for each in PLANTED if each in text]


@pytest.mark.parametrize("more", [[], ["--by", "meta.api_key"], ["--by", "answer"], ["--metric", "falcon_f1"]])
def test_a_comparison_is_masked_and_judges_the_same(run, more):
    call = ["compare", "--format", "markdown", "--fail-on-regression", "--min-score", "falcon_f1=1", *more]
    masked, whole = run(*call, exit_code=1), run(*call, "--no-redact", exit_code=1)
    assert leaks(masked.output) == [] != leaks(whole.stdout)
    assert masked.stdout.count("\n") == whole.stdout.count("\n")
    assert len({line for line in masked.stdout.splitlines() if line.startswith("### Worse")}) == 2
    assert "`flags.db.password`: `[REDACTED]` → `[REDACTED-2]`" in masked.stdout


@pytest.mark.parametrize("more", [[], ["--metric", "falcon_f1"]])
def test_a_masked_history_is_still_the_baseline(run, tmp_path, more):
    write(tmp_path / "earlier", 1, passes=True)
    write(tmp_path / "new", 2, passes=False)
    run("copy", "earlier", "--redact", "-o", "masked")
    call = ["compare", "new", "--fail-on-regression", *more, "--history"]
    found, expected = (json.loads(run(*call, each, "--json", exit_code=1).stdout) for each in ("masked", "earlier"))
    for key in ("differences", "broke", "failedGates"):
        assert [each[key] for each in found] == [each[key] for each in expected]
    report = run(*call, "masked", "--format", "markdown", exit_code=1)
    assert leaks(report.output) == [] and "Broke (8)" in report.stdout and "client_secret" not in report.stdout
    assert run("compare", "masked", "new", "--max-broken", "0", exit_code=1).stderr.count("8 evals broke") == 2


def test_so_is_a_results_branch(run, tmp_path, checkout):  # noqa: F811
    (checkout / "evalpress.toml").write_text("masking.patterns = ['falcon']")
    write(tmp_path / "earlier", 1, passes=True)
    write(tmp_path / "new", 2, passes=False)
    run("publish", tmp_path / "earlier", "--results-branch", "results")
    call = ["compare", tmp_path / "new", "--history-branch", "results", "--format", "markdown", "--fail-on-regression"]
    report = run(*call, exit_code=1)
    assert leaks(report.output) == [] and report.stdout.count("Broke (8)") == 2


@pytest.mark.parametrize("style", ["markdown", "latex"])
def test_a_board_is_masked_and_keeps_its_rows_apart(run, style):
    call = ["board", "--column", "quiz:falcon_f1", "--format", style]
    masked = run(*call).stdout
    assert leaks(masked) == [] != leaks(run(*call, "--no-redact").stdout)
    assert len({line for line in masked.splitlines() if "bot-" in line}) == 2


def test_every_eval_ever_is_masked_and_reads_back_to_the_same_figures(run):
    def exported(folder, *more):
        run("export", "--all", "--format", "every-eval-ever", "-o", folder, *more)
        return "".join(f"{file}{file.read_text()}" for file in Path(folder).rglob("*.json*"))

    assert leaks(exported("masked")) == [] != leaks(exported("whole", "--no-redact"))
    run("convert", "masked", "-o", "back")
    back = open_results("back")
    assert [len(each.known_eval_ids) for each in back.experiments.values()] == [8, 8]
    assert [{row.outcome for row in each.rows} for each in back.snapshots] == [{"failed"}] * 2 + [{"passed"}] * 2


@pytest.mark.parametrize("file", ["a.csv", "a.jsonl", "a.parquet"])
def test_a_table_stays_whole_and_says_how_many_secrets_it_holds(run, tmp_path, file):
    write_run("two", "a/b", {name: {"verdict": "errored", "error": api_key(name[0])} for name in ("a1", "a2", "b")})
    write_run("none", "a/b", {"a": "passed"})
    assert "holds 2 secrets" in run("export", "two", "-o", file).stderr
    assert file == "a.parquet" or api_key("a") in (tmp_path / file).read_text()
    assert "secret" not in run("export", "none", "-o", file).stderr


def test_the_settings_switch_it_off_and_a_flag_is_never_ignored(run, tmp_path):
    (tmp_path / "evalpress.toml").write_text("masking.enabled = false")
    assert leaks(run("board", "--format", "markdown").stdout)
    assert not leaks(run("board", "--format", "markdown", "--redact").stdout)
    for command in ("board", "compare", "export"):
        assert "never masked" in run(command, "--redact", exit_code=2).stderr
