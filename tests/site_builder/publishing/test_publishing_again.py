"""What one publish leaves for the next, here and in the workflow's cache."""

import shutil

import pytest

from evalpress import open_results
from evalpress.files import cache_folder
from site_builder.publishing import branch_masking, results_branch
from tests.site_builder.planted import api_key
from tests.site_builder.publishing.github import GitHub
from tests.site_builder.publishing.remotes import add_run
from tests.site_builder.publishing.test_encrypted import PASSWORD
from tests.site_builder.publishing.test_pull_requests import HARNESS
from tests.site_builder.sites import packs_of
from tests.support import day

KEEP_HISTORY = ("--results-branch", "results")


def test_runs_on_the_branch_are_built_and_searched_again_only_when_they_or_the_masker_change(
    run, remote, checkout, monkeypatch, tmp_path
):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "own-cache"))
    searched, search = [], branch_masking._may_hold_secret
    monkeypatch.setattr(branch_masking, "_may_hold_secret", lambda *it: searched.append(it) or search(*it))
    for number in (1, 2, 3):
        shutil.rmtree(checkout / "eval-results", ignore_errors=True)
        add_run(checkout, number, {"a": {"verdict": "failed", "description": f"Made up, acme_{number}2345678901"}})
        said = run("publish", *KEEP_HISTORY).stdout
    assert "3 runs (2 unchanged)" in said and len(searched) == 2
    assert not list(cache_folder().rglob("result.json"))

    results = remote.clone("results")
    first = min(results.rglob("result.json"))
    remote.put("results", {first.relative_to(results).as_posix(): first.read_text().replace("Made up", "Made-up")})
    assert "3 runs (2 unchanged)" in run("publish", *KEEP_HISTORY).stdout
    assert "Made-up" in "".join(packs_of(remote.clone("gh-pages")).values())

    monkeypatch.setenv("ACME_API_KEY", "acme_22345678901")
    assert "Earlier runs" in run("publish", *KEEP_HISTORY).stderr
    assert not any("acme_22345678901" in file.read_text() for file in remote.clone("results").rglob("result.json"))


def test_only_runs_that_the_branch_may_lack_are_copied(run, remote, checkout, monkeypatch):
    counts, copy = [], results_branch.copy_masked
    monkeypatch.setattr(results_branch, "copy_masked", lambda *it: counts.append(len(it[0].snapshots)) or copy(*it))

    def copied(*flags):
        run("publish", *KEEP_HISTORY, *flags)
        return counts[-1]

    first, *_ = [add_run(checkout, number) for number in (1, 2, 3)]
    assert [copied("--dry-run"), copied()] == [3, 3]
    add_run(checkout, 4)
    assert copied() == 1
    run("annotate", first, "--note", "A second look.")
    assert copied() == 2 and any(path.endswith("review.json") for path in remote.files("results"))
    whole = remote.files("results")
    remote.put("results", {path: None for path in whole if day(2)[:10] in path})
    assert copied() == 4 and len(open_results(remote.clone("results")).snapshots) == 4
    add_run(checkout, 5, {"a": {"verdict": "failed", "description": api_key(1)}})
    assert copied() == 1
    add_run(checkout, 6)
    assert copied() == 2


@pytest.fixture
def workflow(run, checkout):
    run("init", "--github", "--source", "evalpress.whl", "--input", "my $logs/*.csv", "--run", HARNESS)
    return (checkout / ".github/workflows/evalpress.yml").read_text()


def test_the_workflow_builds_only_the_new_run(remote, checkout, workflow, capfd):
    github = GitHub(remote, workflow, {})
    for row in ("passed,", "failed,"):
        assert github.trigger(ROW=row)[0]
    assert "2 runs (1 unchanged)" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("settings", "secrets"),
    [("[site]\nencrypt = true", {"EVALPRESS_PASSWORD": PASSWORD}), ("[masking]\nenabled = false", {})],
)
def test_the_workflow_caches_no_private_or_unmasked_site(remote, workflow, settings, secrets):
    remote.put("main", {"evalpress.toml": settings})
    github = GitHub(remote, workflow, secrets, is_private=True)
    assert github.trigger(ROW="passed,")[0]
    assert not github.cache.exists()
