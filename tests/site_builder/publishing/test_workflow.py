"""The generated workflow publishes only what it should, and its colour is the gate's."""

import re

import pytest

from evalpress import open_results
from site_builder.shell.unwrapping import keys_for, opened_pack
from tests.site_builder.publishing import test_encrypted, test_results_branch
from tests.site_builder.publishing.github import GitHub
from tests.site_builder.publishing.remotes import add_run, git
from tests.site_builder.publishing.test_encrypted import OTHER, PASSWORD, everything_in
from tests.site_builder.publishing.test_pull_requests import HARNESS

pytestmark = pytest.mark.posix


def github_for(run, remote, checkout, harness, harness_output, secrets):
    run("init", "--github", "--source", "evalpress.whl", "--input", harness_output, "--run", harness)
    remote.put("main", {"evalpress.toml": (checkout / "evalpress.toml").read_text()})
    return GitHub(remote, (checkout / ".github/workflows/evalpress.yml").read_text(), secrets)


def test_a_public_repository_shows_nothing_of_an_encrypted_site(run, remote, checkout, tmp_path, monkeypatch, capfd):
    logs, private = tmp_path / "made-up", tmp_path / "private.git"
    logs.mkdir()
    test_encrypted.plant(logs)
    keys = test_results_branch.plant(logs / "eval-results", "quite ordinary words")
    keys.remove("quite ordinary words")
    day = iter(range(2, 10))

    def job(action=None, verdict="passed"):
        failing = {"verdict": verdict, "error": "zqplanted reason"}
        add_run(logs, next(day), {f"zqplanted-{n}": failing for n in range(8)}, "zqplanted/bot")
        has_passed, summary = github.trigger(action, LOGS=logs / "eval-results")
        summaries.append(summary)
        return has_passed

    def sites_under(password):
        site = remote.clone("gh-pages")
        pages = (each.with_name("index.html") for each in site.rglob("evalpress-site.json"))
        return {page.parent.relative_to(site).as_posix() for page in pages if keys_for(page.read_bytes(), [password])}

    (checkout / "evalpress.toml").write_text(
        'title = "zqplanted title"\nbase_url = "https://example.com/"\n[site]\nencrypt = true\n'
    )
    github, summaries = github_for(run, remote, checkout, 'cp -r "$LOGS" logs', "logs", {}), []
    github.secrets["EVALPRESS_PASSWORD"] = PASSWORD
    assert not job() and remote.tips().keys() == {"main"}
    assert "--results-remote" in capfd.readouterr().err

    git(tmp_path, "init", "--bare", private)
    run("config", "set", "publish.results_remote", private)
    settings = (checkout / "evalpress.toml").read_text()
    remote.put("main", {"evalpress.toml": settings})
    assert job() and "<https://example.com/>" in summaries[-1]
    assert not job("opened", "failed")
    assert summaries[-1] == "## ❌ The gate failed\n\n<https://example.com/pr/7/>\n"
    assert github.state.comments[1:] == [f"<!-- evalpress -->\n{summaries[-1]}"]
    assert sites_under(PASSWORD) == {".", "pr/7"}

    github.secrets |= {"EVALPRESS_PASSWORD": OTHER, "EVALPRESS_OLD_PASSWORD": PASSWORD}
    assert job()
    log = "".join(capfd.readouterr())
    assert "Removed previews that show more than the site: pr/7/" in log
    monkeypatch.setenv("EVALPRESS_PASSWORD", OTHER)
    run("publish", "--rollback", exit_code=1)
    changed = remote.files()
    assert job()
    run("publish", "--rollback")
    assert remote.files() == changed and (sites_under(PASSWORD), sites_under(OTHER)) == (set(), {"."})

    site = remote.clone("gh-pages")
    site_keys = keys_for((site / "index.html").read_bytes(), [OTHER])
    inside = str([opened_pack(pack.read_bytes(), site_keys) for pack in site.glob("data/*")]).lower()
    outside = "\n".join([everything_in(remote).decode("latin-1"), *summaries, *github.state.comments, log]).lower()
    outside = outside.replace(settings.lower().splitlines()[0], "")  # The title is in the repository's own settings.
    assert len(set(re.findall(r"zqplanted\d+", inside))) > 30 and "zqplanted" not in outside
    assert [key for key in keys if key.lower() in inside + outside] == []
    assert remote.tips().keys() == {"main", "gh-pages"} and not github.cache.exists()


def test_a_manual_run_on_another_branch_is_judged_and_never_becomes_the_baseline(run, remote, checkout):
    github = github_for(run, remote, checkout, HARNESS, "my $logs/*.csv", {})
    assert github.trigger(by_hand_on="main", ROW="passed,")[0]
    tips, said = remote.tips(), github.state
    has_passed, summary = github.trigger(by_hand_on="feature", ROW="failed,")
    assert not has_passed and summary.startswith("## ❌")
    assert (remote.tips(), github.state) == (tips, said)


def test_the_gate_decides_once_there_are_results_and_main_removes_closed_previews(run, remote, checkout):
    github = github_for(run, remote, checkout, f'[ -n "$ROW" ] || exit 1\n{HARNESS}exit 100', "my $logs/*.csv", {})
    assert github.trigger(ROW="passed,")[0]
    assert github.trigger("opened", ROW="passed,")[0]
    add_run(checkout, 1)
    run("publish", "--prefix", "pr/8")

    github.close_with_a_conflict(7)
    remote.put("main", {"my $logs/old.csv": "model,id,date,verdict\nbot,q1,2020-01-01,passed\n"})
    builds = github.state.builds
    assert not github.trigger(ROW="")[0]
    assert len(open_results(remote.clone("eval-results")).snapshots) == 1
    assert {path.split("/")[1] for path in remote.files() if path.startswith("pr/")} == {"8"}
    assert github.state.builds == builds + 1
