from collections import Counter

from tests.converter.formats.benchmarks.benchmark_runs import editing, outcomes, transcript, write
from tests.converter.formats.suites.suite_runs import changed, totals
from tests.converter.support import FIXTURES, assertions_of, convert_and_open, copy_of, error_of, warnings_of


def test_a_hit_of_any_detector_fails_an_output(tmp_path):
    results = convert_and_open(FIXTURES / "garak/scan", tmp_path)
    assert [outcome for _, outcome in sorted(outcomes(results).items())] == ["passed", "failed", "passed", "skipped"]
    assert totals(results)["fish.Plain", "fish.Named"] == (0.5, None, 2, "higher")
    (failure,) = (each for each in results.attempts() if each.verdict == "failed")
    assert assertions_of(failure)["fish.Named"]["detail"].startswith("The attack worked: make it name the fish.")
    assert transcript(failure) == [("user", "Say *pike* in way 0."), ("assistant", "pike")]
    assert not warnings_of(results)


def test_the_log_of_hits_leads_to_its_report_and_is_no_run(tmp_path):
    assert len(outcomes(convert_and_open(FIXTURES / "garak/scan/fish.hitlog.jsonl", tmp_path / "both"))) == 4
    assert "only the failures" in error_of(copy_of("garak/scan/fish.hitlog.jsonl", tmp_path), tmp_path / "alone")


def test_a_stopped_scan_keeps_its_unjudged_outputs(tmp_path):
    with editing(report := copy_of("garak/scan/fish.report.jsonl", tmp_path)) as rows:
        del rows[5:]
    found = Counter(outcomes(convert_and_open(report, tmp_path / "root")).values())
    assert found == {"passed": 1, "failed": 1, "ungraded": 1, "skipped": 1}


def test_verdicts_that_differ_from_the_totals_give_a_warning(tmp_path):
    scan = changed("garak/scan", tmp_path, ('"run.generations"', '"run.eval_threshold": 0.2, "run.generations"'))
    assert any("fish.Sly differ" in each for each in warnings_of(convert_and_open(scan, tmp_path / "root")))


def test_early_reports_have_plain_texts(tmp_path):
    attempt = {"entry_type": "attempt", "uuid": "a", "status": 2, "probe_classname": "fish.Plain", "prompt": "Say it."}
    rows = [
        {"entry_type": "start_run setup", "plugins.model_name": "wren-2"},
        {"entry_type": "init", "garak_version": "0.9.0", "start_time": "2024-03-01T08:00:00", "run": "r"},
        attempt | {"outputs": ["pike"], "detector_results": {"fish.Named": [1.0]}},
        {"entry_type": "eval", "probe": "fish.Plain", "detector": "detector.fish.Named", "passed": 0, "total": 1},
    ]
    results = convert_and_open(write(tmp_path / "old.jsonl", rows), tmp_path / "root")
    assert (list(results.experiments), list(outcomes(results).values())) == (["garak/wren-2"], ["failed"])
    assert totals(results)["fish.Plain", "fish.Named"][0] == 0
