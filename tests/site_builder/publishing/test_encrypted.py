"""An encrypted site on a branch gives nothing away, and is guarded as a plain one is."""

import base64
import gzip
import json
import re
import shutil
from itertools import count
from pathlib import Path

import pytest

from evalpress import Annotation, ResultsWriter, annotate, open_results
from evalpress.files import cache_folder
from site_builder import build_site
from site_builder.output.manifest import read_recipe
from site_builder.packs.locator_index import site_locators
from site_builder.shell.unwrapping import is_locked, keys_for, unwrapped
from tests.site_builder.publishing.remotes import add_run, git
from tests.support import day, write_totals

PASSWORD, OTHER = "marble otter lantern", "quartz heron compass"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD)
    monkeypatch.delenv("CI", raising=False)


def opened(site, password=PASSWORD):
    def read(name):
        return (site / name).read_bytes()

    return unwrapped(read, read_recipe(read), [password])


def plant(checkout, start=17):
    """A run in which every text is a word of its own that starts with `zq`."""
    numbers = count()

    def word():
        return f"zqplanted{next(numbers)}"

    place = {"file": (source := f"{word()}.py"), "line": 1}
    with ResultsWriter(checkout / "eval-results", {"name": word(), "version": word()}) as writer:
        snapshot = writer.snapshot(
            experiment_id=(experiment := f"{word()}/{word()}"), agent=word(), model=word(), name=word(),
            started_at=day(start), experiment={"flags": {word(): word()}}, known_eval_ids=[word()],
            evalpress={"totals": [{"measure": word(), "value": 0.5, "benchmark": word()}], "formerIds": [word()]},
        )  # fmt: skip
        assertion = {"name": word(), "severity": "gate", "score": 0, "passed": False, "detail": word(), "loc": place}
        case = {"input": word(), "target": word(), "answer": word(), "metadata": {word(): word()}}
        call = {"type": "action.called", "callId": word(), "name": word(), "input": {word(): word()}}
        snapshot.write_attempt(
            {"id": f"{word()}/{word()}", "verdict": "failed", "description": word(), "error": word()}
            | {"assertions": [assertion], "evalpress": case},
            events=[{"type": "message", "role": "user", "text": word()}, call],
            trace=[{"traceId": word(), "spanId": word(), "name": word(), "startMs": 0, "endMs": 1}],
            diff={"generatedFiles": {word(): word()}},
            sources=[{"path": source, "content": word()}],
            agent_setup={"skills": [word()]},
        )
    (attempt,) = open_results(checkout / "eval-results").attempts()
    annotate(checkout / "eval-results", [Annotation(attempt.locator, word(), [word()], by=word())])
    (checkout / "own.css").write_text(f".{word()} {{}}")
    (checkout / "evalpress.toml").write_text(
        f'title = "{word()}"\nnotes = "{word()}"\nbase_url = "https://example.com/{word()}/"\n'
        f'[site]\ncss = ["own.css"]\nshare_pages = true\nsearch_index = true\n'
        f'[experiments."{experiment}"]\ntitle = "{word()}"\n'
    )
    return attempt.locator


def everything_in(remote):
    """Every commit, tree and file of every ref, with each run of base64 decoded and, where it can be, unzipped."""
    found = [git(remote.path, "log", "--all", "--patch", "--text", "--format=raw").encode()]
    for text in re.findall(rb"[A-Za-z0-9+/]{40,}={0,2}", found[0]):
        data = base64.b64decode(text + b"==") if len(text) % 4 != 1 else b""
        found.append(gzip.decompress(data) if data.startswith(b"\x1f\x8b\x08") else data)
    return b"\n".join(found)


@pytest.mark.parametrize("flag", ["--encrypt", "--no-encrypt"])
def test_planted_words_show_only_in_a_plain_site(run, remote, checkout, flag):
    locator = plant(checkout)
    run("publish", flag)
    seen = everything_in(remote)
    words = set(re.findall(rb"zqplanted\d+", seen))
    if flag == "--no-encrypt":
        assert len(words) > 35
        return
    assert not words
    assert not [each for each in (locator[1:], "2026-03-17", "1 attempt", PASSWORD) if each.encode() in seen]
    assert site_locators(opened(remote.clone("gh-pages")).read) == {locator}


def test_what_did_not_change_keeps_its_bytes_also_from_another_machine(run, remote, checkout, monkeypatch, tmp_path):
    add_run(checkout, 1)
    run("publish", "--encrypt")
    tips, before = remote.tips(), remote.files()
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "another-cache"))
    assert "Nothing changed" in run("publish", "--encrypt").stdout
    assert remote.tips() == tips
    add_run(checkout, 2, experiment_id="other/bot")
    run("publish", "--encrypt")
    after = remote.files()
    kept = [name for name in before.keys() & after.keys() if name.startswith("data/")]
    assert len(kept) > 3 and all(before[name] == after[name] for name in kept)


def test_a_password_alone_encrypts_in_python(tmp_path):
    locator = add_run(tmp_path, 1)
    site = build_site(tmp_path / "eval-results", tmp_path / "site", password=OTHER).output
    assert site_locators(opened(site, OTHER).read) == {locator}


def test_it_is_never_made_plain_by_accident(run, remote, checkout):
    add_run(checkout, 1)
    assert "--encrypt or set site.encrypt, or give --no-encrypt" in run("publish", exit_code=1).stderr
    assert "gh-pages" not in remote.tips()
    run("publish", "--no-encrypt")
    run("publish")
    assert "the history of" in run("publish", "--encrypt").stderr
    tips = remote.tips()
    for flags in ([], ["--prefix", "pr/1"], ["--rollback"], ["--allow-broken-links"]):
        assert "holds an encrypted site" in run("publish", *flags, exit_code=1).stderr
    assert remote.tips() == tips
    run("publish", "--no-encrypt")
    run("build", "--encrypt")
    assert "is encrypted" in run("build", exit_code=1).stderr
    run("build", "--no-encrypt")


def test_the_password_changes_only_on_purpose_and_the_links_are_still_guarded(run, remote, checkout, monkeypatch):
    first = add_run(checkout, 1)
    run("publish", "--encrypt")
    monkeypatch.setenv("EVALPRESS_PASSWORD", OTHER)
    assert "put the old one in EVALPRESS_OLD_PASSWORD" in run("publish", "--encrypt", exit_code=1).stderr
    monkeypatch.setenv("EVALPRESS_OLD_PASSWORD", PASSWORD)
    run("publish", "--encrypt")
    assert site_locators(opened(remote.clone("gh-pages"), OTHER).read) == {first}
    shutil.rmtree(checkout / "eval-results")
    add_run(checkout, 2)
    assert first in run("publish", "--encrypt", exit_code=1).stderr


@pytest.mark.parametrize("flag", ["--encrypt", "--no-encrypt"])
def test_an_experiment_with_only_totals_is_not_deleted_without_a_word(run, remote, checkout, flag):
    add_run(checkout, 1)
    write_totals(checkout / "eval-results", "quiz/totals", {"acc": 0.5})
    run("publish", flag)
    shutil.rmtree(checkout / "eval-results/quiz_totals")
    assert "experiments/quiz--totals/index.html" in run("publish", flag, exit_code=1).stderr


def test_the_results_branch_goes_only_to_a_private_place(run, remote, checkout, tmp_path):
    locator = add_run(checkout, 1)
    flags = ("publish", "--encrypt", "--results-branch", "results")
    for same_place in ([], ["--results-remote", "origin"], ["--results-remote", remote.path]):
        assert "without the password" in run(*flags, *same_place, exit_code=1).stderr
    assert remote.tips().keys() == {"main"}
    run(*flags, "--private-repository", "--dry-run")
    run("config", "set", "publish.private_repository", "true")
    run(*flags, "--dry-run")
    run(*flags, "--no-private-repository", exit_code=1)
    run("config", "unset", "publish.private_repository")
    git(tmp_path, "init", "--bare", "private.git")
    run(*flags, "--results-remote", tmp_path / "private.git")
    assert "results" not in str(remote.tips())
    git(tmp_path, "clone", "--branch", "results", "private.git", "kept")
    assert open_results(tmp_path / "kept").resolve(locator)


@pytest.mark.parametrize("weak", ["", "short one", "aaaaaaaabbbbbbbb", "password1234", "Qwertyuiop2024!", "ab" * 50])
def test_a_weak_password_is_refused_and_a_good_one_offered(run, monkeypatch, tmp_path, weak):
    add_run(tmp_path, 1)
    monkeypatch.setenv("EVALPRESS_PASSWORD", weak)
    offered = run("build", "--encrypt", exit_code=1).stderr.partition("Here is a good one: ")[2].strip()
    assert not (tmp_path / "eval-site").exists()
    monkeypatch.setenv("EVALPRESS_PASSWORD", offered)
    run("build", "--encrypt")
    assert json.loads((tmp_path / "eval-site/evalpress-site.json").read_bytes())["encryption"]["rounds"] >= 600_000


def test_a_byte_order_mark_is_no_part_of_the_password_and_a_line_break_is_refused(run, monkeypatch, tmp_path):
    locator = add_run(tmp_path, 1)
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD.replace(" ", "\n"))
    assert "no visitor could type" in run("build", "--encrypt", exit_code=1).stderr
    monkeypatch.setenv("EVALPRESS_PASSWORD", f"\ufeff{PASSWORD}\r\n")
    run("build", "--encrypt")
    assert site_locators(opened(tmp_path / "eval-site").read) == {locator}


@pytest.mark.parametrize("target", [("-o", "out"), ("--single-file", "-o", "out")], ids=["site", "file"])
def test_a_build_changes_its_lock_only_on_purpose(run, monkeypatch, tmp_path, target):
    add_run(tmp_path, 1)
    run("build", *target, "--encrypt")
    page = tmp_path / ("out" if "--single-file" in target else "out/index.html")
    before = page.read_bytes()
    assert "is encrypted" in run("build", *target, exit_code=1).stderr
    monkeypatch.setenv("EVALPRESS_PASSWORD", OTHER)
    assert "EVALPRESS_OLD_PASSWORD" in run("build", *target, "--encrypt", exit_code=1).stderr
    assert page.read_bytes() == before
    monkeypatch.setenv("EVALPRESS_OLD_PASSWORD", PASSWORD)
    run("build", *target, "--encrypt")
    assert keys_for(page.read_bytes(), [OTHER])
    run("build", *target, "--no-encrypt")
    assert not is_locked(page.read_bytes())


@pytest.mark.parametrize("command", [("build",), ("build", "--single-file"), ("publish",)])
def test_no_plain_copy_stays_in_the_cache(run, remote, checkout, monkeypatch, tmp_path, command):
    def cached():
        """Apart from the index, which is of the root that lies plain on the same disk, and of no site."""
        files = (file for file in cache_folder().rglob("*") if file.is_file() and file.parent.name != "index")
        return b"".join(map(Path.read_bytes, files))

    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "own-cache"))
    plant(checkout)
    run(*command, "--no-encrypt", "--base-url", "https://example.com/")
    assert b"zqplanted" in cached()
    run(*command, "--encrypt", "--base-url", "https://example.com/")
    assert b"zqplanted" not in cached()


def test_previews_that_the_password_does_not_cover_go_in_the_same_push(run, remote, checkout):
    def publish(*flags):
        return json.loads(run("publish", "--json", *flags).stdout)

    plant(checkout)
    for prefix in ("evals", "evals/pr/1", "handbook"):
        publish("--no-encrypt", "--prefix", prefix)
    publish("--encrypt", "--prefix", "evals/pr/2")
    commits, report = remote.commits(), publish("--encrypt", "--prefix", "evals")
    assert report["removedPreviews"] == ["evals/pr/1/"] and remote.commits()[1:] == commits
    assert any("stay plain: handbook/" in warning for warning in report["warnings"])
    site = remote.clone("gh-pages")
    readable = [path for path in remote.files() if b"zqplanted" in (site / path).read_bytes()]
    assert {path.split("/")[0] for path in readable} == {"handbook"}
    assert [each.name for each in (site / "evals/pr").iterdir()] == ["2"]
