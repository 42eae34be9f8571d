"""A build from logs converts only what changed, and gives what a cold one gives."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from converter import convert
from converter.formats import table
from converter.inputs.source import ReadState, Source
from converter.pipeline.kept_runs import KeptRuns
from converter.search.arrivals import Arrival
from converter.search.detections import Detections
from converter.search.registry import find_format
from evalpress import open_results
from evalpress.format.layout import ARTIFACT_FILES
from evalpress.store import bulk_writer
from evalpress.store.bundles import BUNDLE_FILE
from tests.converter.support import fixture_cases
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
    return {file: file.stat().st_ctime_ns for file in cache.glob(f"conversions/**/{BUNDLE_FILE}")}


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
    (listed,) = cache.glob("conversions/*/kept/*/batches")
    listed.write_bytes(listed.read_bytes()[:-20])
    assert_as_cold(run, "logs")
    assert digests(Path("one")) == digests(Path("two")) == digests(Path("cold"))


@pytest.mark.parametrize("case", fixture_cases(), ids=lambda case: f"{case.parent.name}/{case.name}")
def test_bundled_runs_hold_what_a_root_holds(case, tmp_path):
    def contents(root):
        return [
            (each.folder, each.row, each.sources(), list(map(each.artifact, ARTIFACT_FILES)), record)
            for snapshot in open_results(root).snapshots
            for each in snapshot.iter_attempts()
            for record in [[item for item in each.record.items() if item[0] not in (*ARTIFACT_FILES, "artifactBase")]]
        ]

    kept = KeptRuns(tmp_path, "", may_bundle=True)
    assert not convert(case, "unused", kept=kept).errors + convert(case, "root").errors
    assert contents(kept.root) == contents("root")


def test_a_long_log_is_kept_in_one_file_and_gives_the_site_of_its_root(run, cache, monkeypatch):
    monkeypatch.setattr(bulk_writer, "ATTEMPTS_BEFORE_A_POOL", 5)
    write_log("quiz.jsonl", passed=[True, False] * 20)
    run("build", "logs", "-o", "site")
    assert sorted(file.name for file in cache.glob("conversions/*/kept/*/root/**/*") if file.is_file()) == [
        "attempts",
        "snapshot.json",
    ]
    run("convert", "logs", "-o", "root")
    run("build", "root", "-o", "converted")
    assert digests(Path("site")) == digests(Path("converted"))
    locator = open_results("root").snapshots[0].attempts[7].locator
    for source in ("logs", "root"):
        run("build", source, "--attempt", locator, "-o", f"{source}.html")
    assert Path("logs.html").read_bytes() == Path("root.html").read_bytes()


def test_a_bundle_that_was_cut_short_is_converted_again(run, cache):
    write_log("quiz.jsonl")
    run("build", "logs", "-o", "site")
    (bundle,) = kept_results(cache)
    bundle.write_bytes(bundle.read_bytes().splitlines(keepends=True)[0])
    assert_as_cold(run, "logs")


def test_a_new_secret_is_masked_in_a_kept_run(run, monkeypatch):
    secret = "made-up-Zq81xLk40pTv"
    row = {"id": "q", "model": "wren", "output": f"said {secret}", "passed": True, "date": "2026-03-01"}
    Path("logs/quiz.jsonl").write_text(json.dumps(row))
    assert not json.loads(run("build", "logs", "-o", "site", "--json").stdout)["findings"]
    monkeypatch.setenv("MADE_UP_API_KEY", secret)
    assert json.loads(run("build", "logs", "-o", "site", "--json").stdout)["findings"]
    assert_as_cold(run, "logs")


def test_a_file_is_recognised_again_only_once_it_has_changed(run, monkeypatch):
    def glanced_at():
        time.sleep(0.03)  # Nothing is kept of a file that has only just changed.
        seen.clear()
        report = json.loads(run("build", "logs", "--json").stdout)
        return seen, report["snapshots"]

    seen, holds_results = [], table._holds_results
    monkeypatch.setattr(table, "_holds_results", lambda it: seen.append(it.source.name) or holds_results(it))
    write_log("quiz.jsonl")
    Path("logs/exam.jsonl").write_text('{"question": "Why?"}\n' * 2)
    assert glanced_at() == (["exam.jsonl", "quiz.jsonl"], 1)
    assert glanced_at() == ([], 1)
    write_log("exam.jsonl", day=2)
    assert glanced_at() == (["exam.jsonl"], 2)


def test_a_log_is_hashed_again_only_once_it_has_changed(run, monkeypatch):
    def hashed():
        time.sleep(0.03)  # Nothing is kept of a file that has only just changed.
        seen.clear()
        run("build", "logs", "-o", "site")
        return seen

    seen, digest = set(), Arrival.digest.func
    monkeypatch.setattr(Arrival.digest, "func", lambda it: seen.add(it.job.source.name) or digest(it))
    write_log("quiz.jsonl", model="wren")
    write_log("exam.jsonl", day=2)
    assert hashed() == {"quiz.jsonl", "exam.jsonl"}
    assert hashed() == set()
    before = Path("logs/quiz.jsonl").stat()
    write_log("quiz.jsonl", model="lark")
    os.utime("logs/quiz.jsonl", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert hashed() == {"quiz.jsonl"}
    assert_as_cold(run, "logs")


def test_an_answer_that_rests_on_a_neighbour_is_not_kept(tmp_path):
    def detects():
        return detections.asker(Source(tmp_path / "log", reading=reading), reading)(format)

    (tmp_path / "log").touch()
    time.sleep(0.03)
    format = replace(find_format("table"), detect=lambda source: (source.parent / "marker").is_file)
    detections, reading = Detections({}), ReadState()
    assert not detects()
    (tmp_path / "marker").touch()
    assert detects()
