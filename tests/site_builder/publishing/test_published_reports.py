from tests.site_builder.publishing.remotes import add_run


def test_a_reports_address_is_guarded_and_a_rollback_does_not_bring_it_back(run, checkout):
    add_run(checkout, 1)
    (checkout / "finding.md").write_text("Early is best.")
    run("publish", "--report", "finding.md")
    refusal = " ".join(run("publish", exit_code=1).stderr.split())
    assert "reports/finding/index.html" in refusal and "site.reports" in refusal
    run("publish", "--allow-broken-links")
    assert "reports that are not published today (finding)" in run("publish", "--rollback", exit_code=1).stderr


def test_a_preview_has_no_reports_since_it_lacks_their_runs(run, checkout):
    add_run(checkout, 1)
    (checkout / "finding.md").write_text("```evalpress\nboard no/such\n```")
    assert "finding.md, line 2" in run("publish", "--report", "finding.md", "--prefix", "pr/1", exit_code=1).stderr
    run("publish", "--report", "finding.md", "--prefix", "pr/1", "--history-branch", "results")
