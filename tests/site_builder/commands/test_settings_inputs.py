"""The site shows the root as converting the settings' inputs would leave it."""

import queue
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from evalpress import load_settings, open_results
from site_builder.commands.site_inputs import as_roots
from tests.support import digests


def log(engine):
    Path(f"logs/{engine}").mkdir(parents=True, exist_ok=True)
    Path(f"logs/{engine}/quiz.csv").write_text(f"id,model,output,passed\na,wren,{engine},true\nb,wren,no,false\n")


def set_pattern(label):
    Path("evalpress.toml").write_text(f'[[inputs]]\npath = "logs/{{{label}}}/**"\n')


def shown(label, *paths):
    """Each attempt's label and notes, by its locator."""
    with as_roots(list(map(Path, paths)), load_settings()) as inputs:
        assert inputs.unconverted == []
        runs = open_results(*inputs.roots).snapshots
        found = [(it.locator, (run.labels.get(label), len(it.review.notes))) for run in runs for it in run.attempts]
    assert len(dict(found)) == len(found)
    return dict(found)


@pytest.fixture(autouse=True)
def project(run):
    log("old")
    set_pattern("engine")


@pytest.mark.parametrize("paths", [[], ["logs"]])
def test_the_inputs_are_shown_with_their_labels(paths):
    assert list(shown("engine", *paths).values()) == [("old", 0)] * 2
    assert not Path("eval-results").exists()


@pytest.mark.parametrize("label", ["engine", "hardware"])
def test_stored_runs_count_once_with_their_reviews_and_the_newest_pattern(run, label):
    run("convert")
    first, second = shown("engine")
    run("annotate", first, "--note", "Checked")
    before = digests(Path("eval-results"))
    log("new")
    set_pattern(label)
    now = shown(label)
    assert (now.pop(first), now.pop(second), list(now.values())) == (("old", 1), ("old", 0), [("new", 0)] * 2)
    assert digests(Path("eval-results")) == before


def test_a_removed_run_stays_out(run):
    run("convert")
    run("remove", open_results("eval-results").snapshots[0].experiment_id + "~0")
    log("new")
    assert list(shown("engine").values()) == [("new", 0)] * 2


def test_a_checkout_without_the_logs_builds_from_the_root(run):
    run("convert")
    Path("logs").rename("elsewhere")
    assert "is left out" in run("build").stderr


def test_a_pattern_that_fits_no_log_is_an_error(run):
    Path("evalpress.toml").write_text('[[inputs]]\npath = "logs/{engine}_{step}/**"\n')
    assert "matches no run" in run("build", exit_code=1).stderr


@pytest.mark.parametrize("paths", [[], ["logs"]])
def test_view_waits_for_the_first_run(paths):
    Path("logs/old/quiz.csv").unlink()
    Path("logs/old/run.log").write_text("Loading the model")
    command = [sys.executable, "-m", "evalpress", "view", *paths, "--no-open", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as view:
        lines = queue.Queue()
        threading.Thread(target=lambda: [*map(lines.put, view.stdout), lines.put(None)], daemon=True).start()

        def says(words):
            return any(words in line for line in iter(lambda: lines.get(timeout=120), None))

        try:
            assert says("no results yet")
            assert says("Serving")
            log("old")
            assert says("2 attempts")
        finally:
            view.kill()
            says("\0")
