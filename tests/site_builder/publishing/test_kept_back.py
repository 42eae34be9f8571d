"""What today's settings keep out of the site comes out neither beside it nor by a rollback."""

import pytest

from evalpress.git.git_program import is_same_remote
from evalpress.settings import load_settings
from tests.site_builder.planted import api_key
from tests.site_builder.publishing.remotes import add_run
from tests.site_builder.publishing.test_encrypted import OTHER, PASSWORD
from tests.site_builder.publishing.test_results_branch import plant

SAID = {"a": {"verdict": "passed", "events": [{"type": "message", "role": "user", "text": "See ticket-4711."}]}}


@pytest.mark.parametrize(
    ("flags", "said"),
    [(["--experiment", "quiz/bot"], "leaves out (quiz/unreleased)"), (["--artifacts", "none"], "leaves out (events)")],
)
def test_what_the_site_leaves_out_goes_only_to_a_private_place(run, remote, checkout, flags, said):
    add_run(checkout, 1)
    publish = ("publish", "--results-branch", "results", *flags)
    run(*publish)
    tips = remote.tips()
    add_run(checkout, 2, SAID, "quiz/unreleased")
    assert said in run(*publish, exit_code=1).stderr
    assert remote.tips() == tips
    run(*publish, "--private-repository")
    assert any(path.startswith("quiz_unreleased/") for path in remote.files("results"))


def test_one_repository_is_known_by_any_of_its_urls(checkout):
    for url in ("git@example.com:Acme/evals.git", "ssh://git@example.com:22/acme/evals/"):
        assert is_same_remote("https://me:word@example.com/acme/evals", url)
    assert not is_same_remote("https://example.com/acme/evals", "https://example.com/acme/evals-results")


@pytest.mark.parametrize("flag", ["--encrypt", "--no-encrypt"])
@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("masking.patterns", r"ticket-\d+", "masked today (custom pattern)"),
        ("site.experiments", "quiz/bot", "left out today (quiz/unreleased)"),
        ("site.artifacts", "sources", "left out today (events)"),
        ("site.keep_artifacts", "7d", "left out today (events)"),
    ],
)
def test_a_rollback_shows_no_more_than_todays_settings(run, remote, checkout, monkeypatch, flag, key, value, said):
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD)
    add_run(checkout, 1, SAID, "quiz/unreleased")
    add_run(checkout, 20)
    run("publish", flag)
    run("config", "set", key, value)
    run("publish", flag, "--allow-broken-links")
    tips, narrower = remote.tips(), remote.files()
    assert said in run("publish", "--rollback", exit_code=1).stderr
    assert remote.tips() == tips
    add_run(checkout, 21)
    run("publish", flag)
    run("publish", "--rollback")
    assert remote.files() == narrower


def test_a_site_that_was_not_masked_does_not_come_back_but_a_masked_one_does(run, remote, checkout):
    plant(checkout / "eval-results", api_key(0))
    run("publish", "--no-redact")
    run("publish", "--allow-broken-links")
    masked = remote.files()
    assert "API key" in run("publish", "--rollback", exit_code=1).stderr
    add_run(checkout, 2)
    run("publish")
    run("publish", "--rollback")
    assert remote.files() == masked


def test_our_own_text_that_looks_like_a_secret_holds_up_no_rollback(run, remote, checkout):
    add_run(checkout, 1, {"a": {"verdict": "passed", "evalpress": {"scores": {"verdict": 2}}}}, "two-passwords/bot")
    add_run(checkout, 1, {f"e{n}": {"verdict": "errored", "error": f"{'x' * n} /home/user/a"} for n in range(60, 320)})
    add_run(checkout, 1, experiment_id="other/bot")
    run("publish")
    whole = remote.files()
    run("publish", "--experiment", "other", "--allow-broken-links")
    run("publish", "--rollback")
    assert remote.files() == whole


def test_a_revoked_password_does_not_come_back(run, remote, checkout, monkeypatch):
    add_run(checkout, 1)
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD)
    run("publish", "--encrypt")
    monkeypatch.setenv("EVALPRESS_OLD_PASSWORD", PASSWORD)
    monkeypatch.setenv("EVALPRESS_PASSWORD", OTHER)
    run("publish", "--encrypt")
    tips = remote.tips()
    for password, said in {OTHER: "than today's", PASSWORD: "than the live one", "": "Put its password"}.items():
        monkeypatch.setenv("EVALPRESS_PASSWORD", password)
        assert said in run("publish", "--rollback", exit_code=1).stderr
    assert remote.tips() == tips


def test_a_secret_that_is_recognised_later_takes_its_previews_with_it(run, remote, checkout):
    add_run(checkout, 1)
    run("publish", "--prefix", "pr/1")
    add_run(checkout, 2, SAID)
    run("publish", "--prefix", "pr/2")
    run("publish", "--results-branch", "results")
    run("config", "set", "masking.patterns", r"ticket-\d+")
    assert "than the site: pr/2/" in run("publish", "--results-branch", "results").stdout
    assert {path.split("/")[1] for path in remote.files() if path.startswith("pr/")} == {"1"}


def test_settings_in_a_subfolder_keep_back_what_those_above_did(run, checkout, monkeypatch):
    (checkout / "evalpress.toml").write_text(
        """title = "Above"\nmasking.patterns = ['ticket-\\d+']\nsite = { encrypt = true, experiments = ["quiz"] }\n"""
    )
    above = load_settings()
    (checkout / "evals").mkdir()
    monkeypatch.chdir(checkout / "evals")
    run("init")
    own = load_settings()
    assert (own.masking, own.site, own.title) == (above.masking, above.site, None)
