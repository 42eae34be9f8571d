"""What a build reuses, what it stores once, and what it leaves alone."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys

import pytest

from evalpress import EvalpressError, open_results
from evalpress.settings import Settings
from evalpress.settings.defaults import MaskingSettings
from site_builder import build_site
from site_builder.packs import pack_store, snapshot_packs
from site_builder.packs.locator_index import site_locators
from tests.site_builder.sites import text_of, times_packed
from tests.support import PROJECT, day, digests, strict_json, write_run, write_totals

SAMPLES = PROJECT / "sample_results"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


def saying(text, verdict="passed"):
    """As a thought, since lists hold the start of an answer too."""
    return {"verdict": verdict, "events": [{"type": "thinking", "text": text}]}


def locators_in(site):
    return site_locators(lambda name: (site / name).read_bytes())


def carry(original, root, started_at):
    """Writes a later run that carries the attempt at "a"."""
    carried = {"verdict": "passed", "startedAt": day(1), "artifactBase": original.artifact_base("a", 0)}
    write_run(root, "e", {"a": carried}, started_at=started_at)


def test_the_same_root_gives_the_same_bytes_from_anywhere_cold_or_step_by_step(root, site, tmp_path):
    for folder in sorted(SAMPLES.glob("*/*/"), key=lambda folder: folder.name):
        shutil.copytree(folder, root / folder.relative_to(SAMPLES))
        build_site(root, site)
    cold = build_site(SAMPLES, tmp_path / "cold", use_cache=False)
    assert digests(site) == digests(cold.output)
    assert cold.files == digests(site).keys()


@pytest.mark.parametrize("method", [pytest.param("fork", marks=pytest.mark.posix), "spawn"])
def test_worker_processes_give_the_same_bytes_as_one(method, root, site, tmp_path, monkeypatch):
    context, asked = multiprocessing.get_context(method), []
    monkeypatch.setattr(multiprocessing, "get_context", lambda name=None: asked.append(name) or context)
    for number in (1, 2):
        write_run(root, "e", {f"case-{n}": saying(f"**{n}**") for n in range(150)}, started_at=day(number))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    build_site(root, site)
    assert asked, "No pool was started."
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    assert digests(build_site(root, tmp_path / "serial").output) == digests(site)


def test_many_pages_and_a_large_run_are_shared_out_with_the_same_bytes(root, site, tmp_path, monkeypatch):
    monkeypatch.setattr(pack_store, "_JOBS_WORTH_FORKING", 2)
    monkeypatch.setattr(snapshot_packs, "_MOST_IN_A_PART", 3)
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    run = write_run(root, "e", {f"case-{n}": saying(f"{key} {n}") for n in range(8)})
    for name in ("case-0", "case-7"):
        (run.path / name / "a0" / "result.json").write_text("{")
    for step in (1, 2, 3):
        totals = {f"task{n}:acc": (step / 10, 0.01) for n in range(30)}
        write_totals(root, f"tasks/m-{step}", totals, labels={"series": "m", "step": step})
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    shared = build_site(root, site)
    assert (shared.attempts, len(shared.findings), len(shared.warnings)) == (6, 6, 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    alone = build_site(root, tmp_path / "serial")
    assert (digests(alone.output), alone.files) == (digests(site), shared.files)


def test_only_a_changed_snapshot_is_built_again(root, site):
    write_run(root, "e", {"a": saying("first")})
    changed = write_run(root, "other", {"a": saying("second")})
    assert [build_site(root, site).unchanged_snapshots for _ in range(2)] == [0, 2]
    (changed.path / "a/a0/events.json").write_text(json.dumps(saying("a third")["events"]))
    assert build_site(root, site).unchanged_snapshots == 1
    assert [times_packed(site, text) for text in ("first", "second", "a third")] == [1, 0, 1]


def test_files_and_attempts_that_are_added_or_removed_by_hand_are_noticed(root, site, tmp_path):
    folder = write_run(root, "e", {"x/a": "passed", "x/b": "failed"}).path
    again = {"id": "x/a", "attempt": 1, "verdict": "failed"}
    for number, edit in enumerate(
        [
            lambda: (folder / "x/a/a0/events.json").write_text(json.dumps(saying("late")["events"])),
            lambda: (folder / "x/a/a1").mkdir() or (folder / "x/a/a1/result.json").write_text(json.dumps(again)),
            lambda: shutil.rmtree(folder / "x/b"),
        ]
    ):
        before = digests(build_site(root, site).output)
        edit()
        assert before != digests(build_site(root, site).output)
        assert digests(site) == digests(build_site(root, tmp_path / f"cold-{number}").output)


def test_a_change_of_masking_builds_again(root, site):
    write_run(root, "e", {"a": saying("ticket ACME-1234")})
    build_site(root, site)
    build_site(root, site, Settings(masking=MaskingSettings(patterns=(r"ACME-\d+",))))
    assert "ACME-1234" not in text_of(site)


def test_a_deleted_pack_or_cache_is_made_again(root, site, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "cache"))
    write_run(root, "e", {"a": saying("hello")})
    whole = digests(build_site(root, site).output)
    shutil.rmtree(site / "data")
    assert digests(build_site(root, site).output) == whole
    for file in (tmp_path / "cache").glob("builds/*/*"):
        file.write_bytes(b"")
    assert digests(build_site(root, site).output) == whole


def test_a_source_is_stored_once_in_the_whole_site(root, site):
    attempt = {"verdict": "passed", "sources": [{"path": "case.py", "content": "assert one_of_a_kind"}]}
    for name in ("x", "y"):
        write_run(root, name, {"a": attempt, "b": attempt})
    assert times_packed(build_site(root, site).output, "one_of_a_kind") == 1


def test_a_carried_attempt_shares_its_originals_artifacts_and_follows_their_changes(root, site):
    original = write_run(root, "e", {"a": saying("said once"), "b": saying("a neighbour")})
    carry(original, root, day(2))
    assert times_packed(build_site(root, site).output, "said once") == 1
    (original.path / "a/a0/events.json").write_text(json.dumps(saying("said anew")["events"]))
    build_site(root, site)
    assert [times_packed(site, text) for text in ("said once", "said anew")] == [0, 1]
    assert digests(site) == digests(build_site(root, site.with_name("cold")).output)


def test_a_carried_attempt_keeps_the_artifacts_that_its_old_original_lost(run, root, site):
    carry(write_run(root, "e", {"a": saying("still current"), "b": saying("long gone")}), root, day(20))
    run("build", root, "-o", site, "--keep-artifacts", "1w")
    assert [times_packed(site, text) for text in ("still current", "long gone")] == [1, 0]


def test_only_the_chosen_artifacts_and_experiments_are_published(run, root, site):
    attempt = {**saying("the transcript"), "diff": {"generatedFiles": {"a.txt": "the diff"}, "deletedFiles": []}}
    write_run(root, "kept/e", {"a": attempt})
    write_run(root, "private/e", {"a": "passed"})
    run("build", root, "-o", site, "--artifacts", "diff", "--experiment", "kept")
    assert [times_packed(site, text) for text in ("the transcript", "the diff")] == [0, 1]
    assert "private/e" not in text_of(site)


def test_files_that_it_did_not_write_are_never_deleted_or_replaced(root, site):
    gone = write_run(root, "gone", {"a": "passed"})
    write_run(root, "kept", {"a": "passed"})
    build_site(root, site)
    theirs = [site / "CNAME", site / "data/mine.js", site / "experiments/gone/notes.txt"]
    for file in theirs:
        file.write_text("mine")
    shutil.rmtree(gone.path)
    build_site(root, site)
    assert [file.read_text() for file in theirs] == ["mine"] * 3
    assert [file.name for file in (site / "experiments/gone").iterdir()] == ["notes.txt"]

    (site.with_name("docs")).mkdir()
    (site.with_name("docs") / "index.html").write_text("mine")
    with pytest.raises(EvalpressError, match=r"index\.html is in the way"):
        build_site(root, site.with_name("docs"))
    assert list(digests(site.with_name("docs"))) == ["index.html"]


def test_a_failed_build_leaves_the_last_site_as_it_was(run, root, site, tmp_path):
    write_run(root, "e", {"a": "passed"})
    before = digests(build_site(root, site).output)
    write_run(root, "e", {"a": "failed"}, started_at=day(2))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/snapshot.html").write_text("\n{{ no_such_thing }}")
    (tmp_path / "evalpress.toml").write_text('site.templates = "mine"')
    assert "snapshot.html, line 2: 'no_such_thing'" in run("build", root, "-o", site, exit_code=1).stderr
    assert digests(site) == before


KILLED_BUILD = """
import os, sys
from site_builder import build_site

root, site, steps = sys.argv[1], sys.argv[2], [int(sys.argv[3])]

def die_at_the_chosen_step(event, arguments):
    if event in ("os.rename", "os.remove") and str(arguments[0]).startswith(site):
        steps[0] -= 1
        if steps[0] < 0:
            os._exit(9)

sys.addaudithook(die_at_the_chosen_step)
build_site(root, site)
"""


def test_a_build_killed_at_any_step_leaves_a_working_site_and_the_next_tidies_up(root, site, tmp_path):
    write_run(root, "e", {"a": saying("first")})
    before = build_site(root, tmp_path / "before").output
    write_run(root, "e", {"a": saying("second")}, started_at=day(2))
    after = build_site(root, tmp_path / "after").output
    seen = set()
    for step in range(100):
        shutil.rmtree(site, ignore_errors=True)
        shutil.copytree(before, site)
        status = subprocess.run([sys.executable, "-c", KILLED_BUILD, root, site, str(step)], check=False).returncode
        shown = before if (site / "index.html").read_bytes() == (before / "index.html").read_bytes() else after
        assert digests(shown / "data").items() <= digests(site / "data").items()
        assert locators_in(site) == locators_in(shown)
        assert digests(build_site(root, site).output) == digests(after)
        if status == 0:
            break
        assert status == 9
        seen.add(shown)
    assert seen == {before, after}


def test_the_first_writers_root_builds_with_the_same_locators(site):
    fixture = PROJECT / "tests/fixtures/first-writer"
    assert locators_in(build_site(fixture / "root", site).output) == strict_json(fixture / "locators.json").keys()


def test_every_locator_is_found_when_the_index_has_several_shards(root, site, monkeypatch):
    monkeypatch.setattr("site_builder.packs.locator_index._MAX_IN_A_SHARD", 10)
    write_run(root, "e", {f"case-{n}": "passed" for n in range(90)})
    assert locators_in(build_site(root, site).output) == {each.locator for each in open_results(root).attempts()}
