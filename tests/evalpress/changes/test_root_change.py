import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from zipfile import ZipFile

import pytest

from evalpress import open_results
from evalpress.changes import ChangeError, RootChange, journal, root_lock
from evalpress.changes.exchange import exchange
from tests.evalpress.changes.support import as_json, put, results, saved
from tests.support import day, digests, write_run


def everything(folder):
    return sorted(folder.rglob("*")), digests(folder)


def test_a_change_that_applies_nothing_leaves_no_trace(root, tmp_path):
    with RootChange(root / "deep", "convert") as change:
        write_run(change.stage(), "qa", {"a": "passed"})
    assert list(tmp_path.iterdir()) == []
    write_run(root, "theirs", {"a": "passed"})
    before = everything(root)
    with RootChange(root, "convert"):
        pass
    assert everything(root) == before
    put(root, "qa/one", {"a": "passed"})
    before = everything(root)
    put(root, "qa/one", {"a": "passed"})
    assert everything(root) == before


def test_a_restore_point_holds_only_what_is_replaced_with_its_sums(root):
    put(root, "qa/other", {"x": "passed"}, started_at=day(2))
    put(root, "qa/one", {"a": "passed"})
    assert saved(root) == set()
    old = {path: value for path, value in results(root).items() if path.startswith("qa/one/")}
    point = root / ".evalpress/restore-points" / put(root, "qa/one", {"a": "failed"})
    with ZipFile(point / "replaced-1.zip") as archive:
        assert {name: hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()} == old
    assert old.items() <= json.loads((point / "manifest-1.json").read_bytes())["entries"][0]["before"].items()


def test_nothing_that_we_keep_looks_like_results(run, root):
    put(root, "qa/one", {"a": "passed"})
    put(root, "qa/one", {"a": "failed"})
    run("undo", "--scope", "all", as_json(run, "history")[-1]["id"])
    assert (root / ".evalpress/summary.json").read_text() == "{}"
    assert {"snapshot.json", "result.json", "run.json"}.isdisjoint(path.name for path in root.rglob("*"))


def test_several_batches_are_one_entry_and_a_failed_one_does_not_stop_the_rest(run, root):
    with RootChange(root, "convert", ["a", "b", "c"]) as change:
        change.apply({"qa/a": write_run(change.stage(), "qa", {"a": "passed"}).path})
        with pytest.raises(FileNotFoundError):
            change.apply({"qa/a": change.stage() / "missing"})
        change.apply({"qa/c": write_run(change.stage(), "qa", {"c": "passed"}).path})
    [entry] = as_json(run, "history")
    assert (entry["inputs"], entry["added"]) == (["a", "b", "c"], ["qa/a", "qa/c"])
    run("undo")
    assert [path.name for path in root.iterdir()] == [".evalpress"]


@pytest.mark.parametrize("path", ["../out", "/out", "qa/../../out", "", ".evalpress/log.jsonl", "linked/out"])
def test_nothing_is_put_outside_the_roots_results(root, tmp_path, path):
    root.mkdir()
    (root / "linked").symlink_to(tmp_path)
    before = sorted(tmp_path.iterdir()), os.listdir(root)
    with RootChange(root, "convert") as change, pytest.raises(ChangeError):
        change.apply({path: change.stage()})
    assert (sorted(tmp_path.iterdir()), os.listdir(root)) == before


@pytest.mark.posix
def test_a_command_does_not_start_without_a_whole_restore_point(root):
    put(root, "qa/one", {"a": "passed"})
    os.mkfifo(root / "qa/one/pipe")
    before = everything(root)
    with pytest.raises(ChangeError, match="cannot be saved"):
        put(root, "qa/one", {"a": "failed"})
    assert everything(root) == before


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_file_written_while_its_snapshot_is_being_replaced_is_not_lost(root, monkeypatch, can_exchange):
    put(root, "qa/one", {"a": "passed"})
    before, late = digests(root), root / "qa/one/late.txt"

    def write_then_exchange(first, second):
        monkeypatch.setattr(journal, "exchange", exchange if can_exchange else lambda *paths: False)
        late.write_text("late")
        return journal.exchange(first, second)

    monkeypatch.setattr(journal, "exchange", write_then_exchange)
    with pytest.raises(ChangeError, match="being written to"):
        put(root, "qa/one", {"a": "failed"})
    late.unlink()
    assert digests(root) == before


def test_a_second_command_says_who_it_waits_for_while_readers_and_writers_go_on(root):
    said, waiting = [], threading.Event()

    def second():
        with root_lock(root, notify=lambda message: (said.append(message), waiting.set())):
            said.append("entered")

    with RootChange(root, "convert"):
        (thread := threading.Thread(target=second)).start()
        assert waiting.wait(60)
        write_run(root, "live", {"a": "passed"})
        assert list(open_results(root).experiments) == ["live"]
        assert len(said) == 1
    thread.join()
    assert said[0].startswith(f"Waiting for evalpress convert (process {os.getpid()} on ")
    assert said[1:] == ["entered"]


@pytest.mark.posix
def test_a_dead_process_does_not_block_even_if_its_forked_worker_lives_on(root):
    script = """
import os, signal, sys
from evalpress.changes import RootChange
with RootChange(sys.argv[1], "convert") as change:
    change.stage()
    if os.fork():
        os.kill(os.getpid(), signal.SIGKILL)
    print(flush=True)
    sys.stdin.read()
    os._exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", script, root], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as dead:
        dead.stdout.readline()
        assert dead.wait() == -signal.SIGKILL
        with RootChange(root, "prune", notify=pytest.fail):
            pass
    assert sorted(os.listdir(root / ".evalpress")) == [".gitignore", "summary.json"]


def test_a_root_that_was_copied_elsewhere_keeps_its_history(run, root):
    put(root, "qa/one", {"a": "passed"})
    before = results(root)
    put(root, "qa/one", {"a": "failed"})
    shutil.copytree(root, copy := root.with_name("copy"), copy_function=shutil.copyfile)
    run("undo", "--root", copy)
    assert results(copy) == before != results(root)


def test_a_damaged_log_names_its_line_but_a_torn_last_one_is_dropped(run, root):
    first = put(root, "qa/one", {"a": "passed"})
    log = root / ".evalpress/log.jsonl"
    log.write_bytes(log.read_bytes() + b'{"version":1,"id')
    second = put(root, "qa/two", {"a": "passed"})
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n").rstrip())
    third = put(root, "qa/three", {"a": "passed"})
    assert [entry["id"] for entry in as_json(run, "history")] == [third, second, first]
    whole = log.read_bytes()
    log.write_bytes(whole + b"<<<<<<< HEAD\n")
    assert "log.jsonl, line 4, is damaged" in run("undo", exit_code=1).stderr
    log.write_bytes(whole + b'{"version":2}\n')
    assert "newer evalpress" in run("undo", exit_code=1).stderr
