"""Reviews and removals reach the results branch, and so does taking them back."""

import shutil

from evalpress import open_results
from tests.site_builder.planted import api_key
from tests.site_builder.publishing.remotes import add_run

PUBLISH = ("publish", "--results-branch", "results")


def kept(remote):
    return {attempt.locator: attempt for attempt in open_results(remote.clone("results")).attempts()}


def test_a_correction_is_masked_outlives_another_jobs_publish_and_can_be_undone(run, remote, checkout):
    locator = add_run(checkout, 1)
    run(*PUBLISH)
    shutil.copytree("eval-results", "unreviewed")
    run("annotate", locator, "--verdict", "failed", "--note", f"It printed {(secret := api_key(1))}.")
    run(*PUBLISH)
    run(*PUBLISH, "unreviewed")
    attempt = kept(remote)[locator]
    (note,) = attempt.review.notes
    assert (attempt.verdict, attempt.outcome) == ("passed", "failed")
    assert note["note"].startswith("It printed") and secret not in note["note"]
    run("undo")
    run(*PUBLISH)
    assert kept(remote)[locator].outcome == "passed"


def test_a_removed_run_leaves_the_branch_and_no_other_job_brings_it_back(run, remote, checkout):
    good, bad = add_run(checkout, 1), add_run(checkout, 2)
    run(*PUBLISH)
    shutil.copytree("eval-results", "stale")
    run("remove", f"{open_results('eval-results').resolve(bad).experiment_id}~0")
    assert bad in run(*PUBLISH, exit_code=1).stderr
    run(*PUBLISH, "--allow-broken-links")
    assert "1 run left out" in run(*PUBLISH, "stale").stderr
    assert kept(remote).keys() == {good}
    run("undo")
    run(*PUBLISH)
    assert kept(remote).keys() == {good, bad}


def test_a_cleared_note_is_not_pushed_and_leaves_the_branch_until_the_clearing_is_undone(run, remote, checkout):
    def on_branch():
        return "".join(file.read_text() for file in remote.clone("results").rglob("review.json"))

    locator = add_run(checkout, 1)
    run("annotate", locator, "--note", "Never sent.")
    run("annotate", locator, "--clear")
    run("annotate", locator, "--note", "Sent once.")
    run(*PUBLISH)
    assert "Never sent." not in on_branch() and "Sent once." in on_branch()
    shutil.copytree("eval-results", "stale")
    run("annotate", locator, "--clear")
    run(*PUBLISH)
    assert run(*PUBLISH, "stale").stdout.count("Nothing changed") == 2
    assert "ent" not in on_branch().replace("entries", "")
    run("undo")
    run(*PUBLISH)
    assert [entry["note"] for entry in kept(remote)[locator].review.notes] == ["Sent once."]
