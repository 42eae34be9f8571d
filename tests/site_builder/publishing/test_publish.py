import json
import os
import shutil
import signal
import time

import pytest

from site_builder.publishing import host_limits
from tests.site_builder.publishing.remotes import add_run, git, start_publish
from tests.support import digests


def publish(run, *flags):
    return json.loads(run("publish", "--json", *flags).stdout)


def refused(run, remote, checkout, *flags):
    """The message of a publish that fails and changes nothing."""
    before = remote.state(checkout)
    message = run("publish", *flags, exit_code=1).stderr
    assert remote.state(checkout) == before
    return message


def test_the_branch_gets_the_built_site_and_the_checkout_is_untouched(run, remote, checkout, tmp_path):
    add_run(checkout, 1)
    (checkout / "README.md").write_text("Staged.\n")
    git(checkout, "add", "README.md")
    before = digests(checkout)
    output = run("publish", "--base-url", "https://example.com/evals").stdout
    assert output.splitlines()[-1] == "https://example.com/evals/"
    assert digests(checkout) == before
    run("build", "-o", tmp_path / "built", "--base-url", "https://example.com/evals")
    published = {name: digest for name, digest in digests(remote.clone("gh-pages")).items() if name[:5] != ".git/"}
    assert published == digests(tmp_path / "built")
    assert {".nojekyll", "404.html", "index.html"} <= published.keys()
    assert git(remote.path, "log", "--format=%an %cn", "gh-pages") == "evalpress evalpress"


def test_nothing_new_makes_no_commit_and_a_dry_run_says_what_would_change(run, remote, checkout):
    add_run(checkout, 1)
    run("publish")
    assert "Nothing changed on gh-pages." in run("publish").stdout
    add_run(checkout, 2)
    assert "Would push to gh-pages" in run("publish", "--dry-run").stdout
    planned, before = publish(run, "--dry-run")["branches"]["gh-pages"], remote.files()
    assert len(remote.commits()) == 1
    run("publish")
    after = remote.files()
    assert planned == {
        "commit": None,
        "added": sorted(after.keys() - before.keys()),
        "changed": sorted(path for path in after.keys() & before.keys() if after[path] != before[path]),
        "removed": sorted(before.keys() - after.keys()),
    }
    assert planned["added"] and planned["changed"] and planned["removed"]


def test_other_files_and_previews_are_kept(run, remote, checkout):
    remote.put("gh-pages", {"CNAME": "evals.example.com\r\n", "data/theirs.csv": "a", ".nojekyll": "theirs"})
    theirs = remote.files()
    add_run(checkout, 1)
    assert publish(run, "--prefix", 'pr/"é" 12/')["url"] == "https://evals.example.com/pr/%22%C3%A9%22%2012/"
    with_preview = remote.files()
    del with_preview["404.html"]  # It stands in for that of a site at the top.
    assert 'pr/"é" 12/index.html' in with_preview
    for number in (2, 3):
        add_run(checkout, number)
        assert publish(run)["url"] == "https://evals.example.com/"
    assert theirs.items() < with_preview.items() < remote.files().items()


@pytest.mark.parametrize("theirs", ["index.html", "index.md", "404.html", "experiments", "index.html/a"])
def test_a_branch_with_someones_docs_is_refused_but_takes_a_prefix(run, remote, checkout, theirs):
    remote.put("gh-pages", {theirs: "Their docs."})
    add_run(checkout, 1)
    message = refused(run, remote, checkout)
    assert f"hide: {theirs}." in message and "--prefix" in message
    run("publish", "--prefix", "evals")
    assert {theirs, "evals/index.html"} <= remote.files().keys()
    assert (".nojekyll" in remote.files()) == (theirs != "index.md")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--remote", "upstream"], 'no remote named "upstream" (it has origin)'),
        (["--remote", "../gone.git"], 'The remote "../gone.git" cannot be read'),
        (["--branch", "main"], "the branch that you are on"),
        (["--branch", "a..b"], "cannot be the name of a git branch"),
        (["--prefix", "../up"], "not a folder inside the branch"),
        (["--results-branch", "gh-pages"], "a branch each"),
        (["--rollback"], "no earlier site"),
    ],
)
def test_a_wrong_target_changes_nothing(run, remote, checkout, flags, said):
    add_run(checkout, 1)
    assert said in refused(run, remote, checkout, *flags)


def test_outside_a_repository_the_remote_is_a_url(run, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    add_run(tmp_path, 1)
    assert "not in a git repository" in run("publish", exit_code=1).stderr
    run("publish", "--remote", "remote.git", "--branch", "site")
    assert "index.html" in remote.files("site")


def test_the_checkouts_own_git_settings_apply(run, remote, checkout, monkeypatch):
    git(checkout, "remote", "set-url", "origin", "git@github.com:Acme/evals.git")
    git(checkout, "config", f"url.{remote.path.as_uri()}.insteadOf", "git@github.com:Acme/evals.git")
    git(checkout, "config", "user.name", "Deploy")
    git(checkout, "config", "user.email", "deploy@example.com")
    (checkout / "evals").mkdir()
    monkeypatch.chdir(checkout / "evals")
    monkeypatch.setenv("GIT_INDEX_FILE", str(checkout / ".git/index"))  # As in a git hook.
    add_run(checkout / "evals", 1)
    before = digests(checkout)
    for number in (0, 1):
        assert publish(run, "--results-branch", "results")["url"] == "https://acme.github.io/evals/", number
    assert git(remote.path, "log", "--format=%an", "gh-pages") == "Deploy"
    assert digests(checkout) == before


def test_a_rejected_push_changes_nothing(run, remote, checkout):
    add_run(checkout, 1)
    remote.on_push("echo 'This branch is protected.'; exit 1")
    message = refused(run, remote, checkout, "--results-branch", "results")
    assert "the site is as it was" in message and "This branch is protected." in message


@pytest.mark.posix
def test_a_killed_push_changes_nothing_and_the_next_one_works(run, remote, checkout):
    add_run(checkout, 1)
    run("publish", "--results-branch", "results")
    add_run(checkout, 2)
    before = remote.state(checkout)
    remote.on_push("touch arrived; sleep 60")
    process = start_publish(checkout, "--results-branch", "results")
    deadline = time.monotonic() + 120
    while not (remote.path / "arrived").exists():
        assert time.monotonic() < deadline, "The push never arrived."
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert remote.state(checkout) == before
    remote.on_push("true")
    run("publish", "--results-branch", "results")
    assert len(remote.commits()) == len(remote.commits("results")) == 2


@pytest.mark.parametrize("gives_up", [False, True])
def test_a_commit_that_came_first_is_kept(run, remote, checkout, monkeypatch, gives_up):
    add_run(checkout, 1)
    remote.put("theirs", {"theirs.txt": "a"})
    remote.on_push("env -u GIT_QUARANTINE_PATH git update-ref refs/heads/gh-pages theirs")
    if gives_up:
        monkeypatch.setattr("site_builder.publishing.publication.MAX_TRIES", 1)
        assert "Others pushed first" in run("publish", exit_code=1).stderr
    else:
        assert "Another job pushed first" in run("publish").stderr
    assert remote.commits()[-1] == remote.tips()["theirs"]
    assert "theirs.txt" in remote.files() and ("index.html" in remote.files()) != gives_up


def test_links_are_guarded(run, remote, checkout):
    old = add_run(checkout, 1)
    run("publish")
    shutil.rmtree(checkout / "eval-results")
    add_run(checkout, 2)
    for flags in ([], ["--dry-run"]):
        message = refused(run, remote, checkout, *flags)
        assert f"1 link of the live site: {old}." in message and "--allow-broken-links" in message
    assert publish(run, "--allow-broken-links")["brokenLinks"] == [old]
    assert len(remote.commits()) == 2


def test_aliases_and_share_pages_are_guarded_and_retention_breaks_no_link(run, remote, checkout):
    alias = "@10123456789AB"
    events = [{"type": "message", "role": "user", "text": "Hello"}]
    old = add_run(checkout, 1, {"a": {"verdict": "passed", "events": events, "evalpress": {"aliases": [alias]}}})
    add_run(checkout, 20, experiment_id="quiz/other")
    run("publish", "--share-pages")
    assert f"a/{old}.html" in refused(run, remote, checkout)
    assert f"4 links of the live site: {alias}, {old}, experiments/quiz--bot/badge.svg, " in refused(
        run, remote, checkout, "--share-pages", "--experiment", "quiz/other"
    )
    report = publish(run, "--share-pages", "--keep-artifacts", "7d")
    assert report["branches"]["gh-pages"]["removed"] and not report["brokenLinks"]


def test_a_damaged_live_site_is_replaced_only_on_request(run, remote, checkout):
    add_run(checkout, 1)
    run("publish")
    whole = remote.files()
    remote.put("gh-pages", {"index.html": None})
    assert "cannot be guarded" in refused(run, remote, checkout)
    run("publish", "--allow-broken-links")
    assert remote.files() == whole


def test_rollback_puts_back_the_previous_site_and_nothing_else(run, remote, checkout):
    add_run(checkout, 1)
    run("publish")
    first = remote.files()
    assert "no earlier site" in refused(run, remote, checkout, "--rollback")
    new = add_run(checkout, 2)
    run("publish")
    for number in range(4):
        remote.put("gh-pages", {"CNAME": f"evals{number}.example.com"})
    second, history = remote.files(), remote.commits()
    assert publish(run, "--rollback", "--dry-run")["brokenLinks"] == [new]
    assert f"This breaks 1 link of the live site: {new}." in run("publish", "--rollback").stderr
    assert remote.files() == first | {"CNAME": second["CNAME"]}
    assert remote.commits()[1:] == history
    run("publish", "--rollback")
    assert remote.files() == second


def test_limits_count_the_whole_branch(run, remote, checkout, monkeypatch):
    remote.put("gh-pages", {"videos/a.bin": "x" * 2_000_000})
    add_run(checkout, 1, {"a": {"verdict": "passed", "events": [{"type": "thinking", "text": "x" * 5000}]}})
    github = host_limits.HOSTS["github"]
    monkeypatch.setitem(host_limits.HOSTS, "github", github._replace(site_bytes=2_000_000))
    message = refused(run, remote, checkout)
    assert "allows 2.0 MB" in message and "Biggest: videos/ (2.0 MB)" in message and "--keep-artifacts" in message
    assert "weigh most in quiz/bot (5.0 KB); by kind, events (5.0 KB)" in message
    monkeypatch.setitem(host_limits.HOSTS, "github", github._replace(site_bytes=3_200_000))
    assert "% used" in run("publish").stderr


def test_harness_output_that_cannot_be_converted_stops_the_publish(run, remote, checkout):
    add_run(checkout, 1)
    (checkout / "broken.json").write_text("{")
    assert "broken.json could not be converted" in refused(run, remote, checkout, "eval-results", "broken.json")
