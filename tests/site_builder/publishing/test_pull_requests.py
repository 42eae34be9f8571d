"""The workflow that `init --github` writes, and what it needs of the commands."""

import json
import os
import re
import time

import pytest

from evalpress import open_results
from site_builder.packs.locator_index import site_locators
from tests.site_builder.planted import api_key
from tests.site_builder.publishing.github import GitHub
from tests.site_builder.publishing.remotes import add_run, git
from tests.site_builder.publishing.test_encrypted import PASSWORD, opened
from tests.support import day, write_run

HARNESS = """\
mkdir 'my $logs'; now=$(python -c 'import datetime as d; print(d.datetime.now(d.UTC).isoformat())')
{ echo model,id,date,verdict,error; for n in 1 2 3 4 5 6 7 8; do echo "bot,q$n,$now,$ROW"; done; } > 'my $logs/quiz.csv'
"""


@pytest.mark.posix
def test_a_pull_request_from_its_opening_to_its_end(run, remote, checkout, monkeypatch):
    (checkout / "evals").mkdir()
    monkeypatch.chdir(checkout / "evals")
    run("init", "--github", "--source", "evalpress.whl", "--input", "my $logs/*.csv", "--run", HARNESS)
    run("config", "set", "base_url", "https://example.com/")
    run("config", "set", "site.encrypt", "true")
    remote.put("main", {"evals/evalpress.toml": (checkout / "evals/evalpress.toml").read_text()})
    workflow = (checkout / ".github/workflows/evalpress.yml").read_text()
    github, first = GitHub(remote, workflow, {"EVALPRESS_PASSWORD": PASSWORD}, is_private=True), remote.tips()["main"]
    assert github.trigger(ROW="passed,")[0]
    main_site, history = remote.files(), remote.tips()["eval-results"]
    remote.put("main", {"prompt.txt": "A worse one."})

    has_passed, summary = github.trigger("opened", ROW=f"failed,@everyone {api_key(1)}")
    assert not has_passed and summary.startswith("## ❌")
    assert github.state.comments[1:] == [f"<!-- evalpress -->\n{summary}"]
    assert api_key(1) not in summary and "@everyone" in summary and "@everyone" not in re.sub("`.*?`", "", summary)
    assert f"https://github.com/acme/evals/compare/{first}...{remote.tips()['main']}" in summary
    linked = set(re.findall(r"https://example.com/pr/7/#/attempt/(@\w+)", summary))
    assert len(linked) == 16 and linked == site_locators(opened(remote.clone("gh-pages") / "pr/7").read)

    assert github.trigger("synchronize", ROW="passed,")[0]
    assert len(github.state.comments) == 2 and "Within noise" in github.state.comments[1]
    tips, said = remote.tips(), github.state
    has_passed, summary = github.trigger("opened", is_fork=True, ROW="passed,")
    assert has_passed and "Within noise" in summary and "https://example.com" not in summary
    assert (remote.tips(), github.state) == (tips, said)

    assert github.trigger("closed")[0]
    assert (remote.files(), remote.tips()["eval-results"], github.state.builds) == (main_site, history, 4)


def test_history_comes_from_the_remote_or_else_a_local_branch(run, remote, checkout):
    add_run(checkout, 1)
    assert 'no branch "results" yet' in run("compare", "--history-branch", "results").stderr
    run("publish", "--results-branch", "results")
    write_run(checkout / "new", "quiz/bot", {"a": "failed"}, started_at=day(2))
    compare = ("compare", "--root", "new", "--history-branch", "results", "--json")
    assert json.loads(run(*compare).stdout)[0]["broke"] == ["a"]
    git(checkout, "fetch", "origin", "results:results")
    git(checkout, "remote", "remove", "origin")
    assert json.loads(run(*compare).stdout)[0]["broke"] == ["a"]


def test_reports_fit_a_comment_and_a_summary(run, remote, checkout, tmp_path):
    for number, verdict in enumerate(("passed", {"verdict": "failed", "error": "`é" * 100}), 1):
        for name in range(12):
            add_run(checkout, number, dict.fromkeys(map(str, range(25)), verdict), f"quiz/bot-{name}")
    report = run("compare", "--format", "markdown").stdout
    assert 60_000 < len(report.encode()) < 65_500 and report.endswith("to fit GitHub's limit.*\n")
    assert "GitHub's limit" not in run("compare", "--format", "markdown", "--full").stdout
    (summary := tmp_path / "summary.md").write_text("x" * ((1 << 20) - 5000))
    run("publish", "--results-branch", "results", "--summary", summary)
    assert (1 << 20) - 1000 < summary.stat().st_size <= 1 << 20


def test_only_a_run_that_began_at_this_commit_gets_it_and_the_site_links_to_it(run, checkout, monkeypatch):
    monkeypatch.delenv("GITHUB_RUN_ID", raising=False)
    git(checkout, "remote", "set-url", "origin", "https://me:token@github.com/acme/evals.git")
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 5))
    (checkout / "quiz.csv").write_text(f"model,id,date,verdict\nold,a,2020-01-01,pass\nnew,a,{now},pass\n")
    run("convert", "quiz.csv")
    origins = {each.model: each.extras.get("origin") for each in open_results("eval-results").snapshots}
    commit, repository = git(checkout, "rev-parse", "HEAD"), "https://github.com/acme/evals"
    assert origins == {"old": None, "new": {"commit": commit, "branch": "main", "repository": repository}}
    run("build")
    page = (checkout / "eval-site/experiments/quiz--new/index.html").read_text(encoding="utf-8")
    assert f'<a href="{repository}/commit/{commit}">{commit[:7]}</a> on main' in page
    assert '<meta property="og:description" content="quiz Pass rate: 100' in page


def test_a_preview_leaves_a_readme_to_jekyll(run, remote, checkout):
    remote.put("gh-pages", {"README.md": "# Our site\n"})
    add_run(checkout, 1)
    run("publish", "--prefix", "pr/1")
    assert [name for name in remote.files() if not name.startswith("pr/1/")] == ["README.md"]


def test_a_site_in_a_folder_gets_the_404_page_that_the_host_serves(run, remote, checkout):
    add_run(checkout, 1)
    run("publish", "--prefix", "evals", "--title", "Inner")
    assert remote.files()["404.html"] == remote.files()["evals/404.html"]
    run("publish", "--title", "Outer")
    run("publish", "--prefix", "evals", "--title", "Inner")
    assert "Outer" in (remote.clone("gh-pages") / "404.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("branch", "path"), [("main", ""), ("gh-pages", "docs/")])
def test_link_knows_the_address_that_publish_printed_also_for_docs(run, remote, checkout, branch, path):
    remote.put(branch, {os.path.join("" if path else "docs", "CNAME"): "evals.example.com\n"})
    git(checkout, "switch", "--create", "work")
    locator = add_run(checkout, 1)
    printed = run("publish", "--branch", branch, "--prefix", "docs").stdout.split()[-1]
    assert printed == f"https://evals.example.com/{path}"
    assert run("link", locator).stdout == f"{printed}#/attempt/{locator}\n"


def test_a_badge_has_room_for_wide_letters(run, checkout):
    add_run(checkout, 1)
    (checkout / "evalpress.toml").write_text('experiments."quiz/bot".title = "通义千问评测"', encoding="utf-8")
    run("build")
    badge = (checkout / "eval-site/experiments/quiz--bot/badge.svg").read_text(encoding="utf-8")
    assert int(re.search(r'textLength="(\d+)">通', badge)[1]) >= 6 * 11
