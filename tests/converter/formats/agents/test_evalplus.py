import pytest

from tests.converter.formats.benchmarks.benchmark_runs import outcomes, write
from tests.converter.formats.suites.suite_runs import totals
from tests.converter.support import FIXTURES, assertions_of, attempts_by_id, convert_and_open

RUN = "evalplus/acme--heron-1_vllm_temp_0.8.eval_results.json"


def test_a_solution_needs_both_sets_of_tests(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    assert list(results.experiments) == ["ponds-plus/acme-heron-1"]
    assert [outcome for _, outcome in sorted(outcomes(results).items())] == ["passed", "failed", "failed", "passed"]
    assert {name: total[0] for (_, name), total in totals(results).items()} == {"pass@1": 0.5, "base_pass@1": 0.75}
    assert assertions_of(attempts_by_id(results)["Ponds/1"])["plus"]["detail"] == (
        'The extra tests failed on the arguments [[1, 2], "a"]'
    )
    assert any("base tests timed out" in row.reason for row in results.snapshots[0].rows)


def test_early_layout_with_base_tests_only_is_named_by_its_folder(tmp_path):
    (tmp_path / "wren-2").mkdir()
    task = {"nfiles": 10, "base": [["success", [True]]] + [["failed", [False]]] * 9, "plus": []}
    file = write(
        tmp_path / "wren-2/eval_results.json", {"date": "2026-03-01 08:00", "hash": "0a", "eval": {"P/0": task}}
    )
    results = convert_and_open(file, tmp_path / "root")
    assert list(results.experiments) == ["p/wren-2"]
    assert {name: total[0] for (_, name), total in totals(results).items()} == pytest.approx(
        {"pass@1": 0.1, "pass@10": 1}
    )
