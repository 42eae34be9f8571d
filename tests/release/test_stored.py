"""What each released commit wrote and published stays whole. make.py says what that is."""

import json
import tomllib

import pytest

from evalpress import open_results
from tests.release.conftest import FIXTURES
from tests.release.observations import PASSWORD, RELEASES, attempts_in, git

since_the_second = pytest.mark.parametrize("release", RELEASES[1:])


def assert_links_open(root, attempts):
    results = open_results(root)
    for locator, attempt in attempts.items():
        for alias in attempt["aliases"]:
            assert results.resolve(alias).locator == results.resolve(locator).locator
        assert results.resolve(locator).verdict == attempt["verdict"]


def assert_reviews_stand(root, expected):
    for review in (open_results(root).resolve(locator).review for locator in expected["reviewed"]):
        assert ([each["note"] for each in review.notes], review.tags) == (["Checked"], ["seen"])


def leaves(table, prefix=""):
    for key, value in table.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def test_every_setting_keeps_its_value(project, run):
    for key, value in leaves(tomllib.loads((project / "evalpress.toml").read_text())):
        printed = run("config", "get", key).stdout.strip()
        assert (printed if isinstance(value, str) else json.loads(printed)) == value, key


@since_the_second
@pytest.mark.parametrize("name", ["2026-03-02.csv", "checks-that-broke"])
def test_a_run_that_it_removed_stays_out(project, run, name):
    (converted,) = json.loads(run("convert", f"removed/{name}", "--json").stdout)["inputs"]
    assert (converted["snapshots"], converted["removedRuns"]) == ([], 1)


def test_the_root_opens_whole(project, run, expected):
    assert attempts_in("kept") == expected["attempts"]
    assert any(attempt["aliases"] for attempt in expected["attempts"].values())
    assert_links_open("kept", expected["attempts"])
    assert_reviews_stand("kept", expected)
    run("check")


def test_converting_again_doubles_nothing(project, run, expected):
    runs = len(open_results("kept").snapshots)
    run("convert", "logs")
    assert len(open_results("kept").snapshots) == runs
    assert len(attempts_in("kept")) == len(expected["attempts"])
    assert_links_open("kept", expected["attempts"])
    assert_reviews_stand("kept", expected)


def test_runs_that_have_grown_replace_themselves(project, grow, run, expected):
    runs = len(open_results("kept").snapshots)
    grow()
    run("convert", "logs")
    assert len(open_results("kept").snapshots) == runs
    assert len(attempts_in("kept")) == len(expected["locators_when_grown"]) > len(expected["attempts"])
    results = open_results("kept")
    assert [locator for locator in expected["attempts"] if not results.find(locator)] == []
    assert_reviews_stand("kept", expected)


def test_its_restore_point_is_undone_and_redone(project, run, expected):
    run("undo")
    assert attempts_in("kept") == expected["attempts_before_the_last_change"]
    run("undo")
    assert attempts_in("kept") == expected["attempts"]


@pytest.fixture
def remote(release, project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(project.parent / "no-config"))
    git("clone", "--bare", FIXTURES / release / "published.bundle", "remote.git", cwd=project.parent)
    git("init", cwd=project)
    git("remote", "add", "origin", project.parent / "remote.git", cwd=project)
    return project.parent / "remote.git"


def addresses(remote, branch="gh-pages"):
    files = git("ls-tree", "-r", "--name-only", branch, cwd=remote).splitlines()
    return {file for file in files if not file.startswith(("data/", "assets/"))}


@pytest.mark.parametrize("has_grown", [False, True])
def test_publishing_over_its_site_loses_no_link(has_grown, remote, project, grow, run, expected):
    before = addresses(remote)
    assert {f"a/{locator}.html" for locator in expected["attempts"]} <= before
    if has_grown:
        grow()
        run("convert", "logs")
    run("publish")
    assert sorted(before - addresses(remote)) == []
    git("clone", "--branch", "runs", remote, "runs", cwd=project.parent)
    kept = open_results(project.parent / "runs")
    assert len(kept.snapshots) == len(open_results("kept").snapshots)
    assert len(attempts_in(project.parent / "runs")) == len(
        expected["locators_when_grown" if has_grown else "attempts"]
    )
    assert [locator for locator in expected["attempts"] if not kept.find(locator)] == []
    assert_reviews_stand(project.parent / "runs", expected)


def test_its_manifest_still_guards_its_links(remote, run, expected):
    only_one = ["--experiment", expected["subjects"]["experiment"]]
    assert "--allow-broken-links" in run("publish", *only_one, exit_code=1).output


def test_a_site_straight_from_logs_loses_no_link(remote, project, run):
    (project / "evalpress.toml").unlink()
    before = addresses(remote, "straight")
    assert sum(name.startswith("a/") for name in before) >= 6
    run("publish", "straight", "--branch", "straight", "--share-pages")
    assert sorted(before - addresses(remote, "straight")) == []


@since_the_second
def test_its_encrypted_site_opens_with_its_password_alone(remote, project, run):
    (project / "evalpress.toml").unlink()
    publish = ("publish", "--branch", "private", "--encrypt")
    own, other = {"EVALPRESS_PASSWORD": PASSWORD}, {"EVALPRESS_PASSWORD": PASSWORD[::-1]}
    assert "EVALPRESS_OLD_PASSWORD" in run(*publish, "logs/sums", env=other, exit_code=1).output
    assert "--allow-broken-links" in run(*publish, "logs/table", env=own, exit_code=1).output
    assert json.loads(run(*publish, "logs/sums", "--json", env=own).stdout)["brokenLinks"] == []
