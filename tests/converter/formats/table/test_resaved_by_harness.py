"""Each harness's own table, after a spreadsheet has saved it again."""

import csv
import io
import re

import pytest

from tests.converter.formats.table.tables import notes_of
from tests.converter.support import FIXTURES, convert_and_open, error_of

SUMMARY = "dataset,version,metric,mode,heron-1\nponds,a1b2c3,accuracy,gen,66.667\nreeds,d4e5f6,accuracy,gen,50.25\n"
BOARD = "Rank,Overall Acc,Model,Irrelevance Detection,Latency Mean (s)\n1,81.25%,heron-1,90.125%,1.234\n2,7.5%,wren-2,N/A,0.5\n"  # noqa: E501
TABLES = {
    "langsmith": ("capitals.csv", (FIXTURES / "langsmith/capitals.csv").read_text().replace("0.25", "1.234")),
    "ragas": ("capitals.csv", (FIXTURES / "ragas/capitals.csv").read_text()),
    "bfcl": ("data_overall.csv", BOARD),
    "opencompass": ("summary_20260301_080000.csv", SUMMARY),
    "alpaca-eval": ("lark_leaderboard.csv", (FIXTURES / "alpaca-eval/lark_judge_leaderboard.csv").read_text()),
}


def resaved(text, separator=",", mark="."):
    rows = [
        [cell.replace(".", mark) if re.fullmatch(r"[\d.]+%?", cell) else cell for cell in row]
        for row in csv.reader(io.StringIO(text))
    ]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(rows)
    return file.getvalue()


def with_header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SAVINGS = {
    "title rows": lambda text: f"Results of March\nMade up, for a test\n\n{text}",
    "upper case": with_header(str.upper),
    "title case": with_header(str.title),
    "declared separator": lambda text: f"sep=;\n{resaved(text, ';')}",
    "decimal commas": lambda text: resaved(text, ";", ","),
    "quoted decimal commas": lambda text: resaved(text, ",", ","),
    "tabs": lambda text: resaved(text, "\t"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n", 1) + "\n\n",
    "a row of dashes": lambda text: text.replace("\n", "\n,-,-\n", 1),
    "total row": lambda text: f"{text}Total{',' * text.partition(chr(10))[0].count(',')}3\n",
}


def converted(folder, name, text):
    folder.mkdir()
    (folder / name).write_text(text, newline="")
    return convert_and_open(folder / name, folder / "root")


def content_of(results):
    """The names that a heading gives to a model or a score have the heading's case."""
    runs = [(it.extras["source"]["format"], it.experiment_id, it.extras.get("totals")) for it in results.snapshots]
    attempts = [(it.id, it.row.outcome, it.record["durationMs"], it.record["assertions"]) for it in results.attempts()]
    return str(sorted(runs)).lower(), sorted(str(each).lower() for each in attempts)


@pytest.mark.parametrize("harness", TABLES)
def test_every_way_to_save_it_reads_as_the_harness_wrote_it(tmp_path, harness):
    name, text = TABLES[harness]
    clean = converted(tmp_path / "clean", name, text)
    assert {each.extras["source"]["format"] for each in clean.snapshots} == {harness}
    for number, (saving, save) in enumerate(SAVINGS.items()):
        assert content_of(converted(tmp_path / str(number), name, save(text))) == content_of(clean), saving


def test_a_total_row_is_named(tmp_path):
    name, text = TABLES["langsmith"]
    results = converted(tmp_path / "total", name, SAVINGS["total row"](text))
    assert f"Passed over the totals on line {text.count(chr(10)) + 1}." in notes_of(results)


def test_a_number_that_nothing_settles_is_refused(tmp_path):
    (file := tmp_path / "summary.csv").write_text("dataset;version;metric;mode;heron\nponds;a1;accuracy;gen;1,234\n")
    assert '"1,234" could be 1234 or 1.234' in error_of(file, tmp_path / "root")


@pytest.mark.parametrize("harness", ["alpaca-eval", "opencompass"])
def test_columns_may_be_moved_and_added(tmp_path, harness):
    name, text = TABLES[harness]
    header, *rows = csv.reader(io.StringIO(text))
    lines = [["Remarks", *header[::-1]], *(["checked", *row[::-1]] for row in rows)]
    moved = converted(tmp_path / "moved", name, "".join(",".join(line) + "\n" for line in lines))
    assert content_of(moved) == content_of(converted(tmp_path / "clean", name, text))
