"""The rows and titles of a board."""

from evalpress import open_results
from evalpress.query.ranking.board_table import BoardChoice, board_of
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.settings import Settings
from tests.support import write_run, write_totals


def board(root, *columns):
    return board_of(Leaderboards(open_results(root).current(), Settings()), BoardChoice(columns))


def cells(root):
    return {row.title: [cell and cell.contender.experiment_id for cell in row.cells] for row in board(root).rows}


def test_a_variant_is_one_row_though_only_one_id_shows_it(tmp_path):
    for name, variant in {"a/m-fast": "fast", "a/m-slow": "slow", "b/m": "slow"}.items():
        write_run(tmp_path, name, {"e": "passed"}, model="m", labels={"variant": variant})
    assert cells(tmp_path) == {"m · fast": ["a/m-fast", None], "m · slow": ["a/m-slow", "b/m"]}


def test_a_label_that_all_rows_share_is_not_shown(tmp_path):
    for name in ("a/m-engine=v1", "b/m"):
        write_run(tmp_path, name, {"e": "passed"}, model="m", labels={"engine": "v1"})
    assert cells(tmp_path) == {"m": ["a/m-engine=v1", "b/m"]}


def test_shared_namespaces_go_and_a_title_names_a_column(tmp_path):
    for model in ("pkg.models.hf.Loader_tiny-1b", "pkg.models.hf.Loader_tiny-7b"):
        write_totals(tmp_path, f"harness/{model}", {"own|sums:acc": 0.5, "own|maps:acc": 0.5}, model=model)
    assert [row.title for row in board(tmp_path).rows] == ["tiny-1b", "tiny-7b"]
    assert [column.title for column in board(tmp_path).columns] == ["maps", "sums"]
    assert [column.metric.benchmark for column in board(tmp_path, "sums:acc").columns] == ["own|sums"]


def test_no_two_rows_are_alike(tmp_path):
    for group, model in {"a": "small", "b": "large"}.items():
        write_run(tmp_path, f"{group}/baseline", {"e": "passed"}, model=model)
    assert cells(tmp_path).keys() == {"baseline (small)", "baseline (large)"}


def test_a_run_without_results_makes_no_benchmark_of_its_harness(run, tmp_path):
    root = tmp_path / "eval-results"
    write_totals(root, "harness/done", {"sums:acc": 0.5, "maps:acc": 0.5})
    write_run(root, "harness/started", {}, finished=False)
    assert list(Leaderboards(open_results(root).current(), Settings()).benchmarks) == ["maps", "sums"]
    assert "started" in run("show").stdout
    run("build", root, "-o", "site")
