import json
import shutil
import subprocess

import pytest

from evalpress.settings import load_settings
from tests.site_builder.publishing.remotes import add_run, git
from tests.support import PROJECT, digests

SOURCE = "git+https://example.com/evalpress.git@v1"
WORKFLOW = ".github/workflows/evalpress.yml"


def assert_passes_actionlint(workflow):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the PATH")
    checked = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.parametrize(
    ("remote_url", "site"),
    [
        ("https://github.com/Acme/Evals", "https://acme.github.io/Evals/"),
        ("https://bot:x@github.com/acme/evals.js.git/", "https://acme.github.io/evals.js/"),
        ("git@github.com:acme/evals.git", "https://acme.github.io/evals/"),
        ("ssh://git@ssh.github.com:443/Acme/acme.github.io.git", "https://acme.github.io/"),
    ],
)
def test_a_github_remote_tells_the_url(run, checkout, remote_url, site):
    locator = add_run(checkout, 1)
    git(checkout, "remote", "set-url", "origin", remote_url)
    assert run("link", locator).stdout == f"{site}#/attempt/{locator}\n"
    run("init")
    assert load_settings().base_url == site


def test_link_follows_the_settings_and_the_flags(run, checkout):
    locator = add_run(checkout, 1)
    assert "config set base_url" in run("link", locator, exit_code=1).stderr
    settings = 'base_url = "https://example.com/docs/evals"\nsite.share_pages = true\npublish.prefix = "evals"'
    (checkout / "evalpress.toml").write_text(settings)
    url, share_url = run("link", locator).stdout.split()
    assert url == f"https://example.com/docs/evals/#/attempt/{locator}"
    assert share_url == f"https://example.com/docs/evals/a/{locator}.html"
    assert json.loads(run("link", share_url, "--prefix", "pr/1", "--no-share-pages", "--json").stdout) == {
        "locator": locator,
        "url": f"https://example.com/docs/pr/1/#/attempt/{locator}",
        "shareUrl": None,
    }
    assert run("link", locator, "--base-url", "http://example.org").stdout.startswith("http://example.org/#/")
    assert "http or https URL" in run("link", locator, "--base-url", "example.org", exit_code=1).stderr


def test_link_checks_the_locator_where_it_can(run, checkout):
    (checkout / "evalpress.toml").write_text('base_url = "https://example.com"\n')
    assert "is not a locator" in run("link", "@nope", exit_code=1).stderr
    assert "not checked" in run("link", "@1x7f3q9k").stderr
    add_run(checkout, 1)
    assert "No attempt has the locator" in run("link", "@1x7f3q9k", exit_code=1).stderr
    run("config", "set", "publish.results_branch", "results")
    assert "not checked" in run("link", "@1x7f3q9k").stderr


def test_init_writes_settings_that_load_and_replaces_nothing(run, checkout):
    assert run("init").stdout == "Wrote evalpress.toml.\n"
    assert load_settings().publish.results_branch is None
    run("config", "set", "title", "Ours")
    run("init", "--github", "--source", SOURCE)
    before = digests(checkout)
    assert run("init", "--github", "--source", SOURCE).stdout.count("Kept") == 2
    assert "--force" in run("init", "--github", "--source", "other.whl", exit_code=1).stderr
    assert digests(checkout) == before
    run("init", "--github", "--source", "other.whl", "--force")
    assert "other.whl" in (checkout / WORKFLOW).read_text()
    assert load_settings().title == "Ours"


def test_init_says_when_it_hides_the_settings_of_a_folder_above(run, checkout, monkeypatch):
    assert run("init").stderr == run("init").stderr == ""
    (checkout / "evals").mkdir()
    monkeypatch.chdir(checkout / "evals")
    assert f"{checkout / 'evalpress.toml'} no longer applies" in run("init").stderr


def test_init_needs_a_source_that_can_be_committed(run, checkout):
    before = digests(checkout)
    assert "--source" in run("init", "--github", exit_code=2).stderr
    assert "--github" in run("init", "--source", SOURCE, exit_code=2).stderr
    assert "credentials" in run("init", "--github", "--source", "git+https://a:b@example.com/c", exit_code=1).stderr
    assert digests(checkout) == before


@pytest.mark.parametrize("flags", [[], ["--run", 'make evals NAME="a: #b"', "--input", "it's $HOME"]])
def test_the_workflow_passes_actionlint(run, checkout, flags):
    run("init", "--github", "--source", "git+https://x:${{ secrets.READ }}@example.com/evalpress.git", *flags)
    assert_passes_actionlint((checkout / WORKFLOW).read_text())


def test_the_projects_own_workflow_passes_actionlint():
    assert_passes_actionlint((PROJECT / ".github/workflows/tests.yml").read_text())


def test_the_workflow_in_the_docs_passes_actionlint():
    page = (PROJECT / "docs/publishing-rules.md").read_text()
    assert_passes_actionlint(page.split("```yaml\n")[1].split("```")[0])
