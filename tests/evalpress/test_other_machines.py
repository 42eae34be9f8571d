"""What Windows does differently, acted out on any system."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import click.core
import pytest

from converter.traces import process
from evalpress import EvalpressError, cli, open_results
from tests.evalpress.changes.commands import CONVERT, quiz_log, transcript
from tests.support import PROJECT, write_run


class Pretending:
    """A module, with some of its values changed."""

    def __init__(self, module, **values):
        vars(self).update(vars(module) | values)


@pytest.fixture
def run_on_windows(run, monkeypatch):
    monkeypatch.setattr(click.core, "os", Pretending(os, name="nt"))

    def invoke(*words):
        monkeypatch.setattr(sys, "argv", ["evalpress", *words])
        monkeypatch.setattr(cli, "sys", Pretending(sys, platform="win32"))
        monkeypatch.setattr(cli, "prefer_own_packages", lambda: None)
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main()

    return invoke


def test_a_variable_or_a_wildcard_in_an_argument_stays_as_typed(run_on_windows, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "made-up-value")
    subprocess.run(["git", "init", "--quiet"], check=True)
    run_on_windows("init", "--github", "--run", "evals --key $ACME_KEY", "--input", "logs", "--source", "evalpress.whl")
    (workflow,) = Path(".github/workflows").iterdir()
    assert "evals --key $ACME_KEY" in workflow.read_text("utf-8")
    run_on_windows("config", "set", "title", "*.toml")
    assert '"*.toml"' in Path("evalpress.toml").read_text("utf-8")


def test_paths_may_be_patterns_and_start_at_home(run_on_windows, monkeypatch, tmp_path, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("one", "two"):
        write_run(tmp_path / "home" / f"root-{name}", name, {"a": "passed"})
    run_on_windows("build", "~/root-*")
    assert "2 experiments" in capsys.readouterr().out


def test_a_locator_needs_no_at_sign_and_attach_takes_a_pattern(run):
    run(*CONVERT, quiz_log("small", 1))
    (attempt,) = open_results("eval-results").attempts()
    transcript("attached")
    run("attach", bare := attempt.locator[1:], "transcript-*.json")
    run("annotate", bare, "--note", "looked at")
    shown = run("show", bare, "--events").stdout
    assert "attached" in shown and "looked at" in shown
    assert attempt.locator[1:] in run("link", bare, "--base-url", "https://example.com/").stdout
    assert "nothing-*" in run("build", "nothing-*", exit_code=2).stderr


@pytest.mark.parametrize("words", [["show"], ["compare", "qa/模型", "qa/other", "--format", "markdown"]])
def test_redirected_output_is_utf8_in_any_code_page(tmp_path, words):
    for name in ("qa/模型", "qa/other"):
        write_run(tmp_path / "eval-results", name, {"a": "passed"})
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(PROJECT)}
    printed = subprocess.check_output([sys.executable, "-m", "evalpress", *words], cwd=tmp_path, env=environment)
    assert "模型" in printed.decode()


def check_out_again(root):
    for words in (["init"], ["add", "--force", "."], None, ["checkout", "."]):
        if words:
            subprocess.run(["git", "-c", "core.autocrlf=true", *words], cwd=root, check=True, capture_output=True)
        else:
            for child in Path(root).glob("[!.]*"):
                shutil.rmtree(child)
            Path(root, ".evalpress/log.jsonl").unlink()
    assert b"\r\n" in next(Path(root).rglob("snapshot.json")).read_bytes()


@pytest.mark.parametrize("has_grown", [False, True])
def test_undo_sees_through_the_line_ends_that_git_gave_a_root(run, has_grown):
    run(*CONVERT, quiz_log("small", 1))
    (first,) = Path("eval-results/.evalpress/restore-points").iterdir()
    check_out_again("eval-results")
    if has_grown:
        run(*CONVERT, quiz_log("small", 1, "yn"))
    run("undo", first.name, "--scope", "all")
    assert not list(Path("eval-results").rglob("snapshot.json"))


def test_undo_still_sees_an_edit_among_changed_line_ends(run):
    run(*CONVERT, quiz_log("small", 1))
    check_out_again("eval-results")
    (result,) = Path("eval-results").rglob("result.json")
    result.write_bytes(result.read_bytes().replace(b"passed", b"failed"))
    assert "has changed since" in run("undo", exit_code=1).output


@pytest.fixture
def batch_file(tmp_path, monkeypatch):
    """Starts `agent`, which the PATH has only as agent.cmd."""
    file = tmp_path / "agent.cmd"
    file.write_text("@echo %*\n" if os.name == "nt" else '#!/bin/sh\necho "$@"\n')
    file.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    if os.name != "nt":
        monkeypatch.setattr(process, "sys", Pretending(sys, platform="win32"))
        monkeypatch.setattr(process, "shutil", Pretending(shutil, which=lambda name: shutil.which(f"{name}.cmd")))
    return lambda *words: process.run_command(["agent", *words], {}, tmp_path, None, None).stdout.read_text()


def test_record_finds_a_cmd_program(batch_file):
    assert "this & that, 5% or 6%" in batch_file("this & that, 5% or 6%")


@pytest.mark.parametrize("word", ["a&b", "%PATH%", "two\nlines", 'say "this & that"'])
def test_text_that_a_batch_file_would_act_on_is_refused(batch_file, word):
    with pytest.raises(EvalpressError, match="is a batch file"):
        batch_file(word)
