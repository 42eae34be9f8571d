"""A build from logs converts only what changed, and gives what a cold one gives."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from converter.pipeline.kept_runs import KeptRuns
from tests.support import digests


@pytest.fixture(autouse=True)
def cache(run, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(folder))
    Path("logs").mkdir()
    return folder


def write_log(name, model="wren", day=1, passed=(True, False)):
    """Without a `day`, its start is the file's time."""
    date = {"date": f"2026-03-0{day}"} if day else {}
    rows = [{"id": f"q{n}", "model": model, "output": f"said {n}", "passed": it, **date} for n, it in enumerate(passed)]
    (file := Path("logs", name)).parent.mkdir(exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def kept_results(cache):
    return {file: file.stat().st_ctime_ns for file in cache.glob("conversions/**/result.json")}


def assert_as_cold(run, *paths):
    run("build", *paths, "-o", "site")
    shutil.rmtree("cold", ignore_errors=True)
    shutil.rmtree(".cold-cache", ignore_errors=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALPRESS_CACHE_DIR", os.path.abspath(".cold-cache"))
        run("build", *paths, "-o", "cold")
    assert digests(Path("site")) == digests(Path("cold"))


@pytest.mark.parametrize("seed", range(2))
def test_added_edited_and_removed_logs_give_the_bytes_of_a_cold_build(run, seed):
    chance = random.Random(seed)
    names = [f"{folder}/{name}.jsonl" for folder in ("fast", "slow", "old") for name in ("quiz", "exam")]
    write_log("first/quiz.jsonl")
    for _ in range(6):
        for name in chance.sample(names, 3):
            there, file = sorted(Path("logs").rglob("*.jsonl")), Path("logs", name)
            step = chance.choice(["write", "write", "copy", "remove", "touch"])
            if step == "write" or not file.exists():
                passed = [chance.random() < 0.7 for _ in range(chance.randint(1, 3))]
                write_log(name, chance.choice(["wren", "lark"]), chance.randrange(3), passed)
            elif step == "copy":
                file.write_bytes(chance.choice(there).read_bytes())
            elif step == "touch":
                os.utime(file, (1e9, 1e9 + chance.randrange(2)))
            else:
                file.unlink()
        table = chance.choice(['path = "logs/**"', 'path = "logs/{engine}/*"', 'path = "logs/**"\ntimezone = "+02:00"'])
        Path("evalpress.toml").write_text(f"[[inputs]]\n{table}\n" if chance.random() < 0.5 else "")
        assert_as_cold(run, "logs")
    run("convert", "logs", "-o", "root")
    run("build", "root", "-o", "converted")
    assert digests(Path("site")) == digests(Path("converted"))


@pytest.mark.parametrize("paths", [["logs"], []])
def test_only_a_new_log_is_converted_and_built(run, cache, paths):
    Path("evalpress.toml").write_text('[[inputs]]\npath = "logs/**"\n')
    write_log("quiz.jsonl", day=1)
    run("convert")
    write_log("exam.jsonl", day=2)
    run("build", *paths)
    before = kept_results(cache)
    write_log("test.jsonl", day=3)
    report = json.loads(run("build", *paths, "--json").stdout)
    assert (report["snapshots"], report["unchanged_snapshots"]) == (3, 2)
    assert before and before.items() < kept_results(cache).items()


@pytest.mark.parametrize("flags", [[], ["--single-file"]])
def test_an_encrypted_build_takes_the_kept_runs_away(run, cache, monkeypatch, flags):
    write_log("quiz.jsonl")
    run("build", "logs", *flags)
    assert kept_results(cache)
    monkeypatch.setenv("EVALPRESS_PASSWORD", "a made-up phrase of many words")
    run("build", "logs", "--encrypt", *flags)
    assert [file.name for file in cache.glob("conversions/**/*") if file.is_file() and file.stat().st_size] == []


@pytest.mark.parametrize("step", ["keep_only", "label"])
def test_a_command_that_was_ended_spoils_nothing(run, step):
    write_log("quiz.jsonl")
    run("build", "logs", "-o", "site")
    write_log("quiz.jsonl", passed=[False])
    write_log("exam.jsonl", day=2)
    assert hasattr(KeptRuns, step)
    dying = f"import os, runpy, {KeptRuns.__module__} as it; it.KeptRuns.{step} = lambda *_: os._exit(9)"
    program = f"{dying}; runpy.run_module('evalpress', run_name='__main__')"
    assert subprocess.run([sys.executable, "-c", program, "build", "logs", "-o", "site"], check=False).returncode == 9
    write_log("quiz.jsonl")
    assert_as_cold(run, "logs")


def test_two_commands_at_once_and_a_damaged_list_change_nothing(run, cache):
    write_log("quiz.jsonl")
    write_log("exam.jsonl", day=2)
    both = [subprocess.Popen([sys.executable, "-m", "evalpress", "build", "logs", "-o", it]) for it in ("one", "two")]
    assert [each.wait() for each in both] == [0, 0]
    (listed,) = cache.glob("conversions/*/kept/batches")
    listed.write_bytes(listed.read_bytes()[:-20])
    assert_as_cold(run, "logs")
    assert digests(Path("one")) == digests(Path("two")) == digests(Path("cold"))
