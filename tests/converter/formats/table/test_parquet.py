import pytest
from arro3 import io
from arro3.core import Array, DataType, Table

from converter import convert
from tests.converter.support import attempts_by_id, convert_and_open, error_of, write_parquet

ROWS = [{"id": f"{at:03}", "passed": at % 3 > 0, "question": "Größe?", "about": {"level": at}} for at in range(300)]


@pytest.mark.parametrize("compression", ["uncompressed", "snappy", "zstd(3)", "gzip(6)"])
def test_parquet_table_is_found_in_a_folder(compression, tmp_path):
    (tmp_path / "in").mkdir()
    write_parquet(tmp_path / "in/quiz.parquet", ROWS, compression=compression)
    attempts = attempts_by_id(convert_and_open(tmp_path / "in", tmp_path / "root"))
    assert {name: each.verdict == "passed" for name, each in attempts.items()} == {r["id"]: r["passed"] for r in ROWS}


def test_typed_columns_are_read(tmp_path):
    columns = {
        "id": Array(["a"], DataType.string()).cast(DataType.dictionary(DataType.int32(), DataType.string())),
        "passed": Array([True], DataType.bool()),
        "started_at": Array([1772352000], DataType.int64()).cast(DataType.timestamp("s")),
        "picture": Array([b"\xff\xd8\xff"], DataType.binary()),
    }
    io.write_parquet(Table.from_pydict(columns), tmp_path / "quiz.parquet")
    results = convert_and_open(tmp_path / "quiz.parquet", tmp_path / "root")
    assert results.snapshots[0].started_at == "2026-03-01T08:00:00.000Z"
    assert attempts_by_id(results)["a"].record["evalpress"]["metadata"] == {"picture": "(3 bytes)"}


def test_cut_off_file_is_refused(tmp_path):
    file = write_parquet(tmp_path / "quiz.parquet", ROWS)
    file.write_bytes(file.read_bytes()[:-40])
    assert "Parquet file is damaged or cut off" in error_of(file, tmp_path / "root")


@pytest.mark.parametrize("name", ["quiz.parquet", "quiz.zip", "quiz.xlsx"])
@pytest.mark.parametrize("start", [b"PAR1\0", b"PK\3\4"])
def test_a_damaged_file_in_a_folder_is_named_and_stops_no_other(name, start, tmp_path, capfd):
    (folder := tmp_path / "in").mkdir()
    (folder / name).write_bytes(start + b"\xff" * 100)
    (folder / "sound.csv").write_text("id,passed\na,true\n")
    report = convert(folder, tmp_path / "root")
    (error,) = report.errors
    assert error.startswith(str(folder / name)) and "damaged" in error and "unwrap" not in error
    assert (tmp_path / "root/sound_default").is_dir()
    assert "panicked" not in capfd.readouterr().err
